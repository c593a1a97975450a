"""Find the prose of reStructuredText, with docutils. Sphinx's roles and directives are known, but none is run."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import regex
from docutils import frontend, nodes, utils
from docutils.parsers.rst import Directive, Parser, directives, languages, states

from lightning_upsa.storage.documents.spans import END, HEADING, Role, Span, match_spans, with_prose, without_margins

_NOTES = regex.compile(
    "attention|caution|danger|error|hint|important|note|tip|warning|seealso|todo|epigraph|highlights|pull-quote"
    "|compound|hlist|glossary|tabs|tab-set|impl-detail"
)
_TITLED = regex.compile("admonition|topic|sidebar|rubric|table|list-table|dropdown|card|grid-item-card|centered")
_VERSIONS = regex.compile("version-?(?:added|changed|removed)|deprecated")
_DESCRIBED = regex.compile(  # their arguments are names
    r"(?:py|c|cpp|js|rst|std|http):[\w:]+|auto(?!summary)\w+|figure|container|only|ifconfig|tab|group-tab|tab-item"
    "|grid|grid-item|module|class|exception|function|(?:class|static)?method|attribute|property|data|decorator|describe"
    "|object|option|cmdoption|envvar|confval|setting|command|variable"
)
_TYPES = regex.compile(r"(?:r|var)?type\b|meta\b")  # fields
_LINK = regex.compile(r"`(?<name>[^`<]{1,200}+)`_|<(?<name>[^`<>]{1,200})_>`_|\b(?<name>[\w.-]{1,80})_\b")
_ESCAPE = regex.compile(r"(?s)(?<WORD>\A\\\s(?=\w))|(?<SILENT>\\\s)|(?<SPELLED>\\[^\w\s])")


class _Opaque(Directive):
    """A directive whose content is not prose: code, a file's name, or whatever an unknown one holds."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        return []


class _Note(Directive):
    """A directive whose content is prose, such as a note or a warning."""

    has_content = True
    option_spec = defaultdict(lambda: str, name=str)  # noqa: RUF012

    def run(self) -> list[nodes.Node]:
        node = nodes.container(classes=[self.name])
        if self.arguments and _TITLED.fullmatch(self.name):
            node += _set_line(nodes.rubric(self.arguments[0]), self.lineno)
        elif self.arguments and _VERSIONS.fullmatch(self.name):
            _, *text = self.arguments[0].split(maxsplit=1)
            node += _set_line(nodes.paragraph("".join(text)), self.lineno)
        self.state.nested_parse(self.content, self.content_offset, node)
        return [node]


class _Described(_Note):
    """A directive with prose content and an argument, such as a title, a version or a function's name."""

    optional_arguments, final_argument_whitespace = 1, True


def _set_line(node: nodes.Element, line: int) -> nodes.Element:
    """Return the node, with its line number set."""
    node.line = line
    return node


def _directive(name: str, *_: object) -> tuple[type[Directive], list[Any]]:
    """Return our stand-in for the directive of this name, in the form of docutils' own look-up."""
    described = any(names.fullmatch(name.lower()) for names in (_TITLED, _VERSIONS, _DESCRIBED))
    return _Described if described else _Note if _NOTES.fullmatch(name.lower()) else _Opaque, []


def spans(text: str) -> Iterator[Span]:
    """Yield the spans of a reStructuredText document."""
    # docutils expands tabs, so offsets are found in such a text, and then moved back.
    plain = regex.sub("[\v\f\x1c-\x1e\x85\u2028\u2029]", " ", text)
    if "\t" not in plain:
        yield from _spans(plain)
        return
    origins, column = list[int](), 0
    for at, sign in enumerate(plain):
        origins += [at] * (width := 8 - column % 8 if sign == "\t" else 1)
        column = 0 if sign == "\n" else column + width
    origins.append(len(plain))
    for span in _spans(plain.expandtabs()):
        yield span._replace(start=origins[span.start], stop=origins[span.stop])


def _spans(text: str) -> Iterator[Span]:
    """Yield the spans of a document that has no tabs."""
    settings = frontend.get_default_settings(Parser)
    vars(settings).update(report_level=5, halt_level=5, line_length_limit=len(text), raw_enabled=False)
    document, inliner = utils.new_document("", settings), states.Inliner()
    inliner.interpreted = lambda typed, *_: ([nodes.literal(typed)], [])  # type: ignore[method-assign]
    with patch.object(directives, "directive", _directive):  # its registry is global, and knows no default
        Parser(inliner=inliner).parse(text, document)
    memo = SimpleNamespace(document=document, language=languages.get_language("en"), reporter=document.reporter)
    lines = text.split("\n")
    starts, taken = [0, *accumulate(len(line) + 1 for line in lines)], dict[int, int]()
    linked = {nodes.fully_normalize_name(match["name"]) for match in _LINK.finditer(text)}
    for node, cell in _prose(document, False):
        if isinstance(node, nodes.title) and nodes.fully_normalize_name(node.astext()) in linked:
            continue  # a link finds it by its words
        own = node.rawsource.partition(" : ")[0] if isinstance(node, nodes.term) else node.rawsource
        own = regex.sub(r"\s+::$|(?<=:):$", "", own.strip())
        if not (own and (found := _locate_lines(own, lines, (node.line or 1) - 1, cell, taken))):
            continue
        number, _, stop = found[0]
        if isinstance(node, nodes.title) and utils.column_width(lines[number][:stop]) > len(lines[number + 1].rstrip()):
            continue  # so an edit that outgrows the underline shows as a change of markup
        places = [(starts[number] + start, starts[number] + stop) for number, start, stop in found]
        content = without_margins(text, places)
        inline = [
            *with_prose(
                content, _locked_spans(content, inliner.parse(content, 1, memo, nodes.section())[0]), places[0][0]
            )
        ]
        # Other cells stand between the lines of a cell.
        for start, stop in places if cell else [(places[0][0], places[-1][1])]:
            yield from [HEADING] * (not isinstance(node, nodes.paragraph | nodes.line))
            yield from (span._replace(start=max(span.start, start), stop=min(span.stop, stop)) for span in inline)
            yield END


def _prose(parent: nodes.Element, cell: bool) -> Iterator[tuple[nodes.Element, bool]]:
    """Yield the elements that hold prose, and whether each is in a drawn table."""
    for node in parent.children:
        if not isinstance(node, nodes.Element) or isinstance(node, nodes.system_message | nodes.citation):
            continue
        if isinstance(node, nodes.paragraph | nodes.title | nodes.rubric | nodes.line):
            yield node, cell
        elif isinstance(node, nodes.term):  # a single word is an option's name, and a glossary's term a link's target
            defined = "glossary" in parent.parent.parent["classes"]
            yield from [(node, cell)] * (" " in node.rawsource.partition(" : ")[0].strip() and not defined)
        elif not isinstance(node, nodes.field) or not _is_data(node):
            yield from _prose(node, cell or isinstance(node, nodes.entry))


def _is_data(field: nodes.field) -> bool:
    """Return whether a field gives a type, or is one of the document's own, such as its author."""
    holder = field.parent.parent
    top = isinstance(holder, nodes.document | nodes.section) and not isinstance(holder.parent, nodes.section)
    before = holder.children[: holder.index(field.parent)] if top else [field]
    return bool(_TYPES.match(field[0].astext())) or all(isinstance(node, nodes.PreBibliographic) for node in before)


def _locate_lines(
    text: str, lines: list[str], near: int, cell: bool, taken: dict[int, int]
) -> list[tuple[int, int, int]]:
    """Return the line, start and stop of each line of a text. docutils gives only a line, which may be one off."""
    for first in (near, near - 1, near + 1, near - 2, near + 2):
        found = []
        for number, own in enumerate(map(str.strip, text.split("\n")), first):
            line = lines[number] if 0 <= number < len(lines) else ""
            at = (line.find if cell else line.rfind)(own, taken.get(number, 0))
            while cell and at > 0 and (line[at - 1] not in " |" or line[at + len(own) :][:1].isalnum()):
                at = line.find(own, at + 1)
            found.append((number, at, at + len(own)))
        if all(at >= 0 for _, at, _ in found):
            taken |= {number: stop for number, _, stop in found}
            return found
    return []


def _locked_spans(text: str, parsed: list[nodes.Node]) -> Iterator[Span]:
    """Yield the spans of a text's inline markup. Whatever follows a node that cannot be located is locked."""
    done = 0
    for node in parsed:
        typed = node.rawsource if isinstance(node, nodes.Element) else str(node).replace("\0", "\\")
        if not text.startswith(typed, done):
            if isinstance(node, nodes.target):  # the address within the link before it
                continue
            break
        start, done = done, done + len(typed)
        if isinstance(node, nodes.Text | nodes.emphasis | nodes.strong):
            size = isinstance(node, nodes.emphasis) + 2 * isinstance(node, nodes.strong)
            yield from [Span(start, start + size, Role.OPEN)] * bool(size)
            for a, b, role, _ in match_spans(_ESCAPE, typed):
                yield Span(start + a, start + b, role, typed[a + 1] * (role is Role.SPELLED))
            yield from [Span(done - size, done, Role.CLOSE)] * bool(size)
        else:
            yield Span(start, done, Role.SILENT if isinstance(node, nodes.footnote_reference) else Role.WORD)
    yield Span(done, len(text), Role.WORD)

"""Find the markup within a block of Markdown. markdown-it-py keeps no offsets, so its rules are made to record them."""

from collections.abc import Callable, Iterator
from string import punctuation
from typing import Any

import regex
from markdown_it import MarkdownIt
from markdown_it.helpers import parseLinkLabel
from markdown_it.rules_inline import StateInline

from lightning_upsa.storage.documents.html import Page, entity
from lightning_upsa.storage.documents.spans import Role, Span, role_of, with_prose
from lightning_upsa.storage.documents.templates import CODE_PAIR, DEFINE, SHORTCODE, TAG
from lightning_upsa.text.syntax import MESSAGE

Rule = Callable[[StateInline, bool], bool]

_EARLY = regex.compile(r"(?s)(?<WORD>\\\(.{1,500}?\\\))")  # mathematics, and not two escapes
_LATE = regex.compile(
    rf"""(?x){DEFINE}
    (?<PROSE>(?={MESSAGE})(?&braces))                               # its branches are found in any text
    | (?<WORD>{CODE_PAIR})
    | (?<SILENT>\A\[(?:[\ xX]|!\w+)\][+-]?                          # a checkbox, or an alert's label
      | (?=\{{(?:[:%]|\s*[\#.]|/\*|\{{[<%]\s*(?:/|(?<name>[\w-]+)(?s:.*?)\{{\{{[<%]\s*/(?P=name))))(?&braces))
    | (?<WORD>{SHORTCODE} | (?&braces) | {TAG}
      | \[\[[^\[\]]*+\]\] | \[[^\[\]]*+\]\[\] | \[-?@[^\[\]]*+\]    # links by name, and citations
      | (?<![\w:])::?[a-z][\w-]*+\[[^\[\]]*+\]                      # a directive
      | (?<![\w:]):[a-z][\w+-]*+(?::[\w+-]++)*:(?!\w)               # an emoji, or a role
      | \+\+[\w-]++(?:\+[\w-]++)*+\+\+)                             # keys
    | (?<OPEN>\[(?=[^\[\]]*+\][(\[]))                               # a link that only the site can resolve
    | (?<CLOSE>\](?:\((?:(?&braces)|[^()])*+\)|\[[^\[\]]*+\]))
    """
)
_ROLES = {"footnote_ref": Role.SILENT, "html_inline": Role.SILENT, "entity": Role.SPELLED}


def plugin(parser: MarkdownIt) -> None:
    """Make a parser's inline rules record their spans, and add rules for mathematics and for sites' syntax."""
    # Any target makes a link, since nothing is rendered.
    parser.validateLink, parser.normalizeLink = (lambda url: True), (lambda url: url)  # type: ignore[method-assign]
    ruler = parser.inline.ruler
    for name, rule in zip(ruler.get_active_rules(), ruler.getRules(""), strict=True):
        if name != "text":
            ruler.at(name, _recording_rule(name, rule))
    ruler.before("escape", "mathematics", _pattern_rule(_EARLY))
    ruler.before("html_inline", "site", _pattern_rule(_LATE))


def spans(parser: MarkdownIt, env: dict[str, Any], page: Page, text: str, offset: int) -> Iterator[Span]:
    """Yield the spans of a block that stands at `offset`, within the open elements of a page."""
    env |= {"tokens": [], "locked": [], "marks": []}
    parser.inline.parse(text, parser, env, env["tokens"])
    locked, depth, hidden = [*env["locked"], *_pair_marks(env["marks"])], len(page.open), not page.open[-1].is_prose
    for span in with_prose(text, sorted(locked, key=lambda span: span[:2]), offset):
        typed = text[span.start - offset : span.stop - offset]
        if span.role is Role.WORD and typed.startswith("<") and _LATE.fullmatch(typed):
            span, hidden = span._replace(role=page.tag(typed)), not page.open[-1].is_prose
        elif hidden:
            span = span._replace(role=Role.WORD)
        yield span
    del page.open[depth:]  # a tag that is only mentioned has no end


def _pattern_rule(pattern: regex.Pattern) -> Rule:
    """Return an inline rule that consumes a pattern's match, and records it as locked unless it is prose."""

    def rule(state: StateInline, silent: bool) -> bool:
        if silent and state.src[state.pos] in "[]":  # the parser is looking for the end of a link's text
            return False
        if not (match := pattern.match(state.src, state.pos, state.posMax)):
            return False
        if not silent and state.tokens is state.env["tokens"] and role_of(match) is not Role.PROSE:
            state.env["locked"].append(Span(match.start(), match.end(), role_of(match)))
        state.pos = match.end()
        return True

    return rule


def _recording_rule(name: str, rule: Rule) -> Rule:
    """Return the rule, wrapped so that it records the offsets of what it consumes."""

    def noted(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.delimiters)
        if not rule(state, silent):
            return False
        if silent or state.tokens is not state.env["tokens"]:  # an image's text is parsed apart
            return True
        if name in ("emphasis", "strikethrough"):  # whether a mark has a partner shows only at the end
            size, total = 1 + (name == "strikethrough"), len(state.delimiters)
            places = ((at, state.pos - size * (total - at)) for at in range(count, total))
            state.env["marks"] += [(state.delimiters, at, place, place + size) for at, place in places]
        else:
            state.env["locked"] += _locked_spans(name, state, start, state.pos)
        return True

    return noted


def _locked_spans(name: str, state: StateInline, start: int, stop: int) -> list[Span]:
    """Return the locked spans of the text that the rule called `name` consumed."""
    text = state.src
    if name == "newline":
        return [Span(start, stop, Role.END)] * text.endswith("  ", 0, start)
    if name == "escape":
        sign = text[start + 1 : start + 2]
        return [Span(start, stop, Role.END if sign == "\n" else Role.SPELLED, sign)] * (sign in punctuation + "\n")
    # A link with no target of its own is found by its text.
    if name == "link" and text[(label := parseLinkLabel(state, start)) : stop] not in ("]", "][]"):
        return [Span(start, start + 1, Role.OPEN), Span(label, stop, Role.CLOSE)]
    return [entity(text, Span(start, stop, _ROLES.get(name, Role.WORD)))]


def _pair_marks(marks: list[tuple[list[Any], int, int, int]]) -> Iterator[Span]:
    """Yield an opening and a closing span for each pair of emphasis or strikethrough marks."""
    places = {(id(delimiters), at): (start, stop) for delimiters, at, start, stop in marks}
    for delimiters, at, start, stop in marks:
        if (end := delimiters[at].end) >= 0:
            yield from (Span(start, stop, Role.OPEN), Span(*places[id(delimiters), end], Role.CLOSE))

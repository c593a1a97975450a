"""Where the prose of a Markdown or HTML document is, and whether a rewrite of it keeps its markup."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from html.parser import HTMLParser
from typing import Any, Literal, NamedTuple

import regex

from lightning_upsa.text.tokens import is_word

Markup = Literal["markdown", "html"]

_INLINE = regex.compile(
    "a|abbr|b|bd[io]|big|cite|code|data|del|dfn|em|font|i|img|ins|kbd|mark|q|s|samp|small|span|strong|su[bp]|time|tt|u"
    "|var|wbr"
)
_NO_PROSE = regex.compile("pre|script|style|textarea|svg|math|template|select")
_TITLE = regex.compile("h[1-6]|title|th|button|label|nav")
_LOOSE = regex.compile(r"[|`*<\\]|\[[^\[\]]*\](?!\()")  # marks that may be markup with what stands around the block
_TOML = regex.compile(r"(?s)\A\+\+\+\s.*?[\r\n]\+\+\+")  # front matter, as some site generators have it
_TAG = regex.compile(r"(?:^|^html_inline \{\} )<(/?)(\w+)")
_CHECKBOX = regex.compile(r"(?:\[[ xX]\] +|\[!\w+\]|\[\^\w+\]: +)?")  # or an alert's label, or a footnote's


class Block(NamedTuple):
    start: int
    stop: int
    heading: bool


def prose(text: str, markup: Markup) -> list[Block]:
    """Paragraphs, headings, items and cells, with their inline markup. A forced line break ends one."""
    found = _markdown(text) if markup == "markdown" else _Html(text).blocks
    return [block for block in found if is_word(text[block.start : block.stop])]


def shape(text: str, markup: Markup) -> Counter[str]:
    """The markup of one block: its elements, with their targets and their code."""
    if markup == "html":
        return Counter(_Html(text).tags)
    tokens = [token for outer in _parser().parse(text) for token in (outer, *(outer.children or ()))]
    marks = (f"{t.type} {t.attrs} {t.content}" for t in tokens if t.type not in ("text", "inline", "softbreak"))
    return Counter([*marks, *_LOOSE.findall(text)])


def unpaired(marks: Counter[str]) -> bool:
    """Whether part of a `shape` has one tag of an element without the other."""
    tags = Counter(match.groups() for mark in marks.elements() for match in _TAG.finditer(mark.lower()))
    return any(tags["", name] != tags["/", name] for _, name in tags if name not in ("img", "wbr", "br"))


def bare(text: str, markup: Markup) -> str:
    """The words of one block, on one line."""
    page = _parser().renderInline(regex.sub(r"\n[\s>]*", " ", text)) if markup == "markdown" else text
    return " ".join("".join(_Html(page).data).split())


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin
    from mdit_py_plugins.front_matter import front_matter_plugin

    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(front_matter_plugin)
    return parser.use(dollarmath_plugin, allow_space=False, allow_digits=False)


def _line_starts(text: str, ending: str) -> list[int]:
    return [0, *(match.end() for match in regex.finditer(ending, text)), len(text)]


def _markdown(text: str) -> Iterator[Block]:
    """The parser gives each block's lines and content, which is then looked up in those lines."""
    text = _TOML.sub(lambda match: regex.sub(r"[^\r\n]", " ", match[0]), text)
    starts, tokens, done = _line_starts(text, r"\r\n?|\n"), _parser().parse(text), 0
    for opener, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "html_block" and not token.level:
            top, end = (starts[number] for number in token.map)
            yield from (Block(top + a, top + b, heading) for a, b, heading in _Html(text[top:end]).blocks)
        if token.type != "inline" or not opener:
            continue
        lines, first = token.content.split("\n"), None
        for number, line in enumerate(lines, token.map[0]):
            cell, content = opener.tag in ("td", "th"), line.strip().removesuffix("\\")
            content = content.replace("|", "\\|") if cell else content
            at = (text.find if cell else text.rfind)(content, max(done, starts[number]), starts[number + 1])
            first, done = at + len(_CHECKBOX.match(content)[0]) if first is None else first, at + len(content)
            if first == done or line.endswith(("  ", "\\")) or number == token.map[0] + len(lines) - 1:
                yield Block(first, done, bool(_TITLE.fullmatch(opener.tag)))
                first = None


class _Html(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__(convert_charrefs=True)
        self.text, self.starts = text, _line_starts(text, "\n")
        self.blocks, self.tags, self.open = list[Block](), list[str](), Counter[str]()
        self.data = list[str]()
        self.start: int | None = None  # of the block that is being read
        self.feed(text)
        self.close()
        self._end(len(text))

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._tag(tag, self.get_starttag_text() or "", 1)

    def handle_endtag(self, tag: str) -> None:
        self._tag(tag, f"</{tag}>", -1)

    def handle_data(self, data: str) -> None:
        self.data.append(data)
        self._begin()

    def handle_comment(self, data: str) -> None:
        self._tag("", data, 0)

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        """As a browser does. Some Pythons would raise an error at an unknown one."""
        return self.parse_bogus_comment(i)

    def _tag(self, name: str, typed: str, step: int) -> None:
        self.tags.append(typed)
        if _INLINE.fullmatch(name):
            self._begin()
        else:
            self._end(self._place())
            if name in ("th", "td", "tr", "table"):  # a cell needs no end tag
                self.open["th"] = 0
            self.open[name] = max(self.open[name] + step, 0)

    def _place(self) -> int:
        line, column = self.getpos()
        return self.starts[line - 1] + column

    def _begin(self) -> None:
        self.start = self._place() if self.start is None else self.start

    def _end(self, stop: int) -> None:
        inside, typed = list(+self.open), self.text[self.start : stop] if self.start is not None else ""
        if is_word(regex.sub(r"<[^<>]*>|&#?\w+;", "", typed)) and not any(map(_NO_PROSE.fullmatch, inside)):
            start = stop - len(typed.lstrip())
            self.blocks.append(Block(start, start + len(typed.strip()), any(map(_TITLE.fullmatch, inside))))
        self.start = None

"""Find the prose of HTML, with Python's own parser."""

from collections.abc import Iterator
from html import unescape
from html.parser import HTMLParser
from typing import NamedTuple

import regex

from lightning_upsa.storage.documents.spans import END, HEADING, Role, Span, line_starts, match_spans, with_prose
from lightning_upsa.storage.documents.templates import CODE_PAIR, DEFINE

_INLINE = regex.compile(
    "a|abbr|b|bd[io]|big|cite|data|del|dfn|em|font|i|ins|mark|q|s|small|span|strike|strong|su[bp]|time|u|wbr"
)
_WORDS = regex.compile("code|kbd|samp|tt|var|img|input|svg|math|select")  # no prose, yet part of a sentence
_NO_PROSE = regex.compile(
    "code|kbd|samp|tt|var|pre|xmp|script|style|textarea|svg|math|template|select|datalist|option|iframe"
    "|code-?block|inlinecode|mermaid|katex|(?:inline|block)math|syntaxhighlighter"  # components
)
_BLOCK = regex.compile(r"br|hr|p|div|[uod]l|li|d[dt]|h[1-6]|table|t[rdh]|details|summary|blockquote|pre|figcaption")
_VOID = regex.compile("area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr")
_TITLE = regex.compile("h[1-6]|title|th|button|label|nav")
_ENDED_BY = {"p": "p div ul ol dl table pre blockquote section h1 h2 h3 h4 h5 h6 li dt dd td th tr"}  # with no end tag
_ENDED_BY |= {"li": "li", "dt": "dt dd", "dd": "dt dd", "td": "td th tr", "th": "td th tr", "tr": "tr"}
_ENDED_BY |= {"option": "option", "head": "body"}
_LOCKED = regex.compile(
    rf"(?x){DEFINE}(?<SPELLED>&\#?\w+;)|(?<SILENT>{CODE_PAIR}|(?=\{{[%\#])(?&braces))|(?<WORD>(?=\{{\{{)(?&braces))"
)
Attributes = list[tuple[str, str | None]]


class Element(NamedTuple):
    """An open element, with the properties that it has or inherits."""

    name: str
    code: bool = False
    translated: bool = True
    english: bool = True
    title: bool = False

    @property
    def is_prose(self) -> bool:
        """Return whether its text may be rewritten: it is English, not code, and not marked as untranslatable."""
        return self.translated and self.english and not self.code


class Page(HTMLParser):
    """A parser that remembers the open elements between stretches of HTML, since Markdown may stand between them."""

    def __init__(self) -> None:
        super().__init__(convert_charrefs=True)
        self.open = [Element("")]

    def spans(self, text: str, offset: int = 0) -> Iterator[Span]:
        """Yield the spans of a stretch of HTML that stands at `offset` in its document."""
        self.reset()
        self.starts, self.events = line_starts(text), list[tuple[int, Role, bool]]()
        self.feed(text)
        self.close()
        stops = [*(start for start, _, _ in self.events[1:]), len(text)]
        for (start, role, title), stop in zip(self.events, stops, strict=False):
            if role is not Role.PROSE:
                yield Span(offset + start, offset + stop, role)
                continue
            yield from [HEADING] * title
            typed = text[start:stop]
            yield from with_prose(typed, (entity(typed, span) for span in match_spans(_LOCKED, typed)), offset + start)

    def tag(self, typed: str) -> Role:
        """Return the role of a tag amid Markdown, where an unknown one is a component or a placeholder."""
        if not (match := regex.match(r"<(/?)([\w.:-]+)", typed)):
            return Role.SILENT
        name, pairs = match[2].lower(), regex.findall(r"""\s([\w-]+)=["']?([^"'<>]*)""", typed[:1000])
        role = self._leave(name) if match[1] else self._enter(name, [(key.lower(), value) for key, value in pairs])
        if typed.endswith("/>") and not _VOID.fullmatch(name):
            self._leave(name)
        elif role is not Role.END or _BLOCK.fullmatch(name):
            return role
        elif match[2][0].isupper() and not match[2].isupper() and not _NO_PROSE.fullmatch(name):
            return Role.CLOSE if match[1] else Role.OPEN
        return Role.WORD

    def handle_starttag(self, tag: str, attrs: Attributes) -> None:
        self._event(self._enter(tag, attrs))

    def handle_startendtag(self, tag: str, attrs: Attributes) -> None:
        role = self._enter(tag, attrs)
        self._leave(tag)
        self._event(Role.SILENT if role is Role.OPEN else role)

    def handle_endtag(self, tag: str) -> None:
        self._event(self._leave(tag))

    def handle_data(self, data: str) -> None:
        self._event(Role.PROSE if self.open[-1].is_prose else Role.WORD)

    def handle_comment(self, data: str) -> None:
        self._event(Role.END if data.startswith("[") else Role.SILENT)

    def handle_pi(self, data: str) -> None:
        self._event(Role.END)

    handle_decl = unknown_decl = handle_pi  # type: ignore[assignment]

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        """Read a marked section as a comment, as a browser does. Some Pythons raise an error at an unknown one."""
        return self.parse_bogus_comment(i)

    def _event(self, role: Role) -> None:
        """Record that a span with this role starts at the parser's position."""
        line, column = self.getpos()
        if not (role is Role.PROSE and self.events and self.events[-1][1] is role):  # a bare < comes on its own
            self.events.append((self.starts[line - 1] + column, role, self.open[-1].title))

    def _enter(self, name: str, attributes: Attributes) -> Role:
        """Open an element, after closing those that it ends, and return the role of its start tag."""
        while name in _ENDED_BY.get(self.open[-1].name, "").split():
            self.open.pop()
        outer, given = self.open[-1], {key: (value or "").lower().split() for key, value in attributes}
        marked = "notranslate" in [*given.get("class", ()), *given.get("classname", ())]
        language = "".join(given.get("lang", ())[:1])
        element = Element(
            name,
            outer.code or bool(_NO_PROSE.fullmatch(name)),
            not marked and (given["translate"][:1] != ["no"] if "translate" in given else outer.translated),
            language[:2] == "en" if language[:2].isalpha() else outer.english,
            outer.title or bool(_TITLE.fullmatch(name)),
        )
        if _VOID.fullmatch(name):
            return _role(element, outer, Role.SILENT)
        self.open.append(element)
        return _role(element, outer, Role.OPEN)

    def _leave(self, name: str) -> Role:
        """Close an element and those inside it, and return the role of its end tag."""
        for at in range(len(self.open) - 1, max(len(self.open) - 200, 0), -1):
            if (element := self.open[at]).name == name:
                del self.open[at:]
                return _role(element, self.open[-1], Role.CLOSE)
        return _role(self.open[-1]._replace(name=name), self.open[-1], Role.SILENT)


def _role(element: Element, outer: Element, inline: Role) -> Role:
    """Return the role of an element's tag, which is `inline` for an inline element of prose."""
    if _WORDS.fullmatch(element.name) or outer.code:
        return Role.WORD
    if _INLINE.fullmatch(element.name):
        return inline if element.is_prose and outer.is_prose else Role.WORD
    return Role.END


def entity(text: str, span: Span) -> Span:
    """Return a spelled span with the character that it stands for. Any other span comes back as it is."""
    if span.role is not Role.SPELLED:
        return span
    if len(reads := unescape(text[span.start : span.stop])) != 1:
        return span._replace(role=Role.WORD)
    return span._replace(role=Role.SILENT) if reads in "\xad\u200b" else span._replace(reads=reads.strip() or " ")


def spans(text: str) -> Iterator[Span]:
    """Yield the spans of an HTML document, after any front matter."""
    matter = regex.match(r"(?s)---\n.*?\n---\n", text)  # a site generator's front matter
    start = matter.end() if matter else 0
    yield from Page().spans(text[start:], start)
    yield END

"""Find the prose of LaTeX, with pylatexenc. An unknown command's arguments and environment's body are not prose."""

from collections.abc import Iterator, Sequence
from typing import Any

import regex
from pylatexenc import latexwalker as tex
from pylatexenc import macrospec
from pylatexenc.latex2text import LatexNodes2Text

from lightning_upsa.storage.documents.spans import END, HEADING, Malformed, Role, Span, match_spans, with_prose
from lightning_upsa.text.syntax import TEXT_COMMANDS

_GROUP = r"(?(DEFINE)(?<group>\{(?:[^{}\\]++|\\(?s:.)|(?&group))*+\})(?<option>\[(?:[^\[\]{}]++|(?&group))*+\]))"
_NEXT = r"[ \t]*+\n?[ \t]*+"
_ARGUMENTS = rf"\*?(?:(?<!\s)(?&option)|{_NEXT}(?&group))*+"
_OPTIONS = r"\*?(?:<[\d,+ -]*>)?(?&option)?"
_HEADINGS = "part chapter section subsection subsubsection paragraph subparagraph title subtitle frametitle".split()  # noqa: SIM905
_ASIDES = ["caption", "footnote", "footnotetext", "marginpar", "thanks", "abstract"]
_ACCENTS = [*"'`\"^~=.cHkruv"]
_BREAKS = "item par \\ newline maketitle hline toprule midrule bottomrule newpage clearpage and".split()  # noqa: SIM905
_SWITCHES = regex.compile(  # they print nothing, and a group after them is no argument
    "em|bf|it|sl|sc|rm|sf|(?:bf|md)series|(?:it|sl|sc|up)shape|(?:rm|sf)family|(?i:large|huge)|small|tiny"
    "|(?:footnote|script|normal)size|centering|noindent|protect|relax|(?:small|med|big)skip|[hv]fill|[-/@!]"
)
_UNREAD = regex.compile("label|index|color|[hv]space|nocite|footnotemark|todo")
_SIGNS = {sign: sign for sign in "%&#_$"} | dict.fromkeys(" \n,;~", " ") | {"``": "“", "''": "”", "ldots": "…"}
_LOCKED = {  # what follows each command before its prose, if it has any
    **dict.fromkeys([*TEXT_COMMANDS, *_HEADINGS, *_ASIDES, *_BREAKS], _OPTIONS),
    **dict.fromkeys(["href", "textcolor", "colorbox"], r"(?&option)?(?&group)?"),
    **dict.fromkeys(["multicolumn", "multirow"], r"(?:(?&option)?(?&group)){0,2}"),
    **dict.fromkeys(_ACCENTS, r"(?:(?&group)|\\?\w)?"),
    **dict.fromkeys(["verb", "lstinline", "url", "path"], r"\*?(?&option)?(?:(?&group)|(?<d>[^\w\s]).*?(?P=d))?"),
    **dict.fromkeys(["mintinline", "mint"], r"(?&option)?(?&group)?(?:(?&group)|(?<d>[^\w\s]).*?(?P=d))?"),
    **dict.fromkeys(["def", "gdef", "edef", "xdef"], r"(?:[^{}]*+(?&group))?"),
    **dict.fromkeys(["newcommand", "renewcommand", "providecommand"], rf"\*?(?:\\[\w@]+)?{_ARGUMENTS}"),
    **dict.fromkeys(["input", "include"], r"(?&group)|[^\s{}\\]*+"),
    **dict.fromkeys(["be", "beq", "bea"], r"(?:(?s:.){0,5000}?\\ee[qa]?\b)?"),  # the usual shorthands for equations
    "hyperref": r"(?&option)?",
    "iffalse": r"(?:(?s:.*?)\\fi\b)?",
}
_PROSE = regex.compile(
    r"(?:document|abstract|itemize|enumerate|description|(?:compact|inpara)\w+|quot(?:e|ation)|verse|center|flush\w+"
    r"|(?:sub|wrap|sideways)?(?:figure|table)|(?:long|threepart)table|tabular[xy]?|tablenotes|minipage|multicols"
    r"|frame|columns?|(?:alert|example)?block|letter|titlepage|frontmatter|appendi(?:x|ces)|acks|acknowledge?ments?"
    r"|theorem|thm|lem(?:ma)?|prop(?:osition)?|cor(?:ollary)?|def(?:n|inition)|conj(?:ecture)?|rem(?:ark)?|proof|claim"
    r"|example|exercise|problem|question|solution|assumption|observation|note|notice|warning|framed|mdframed|tcolorbox"
    r"|small|footnotesize|sloppypar|landscape|\w*spac(?:e|ing))\*?"
)
_PARAGRAPH = regex.compile(r"(?<END>\n[ \t]*+\n\s*+)")
_LIVE = r"(?m)^(?:[^%\n\\]|\\.)*?\K"  # not in a comment


class _Raw(macrospec.MacroStandardArgsParser):
    """An argument parser that skips what a pattern matches, since a % or $ in an address or in code has no meaning."""

    def __init__(self, pattern: str) -> None:
        super().__init__()
        self.pattern = regex.compile(f"{_GROUP}(?:{pattern})?")

    def parse_args(self, w: Any, pos: int, parsing_state: object = None) -> tuple[Any, int, int]:
        return macrospec.ParsedMacroArgs(), pos, self.pattern.match(w.s, pos).end() - pos


def spans(text: str) -> Iterator[Span]:
    """Yield the spans of a LaTeX document's title and body, or of all of a fragment."""
    walker = tex.LatexWalker(text, _context(text), tolerant_parsing=False)
    try:
        if not (body := regex.search(_LIVE + r"\\begin\{document\}", text)):
            yield from _walk(text, walker.get_latex_nodes()[0])
            return
        if title := regex.search(_LIVE + r"\\title(?=[{\[])", text, endpos=body.start()):
            yield from _walk(text, walker.get_latex_nodes(title.start(), read_max_nodes=2)[0])
        yield from _walk(text, [walker.get_latex_environment(body.start())[0]])
    except tex.LatexWalkerParseError as error:
        cause = f"{' '.join(error.msg.split())[:80].rstrip('.')}, near line {error.lineno or 1}"
        raise Malformed(f"is not balanced LaTeX ({cause}): close each brace, $ and environment") from None


def _context(text: str) -> Any:
    """Return the specifications of the commands and environments with which to parse this text."""
    theorems = regex.findall(r"\\(?:newtheorem\*?|declaretheorem(?:\[[^\]]*\])?)\{([^{}]+)\}", text)
    environments = []
    for name in set(regex.findall(r"\\begin\s*\{([\w* .-]+)\}", text)):
        begin, end = (regex.escape(f"\\{edge}{{{name}}}") for edge in ("begin", "end"))
        body = rf"(?<body>(?:[^\\]++|{begin}(?&body){end}|(?!{end})\\)*+)"
        prose = _PROSE.fullmatch(name) or name in theorems
        environments.append(macrospec.EnvironmentSpec(name, _Raw(r"(?:(?&option)|(?&group))*+" if prose else body)))
    switches = {*filter(_SWITCHES.fullmatch, regex.findall(r"\\([a-zA-Z]+|.)", text))}
    patterns = dict.fromkeys([*switches, *_SIGNS], "") | _LOCKED
    context = macrospec.LatexContextDb()
    context.add_context_category(
        "prose",
        [macrospec.MacroSpec(name, _Raw(pattern)) for name, pattern in patterns.items()],
        environments,
        [macrospec.SpecialsSpec(sign) for sign in ("&", "~", "``", "''")],
    )
    context.set_unknown_macro_spec(macrospec.MacroSpec("", _Raw(_ARGUMENTS)))
    return context


def _walk(text: str, nodes: Sequence[Any]) -> Iterator[Span]:
    """Yield the spans of the nodes and of their children."""
    command = ""  # the one whose argument comes next
    for node in nodes:
        start, stop = node.pos, node.pos + node.len
        if isinstance(node, tex.LatexCharsNode):
            yield from with_prose(text[start:stop], match_spans(_PARAGRAPH, text[start:stop]), start)
        elif isinstance(node, tex.LatexGroupNode):
            yield from _group(text, node, command)
        elif isinstance(node, tex.LatexEnvironmentNode):
            yield from (END, *_walk(text, node.nodelist), END)
        elif isinstance(node, tex.LatexMathNode):
            yield Span(start, stop, Role.WORD if node.displaytype == "inline" else Role.END)
        elif isinstance(node, tex.LatexCommentNode):
            yield Span(start, stop, Role.SILENT)
        else:
            yield from _command(text, node)
        command = getattr(node, "macroname", "")


def _group(text: str, node: Any, command: str) -> Iterator[Span]:
    """Yield the spans of a group in braces, which may be the argument of `command`."""
    start, stop = node.pos, node.pos + node.len
    if command in _HEADINGS or command in _ASIDES:
        yield from (END, *[HEADING] * (command in _HEADINGS), *_walk(text, node.nodelist), END)
    elif regex.match(r"\{\s*\\tt", text, pos=start):
        yield Span(start, stop, Role.WORD)
    else:
        opening = text.rfind(f"\\{command}", 0, start) if _has_prose(command) else start
        yield from (Span(opening, start + 1, Role.OPEN), *_walk(text, node.nodelist), Span(stop - 1, stop, Role.CLOSE))


def _has_prose(command: str) -> bool:
    """Return whether a command's argument is prose within the sentence around it."""
    return command in (*TEXT_COMMANDS, "href", "hyperref", "textcolor", "colorbox", "multicolumn", "multirow")


def _command(text: str, node: Any) -> Iterator[Span]:
    """Yield the spans of a command, or of a special sign such as & or ~."""
    name = getattr(node, "macroname", None) or node.specials_chars
    typed = text[node.pos : node.pos + node.len]
    special, size = isinstance(node, tex.LatexSpecialsNode), len(typed.rstrip()) if name.isalpha() else len(typed)
    if name in (*_BREAKS, *_HEADINGS, *_ASIDES) or (special and name == "&"):
        yield END
    elif name in _ACCENTS and not special:
        letter = LatexNodes2Text().latex_to_text(typed[:size])
        yield Span(node.pos, node.pos + size, *((Role.SPELLED, letter) if len(letter) == 1 else (Role.WORD, "")))
    elif _SWITCHES.fullmatch(name):
        yield Span(node.pos, node.pos + node.len, Role.SILENT)  # the space after it is part of it
    elif not _has_prose(name):  # or else it opens the group after it
        role = Role.SPELLED if name in _SIGNS else Role.SILENT if _UNREAD.fullmatch(name) else Role.WORD
        yield from with_prose(typed, [Span(0, size, role, _SIGNS.get(name, ""))], node.pos)

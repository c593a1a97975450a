"""Find the syntax at the edges of prose and between its parts, and mask it so that no model sees it."""

from collections.abc import Iterator
from typing import Any

import regex

from lightning_upsa.text.syntax import ESCAPE, MESSAGE
from lightning_upsa.text.tokens import spans

CUT = "\0"
_ANY = regex.compile(r"[\\{<]|^[ \t]*+(?:\.\. |Dialogue:|Comment:)", regex.MULTILINE)
_PREFIX = regex.compile(
    r"""(?mx)^[ \t]*+(?:
    \.\.\ +(?:note|warning|tip|hint|important|caution|attention|danger|error|seealso|todo|admonition|rubric)::
    | \.\.\ +(?:versionadded|versionchanged|deprecated)::\ *+\S*+
    | \.\.\ +(?:(?:\|[^|\n]+\|\ +)?[\w:-]+::|_[^:\n]+:).*+               # any other directive, or a target
    | (?:Dialogue|Comment):[^,\n]*+,(?:[\d:.\ ]++,){2}(?:[^,\n]*+,){6}   # the fields of an ASS subtitle
    )"""
)
_DEEPEST = 12  # braces within braces. Without a bound, each unclosed one would be read to the text's end.
_MESSAGE = regex.compile(f"(?={MESSAGE})" + r"\{(?:[^{}]++|" * _DEEPEST + "(?!)" + r")*+\}" * _DEEPEST)
_RUN = regex.compile(rf"(?x)(?:{ESCAPE}|\{{\\[^{{}}]*+\}})++")
_BEFORE = regex.compile(r"""(?mr)(?:^|\0|[.?!:…](?:\\?["”’)]|</\w+>)*)[ \t]*""")
_AFTER = regex.compile(r"(?m)[ \t]*+(?:\r?$|\0)|(?<=\\n)(?!I\b)\p{Lu}|(?<=\\n\\n)")
_ELEMENT = regex.compile(  # around whole sentences, as in subtitles
    r"""(?mix)(?=<)(?<=(?:^|\0|[.?!…](?:</\w+>)*\s)[ \t]{0,20})(<(i|b|u|font)(?:\s[^<>]*+)?>)
    (?:[^<]++|<(?!/?\2\b))*+(</\2>)(?:(?<=[.?!…](?:</\w+>)+)|(?=[ \t]*+(?:\r?$|\0)))"""
)


def mask_syntax(text: str) -> str:
    """Return the text with CUT in the place of each character that is cut off."""
    if not _ANY.search(text):
        return text
    code = [(t.start, t.stop) for t in spans(text) if regex.match(r"(?i)[`:$].|<(?:code|pre|script|style)", t.text)]
    seen, cuts = _fill_spans(text, code, "\1"), list[tuple[int, int]]()
    for find in (_prefixes, _branches, _breaks, _tags, _tags, _tags, _breaks):
        cuts += (found := list(find(seen)))
        seen = _fill_spans(seen, found, CUT)
    return _fill_spans(text, cuts, CUT)


def _fill_spans(text: str, places: list[tuple[int, int]], filler: str) -> str:
    """Return the text with `filler` in place of each character in `places`, but for line breaks."""
    letters = list(text)
    for start, stop in places:
        letters[start:stop] = regex.sub(r"[^\r\n]", filler, text[start:stop])
    return "".join(letters)


def _prefixes(text: str) -> Iterator[tuple[int, int]]:
    """Yield the spans of the reStructuredText directives and the subtitle fields that open a line."""
    return (match.span() for match in _PREFIX.finditer(text))


def _breaks(text: str) -> Iterator[tuple[int, int]]:
    """Yield the escapes and subtitle overrides that stand between sentences, and not within one."""
    runs = (match.span() for match in _RUN.finditer(text))
    return ((a, b) for a, b in runs if _BEFORE.match(text, endpos=a) or _AFTER.match(text, b))


def _tags(text: str) -> Iterator[tuple[int, int]]:
    """Yield the spans of the formatting tags that enclose whole sentences."""
    return (match.span(group) for match in _ELEMENT.finditer(text) for group in (1, 3))


def _branches(text: str) -> Iterator[tuple[int, int]]:
    """Yield the spans of each ICU message outside its branches' text. One that cannot be parsed is yielded whole."""
    for match in _MESSAGE.finditer(text):
        from pyicumessageformat import Parser

        tokens, done = list[dict[str, str]](), match.start()
        try:
            parsed = Parser({"include_indices": True, "require_other": False}).parse(match[0], tokens)
        except (SyntaxError, ValueError):
            parsed, tokens = [], []
        kept, at = list(_placeholders(parsed)), 0
        for token in tokens:
            kept += [(at, at + len(token["text"]))] * (token["type"] == "text")
            at += len(token["text"])
        for start, stop in sorted(kept) if at == len(match[0]) else ():
            yield done, match.start() + start
            done = match.start() + stop
        yield done, match.end()


def _placeholders(parsed: list[Any]) -> Iterator[tuple[int, int]]:
    """Yield the spans of the placeholders without branches in a parsed ICU message."""
    for node in (node for node in parsed if isinstance(node, dict)):
        yield from [(node["start"], node["end"])] * ("options" not in node)
        for branch in node.get("options", {}).values():
            yield from _placeholders(branch)

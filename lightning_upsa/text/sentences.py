"""Find a text's sentences, across the line breaks of wrapped prose and outside code."""

import logging
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice, pairwise, takewhile, tee

import regex

from lightning_upsa.text.stopwords import STOPWORDS
from lightning_upsa.text.tokens import CODE, CODE_TAG, STOP, is_word, spans

log = logging.getLogger(__name__)

MAX_LINES = 2000  # of a block of code
_MAX_PARAGRAPH = 100  # lines, after which the next full stop ends it
_WIDTHS = range(20, 161)  # at which prose is wrapped

_BULLET = regex.compile(r"\s*+(?:(?:[-*+•>#]++|\d{1,3}[.)])\s++){1,9}")
_FENCE = regex.compile(r"[\s>]*+(`{3,}+|~{3,}+)[^`]*+")
_INDENT = ("    ", "\t")
_SYNTAX = regex.compile(r"[=\\]|\w[(\[_]\w|\(\)|\w\([\"']|\s--?\p{L}|[{};]\s*+$|^\s*+(?:[$#/]|>>>)")
_ALONE = regex.compile(r"^[\s>]*+#++\s|\||\S(?:\t| {3})\s*+\S")  # headings and table rows
_ENDED = regex.compile(r"""(?r)[.?!…:]["”’')\]*]{0,3}(?:</\w{1,9}>)?\s*+$""")
_DANGLING = regex.compile(r"(?r) (?:an?|the|and|or|my|your|their|its)\s*+$")
_LEANING = regex.compile(r"(?r) (?:of|to|in|on|at|by|for|from|with|as|that|is|was|but|when|if)\s*+$")
_ASKS = regex.compile(r"(?i)(?:what|why|how|where|when|who|can|is|do|does)\b.*\?$")
_SHORTENED = regex.compile(
    r"\p{Lu}|(?i:st|jr|sr|no|inc|ltd|co|approx|al|cf|viz|eq|pp|vol|dept|mt|fig|jan|feb|aug|sept?|oct|nov|dec)"
)
_SAID = r'(?:[^"“”\n]|\n(?=\p{L})){1,500}+'
QUOTED = regex.compile(rf'(?<!\w)"{_SAID}"|“{_SAID}”|\([^()\n]*+\)|\[[^\[\]\n]*+\]')


def sentence_spans(text: str, whole: Sequence[regex.Pattern] = ()) -> list[tuple[int, int]]:
    """Return each sentence's start and stop. Bullets and blocks of code are part of no sentence.

    A line break ends a sentence, unless it wraps a paragraph. None ends inside a quotation or a match of `whole`.
    """
    text = "".join(_unwrap(*block) for block in blocks(text.splitlines(keepends=True)))
    joints = sorted(match.span() for pattern in (QUOTED, *whole) for match in pattern.finditer(text))
    reach = [0, *accumulate((last for _, last in joints), max)]  # of all the joints that start before some place
    found: list[tuple[int, int]] = []
    for start, stop in _spans_in_lines(text):
        if found and start < reach[bisect_left(joints, (found[-1][1],))]:
            start = found.pop()[0]
        found.append((start, stop))
    return found


def blocks(lines: Iterable[str], warn: bool = True) -> Iterator[tuple[list[str], bool]]:
    """Yield the lines of each block of code, wrapped paragraph or other line, and whether they are code."""
    held: list[tuple[list[str], bool]] = []
    for unit, code in chain(_units(lines, warn), [([""], True)]):
        if held and (code or held[-1][1] or not _continues_paragraph(held[0][0][0], held[-1][0], unit, len(held))):
            paragraph = [line for part, _ in held for line in part]
            if len(held) > 1 and _is_wrapped(paragraph):
                yield paragraph, False
            else:
                yield from ((part, code or _is_code(part[:1])) for part, code in held)
            held = []
        held.append((unit, code))


def _units(lines: Iterable[str], warn: bool) -> Iterator[tuple[list[str], bool]]:
    """Yield each line, with the further lines of any code that it opens, and whether they are all code."""
    (rest,) = tee(lines, 1)

    def ahead() -> Iterator[str]:
        return islice(tee(rest)[1], MAX_LINES)

    for line in rest:
        unit, more = [line], None
        if fence := _FENCE.fullmatch(line):
            more = next((at for at, end in enumerate(ahead(), 1) if _closes(end, fence[1])), None)
        else:
            while len(unit) < MAX_LINES and (size := _open_element(unit[-1], ahead())):
                unit += islice(rest, size)
        if more is None and len(unit) == 1 and (fence or CODE_TAG.fullmatch(line.strip())):
            more = len(list(takewhile(str.strip, ahead())))
            log.log(
                logging.WARNING if warn else logging.DEBUG,
                "%.20s is not closed within %d lines, so the next %d are left as code. Close it where the code ends.",
                *(line.strip(), MAX_LINES, more),
            )
        elif not line.strip() and _is_code(list(takewhile(_is_indented, ahead())), set_off=True):
            more = len(list(takewhile(lambda line: _is_indented(line) or not line.strip(), ahead())))
        yield [*unit, *islice(rest, more or 0)], more is not None


def _closes(line: str, marks: str) -> bool:
    return bool(fence := _FENCE.fullmatch(line)) and fence[1].startswith(marks)


def _open_element(line: str, ahead: Iterable[str]) -> int:
    """Return how many more lines belong to an element of code that this line leaves open."""
    line = CODE.sub("", line)
    if opener := CODE_TAG.search(line):
        mentioned = line[: opener.start()].rstrip()[-1:].isalnum()  # in a sentence, which may only be naming the tag
        for at, other in enumerate(islice(ahead, 5 if mentioned else None), 1):
            if "<" in other and (tag := regex.search(rf"(?i)<(/?){opener['tag']}[\s>]", other)):
                return at if tag[1] else 0
    return 0


def _is_indented(line: str) -> bool:
    return line.startswith(_INDENT) and not line.isspace()


def _is_code(lines: Sequence[str], set_off: bool = False) -> bool:
    """Return whether the lines are indented code.

    They are if they have code's syntax, or if a blank line sets them off and they do not read as prose.
    """
    if not lines or not _is_indented(lines[0]) or regex.match(r"\s*+(?:[-*+•]|\d{1,3}[.)])\s", lines[0]):
        return False
    words = " ".join(lines).split()
    plain = words[0].istitle() or lines[-1].rstrip()[-1] in ".?!" or 2 * sum(w in STOPWORDS for w in words) > len(words)
    return any(map(_SYNTAX.search, lines)) or (set_off and not plain)


def _strip_margin(line: str) -> str:
    return line.lstrip(" \t>").rstrip()


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t>"))]


def _continues_paragraph(first: str, last: Sequence[str], unit: Sequence[str], size: int) -> bool:
    """Return whether the markup lets `unit` continue the paragraph that runs from `first` to `last`."""
    above, line = last[-1], unit[0]
    depth = _margin(line).count(">")
    if size >= _MAX_PARAGRAPH * (1 if _ENDED.search(above) else 2) or depth != _margin(first).count(">"):
        return False
    if any(not is_word(one) or _ALONE.search(one) for one in (above, line)) or _BULLET.match(_strip_margin(line)):
        return False
    if any(len(part) > 1 and regex.match(r"\s*+<(?!code>\w)", part[0]) for part in (last, unit)):
        return False
    hangs = not _BULLET.match(_strip_margin(first)) or len(_margin(line)) > len(_margin(first))
    return hangs and not (above.rstrip().endswith(">") and line.lstrip().startswith("<"))


def _full_lines(lines: Sequence[str]) -> list[bool]:
    """Return, for each line break, whether the next word would hardly have fitted before it."""
    width = max((len(line.rstrip()) for line in lines if len(line.split()) > 2), default=0)
    needs = (len(a.rstrip()) + 1 + len(_strip_margin(b).partition(" ")[0]) for a, b in pairwise(lines))
    return [width in _WIDTHS and need > 0.85 * width for need in needs]


def _is_wrapped(lines: Sequence[str]) -> bool:
    """Return whether the lines are one wrapped paragraph: most are full, and sentences run on over their ends.

    A list of utterances shows at most one of these signs.
    """
    filled, lines = _full_lines(lines), [_strip_margin(line) for line in lines]
    inside = [(a, b, full) for (a, b), full in zip(pairwise(lines), filled, strict=True) if not _ENDED.search(a)]
    cut = [(a, b) for a, b, full in inside if full]
    short = sum(not full for _, _, full in inside[1:])  # the first may be a heading
    dangling = any(_DANGLING.search(a) for a, _ in cut)
    run_on = sum(
        bool(_DANGLING.search(a) or ((b[0].islower() or _LEANING.search(a)) and not _ASKS.match(b))) for a, b in cut
    )
    cased, ended = not lines[0][0].islower(), bool(_ENDED.search(lines[-1]))
    prose = cased + ended + dangling + (len(cut) > 4 and all(filled)) > 1 or bool(_BULLET.match(lines[0]))
    return prose and 2 * sum(filled) >= len(filled) and 4 * run_on >= len(filled) and 4 * short < len(cut)


def _unwrap(lines: list[str], code: bool) -> str:
    """Return the block at the same length, with code masked and spaces for the breaks and margins within prose."""
    if code:
        return "".join("\0" * (len(line) - 1) + "\n" for line in lines)
    for at, full in enumerate(_full_lines(lines) if len(lines) > 1 else ()):
        if full and not (lines[at].rstrip().endswith(":") and lines[at + 1].lstrip()[:1].isupper()):
            lines[at] = lines[at].rstrip().ljust(len(lines[at]))
            lines[at + 1] = lines[at + 1].lstrip(" \t>").rjust(len(lines[at + 1]))
    return CODE.sub(lambda match: "\0" * len(match[0]), "".join(lines))


def _spans_in_lines(text: str) -> Iterator[tuple[int, int]]:
    offset = 0
    for line in text.splitlines(keepends=True):
        skip = bullet.end() if (bullet := _BULLET.match(line)) else 0
        found = _spans_in_line(line[skip:]) if is_word(line) else ()
        yield from ((offset + skip + a, offset + skip + b) for a, b in found if is_word(line[skip + a : skip + b]))
        offset += len(line)


def _spans_in_line(line: str) -> Iterator[tuple[int, int]]:
    tokens = spans(line)
    start = 0
    for at, token in enumerate(tokens):
        if at + 1 < len(tokens):
            spaced = tokens[at + 1].start > token.stop or not token.text.isascii()
            shortened = token.text == "." and at > 0 and _SHORTENED.fullmatch(tokens[at - 1].text)
            if not spaced or shortened or not STOP.fullmatch(token.text):
                continue
        yield tokens[start].start, token.stop
        start = at + 1

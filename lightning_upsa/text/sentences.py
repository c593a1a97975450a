"""Where a text's sentences are."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate

import regex

from lightning_upsa.text.tokens import STOP, is_word, spans

_FENCE = regex.compile(r"\s*(?:```+[^`]*|~~~[^`]*)")
_BULLET = regex.compile(r"\s*(?:[-*•>#]+|\d{1,3}[.)])\s+")
_SHORTENED = regex.compile(r"\p{Lu}|(?i:st|jr|sr|no|inc|ltd|co|approx|dept|mt|fig|jan|feb|aug|sept?|oct|nov|dec)")
_QUOTED = regex.compile(r'(?<!\w)"[^"]{1,500}"|“[^”]{1,500}”|\([^()\n]*\)|\[[^\[\]\n]*\]')


def sentence_spans(text: str, whole: Sequence[regex.Pattern] = ()) -> list[tuple[int, int]]:
    """Each sentence's start and stop. A line break ends one, and bullets and fenced code are part of none.

    No sentence ends inside a quotation, or inside a match of `whole`.
    """
    joints = sorted(match.span() for pattern in (_QUOTED, *whole) for match in pattern.finditer(text))
    reach = [0, *accumulate((last for _, last in joints), max)]  # of all the joints that start before some place
    found: list[tuple[int, int]] = []
    for start, stop in _in_lines(text):
        if found and start < reach[bisect_left(joints, (found[-1][1],))]:
            start = found.pop()[0]
        found.append((start, stop))
    return found


def _in_lines(text: str) -> Iterator[tuple[int, int]]:
    offset, fenced = 0, False
    for line in text.splitlines(keepends=True):
        if _FENCE.fullmatch(line):
            fenced = not fenced
        elif not fenced:
            skip = bullet.end() if (bullet := _BULLET.match(line)) else 0
            found = _in_line(line[skip:])
            yield from ((offset + skip + a, offset + skip + b) for a, b in found if is_word(line[skip + a : skip + b]))
        offset += len(line)


def _in_line(line: str) -> Iterator[tuple[int, int]]:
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

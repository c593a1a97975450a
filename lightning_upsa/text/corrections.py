"""Split a rewrite into single corrections, and apply any of them to a text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import regex

from lightning_upsa.text.alignment import changes
from lightning_upsa.text.surface import is_tokenised, space_punctuation
from lightning_upsa.text.tokens import Token, is_word, spans

_CLITIC = regex.compile(r"n't|'(?:s|m|d|re|ve|ll)", regex.IGNORECASE)
_STRAIGHT = str.maketrans("‘’“”–—", "''\"\"--")

WordAffinity = Callable[[str, str], float]
"""Scores a pair of words: above 0 if one may be the other's correction."""


class Correction(NamedTuple):
    """One edit to a text: `new` replaces the characters from `start` to `stop`."""

    start: int
    stop: int
    new: str
    kind: str = ""
    confidence: float | None = None

    def meets(self, other: "Correction") -> bool:
        """Return whether the two overlap or start at the same place, so that only one can be made."""
        return self.start == other.start or (self.start < other.stop and other.start < self.stop)


def apply_corrections(text: str, corrections: Iterable[Correction]) -> str:
    """Return the text with the corrections made. They must not overlap."""
    for correction in sorted(corrections, reverse=True):
        text = text[: correction.start] + correction.new + text[correction.stop :]
    return text


def units(text: str) -> list[Token]:
    """Return the text's words, each joined to its clitic, and its marks, with straight quotes and no spaces."""
    found: list[Token] = []
    for token in spans(text):
        plain = "".join(token.text.translate(_STRAIGHT).split())
        before = found.pop() if found and is_word(found[-1].text) and _CLITIC.fullmatch(plain) else None
        found.append(Token((before.text if before else "") + plain, (before or token).start, token.stop))
    return found


def single_corrections(source: str, rewrite: str, affinity: WordAffinity) -> Iterator[Correction]:
    """Yield the corrections that turn `source` into `rewrite`, each of which can be made without the others.

    A change of the spacing around marks, or of the shape of quotes, does not count.
    """
    old, new = units(source), units(rewrite)
    was, now = (tuple(unit.text for unit in side) for side in (old, new))
    parts = [part for gone, come in changes(was, now) for part in _split_change(was, now, gone, come, affinity)]
    for gone, come in _join_dependent(parts, was, now):
        # A word goes or comes with the gap before it, and the first with the gap after it.
        (a, b), (c, d) = (
            (side[at.start - 1].stop, side[at.stop - 1].stop) if at.start else (0, _start(side, at.stop, len(text)))
            for side, at, text in ((old, gone, source), (new, come, rewrite))
        )
        text = space_punctuation(rewrite[c:d]) if is_tokenised(source) else rewrite[c:d]
        text = text.replace("'", "’") if "’" in source and "'" not in source else text
        if not gone.start:
            a = _start(old, 0, 0)
            if gone and come:
                b, text = old[gone.stop - 1].stop, text.rstrip()
            text = text.lstrip()
        elif gone and text[:1] == source[a : a + 1] == " ":
            a, text = a + 1, text[1:]
        glued = source[b : b + 1].isalnum() and (source[:a] + text)[-1:].isalnum()
        yield Correction(a, b, text + " " * glued)


def _start(side: Sequence[Token], at: int, end: int) -> int:
    return side[at].start if at < len(side) else end


def _split_change(
    old: Sequence[str], new: Sequence[str], gone: range, come: range, affinity: WordAffinity
) -> Iterator[tuple[range, range]]:
    """Yield the parts of a changed span, by splitting it recursively around its closest pair of words."""

    def closeness(pair: tuple[range, range]) -> float:
        one, other = ("".join(side[at.start : at.stop]) for side, at in zip((old, new), pair, strict=True))
        if len(pair[0]) == len(pair[1]) == 1:
            return affinity(one, other)
        return 2 * (
            one.lower() == other.lower().replace("-", "") and all(map(is_word, old[pair[0].start : pair[0].stop]))
        )

    olds, news = (
        [at[first : first + size] for size in (1, 2, 3) for first in range(len(at) - size + 1)] for at in (gone, come)
    )
    pairs = [pair for pair in product(olds, news) if 1 in map(len, pair)] if len(gone) * len(come) < 200 else []
    if pairs and closeness(best := max(pairs, key=closeness)) > 0:
        yield from _split_change(old, new, range(gone.start, best[0].start), range(come.start, best[1].start), affinity)
        yield best
        yield from _split_change(old, new, range(best[0].stop, gone.stop), range(best[1].stop, come.stop), affinity)
    elif len(come) > 1 and not is_word(new[come.start]) and (not gone or is_word(old[gone.start])) and gone.start:
        yield gone[:0], come[:1]
        yield from _split_change(old, new, gone, come[1:], affinity)
    elif gone or come:
        yield gone, come


def _join_dependent(
    parts: Iterable[tuple[range, range]], old: Sequence[str], new: Sequence[str]
) -> list[tuple[range, range]]:
    """Return the parts, with those joined that depend on each other.

    A change of capital joins the change that moves the start of its sentence, and a moved word is one change.
    """
    found: list[tuple[range, range]] = []
    for gone, come in parts:
        if found:
            was, came = found[-1]
            marks = {*old[was.start : was.stop], *new[came.start : came.stop]}
            opens = (not was.start and not (was and came)) or bool(marks & {*".?!"})
            recased = gone and come and old[gone.start][0].isupper() != new[come.start][0].isupper()
            whole = [
                sorted(map(str.lower, side[a.start : b.stop])) for side, a, b in ((old, was, gone), (new, came, come))
            ]
            moved = whole[0] == whole[1] and len(gone) != len(come) and gone.start - was.stop < 4
            if (was.stop == gone.start and opens and recased) or moved:
                gone, come = range(was.start, gone.stop), range(found.pop()[1].start, come.stop)
        found.append((gone, come))
    return found

"""Detect the unit of a file's offsets: Python counts characters, but a browser counts an emoji twice."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import regex

from lightning_upsa.augment.examples import Malformed

UNITS = {"characters": ("utf-32-le", 4), "utf-16": ("utf-16-le", 2), "utf-8": ("utf-8", 1)}
CLEAN, PADDED, CUT, IMPOSSIBLE = range(4)  # how badly a span fits its text


class RawSpan(NamedTuple):
    """A span as a file states it, with offsets in a unit that is not yet known."""

    row: int
    text: str
    start: int
    stop: int
    quote: str | None = None


def length(text: str, unit: str) -> int:
    """Return a text's length in a unit."""
    encoding, size = UNITS[unit]
    return len(text.encode(encoding, "surrogatepass")) // size


def to_characters(claim: RawSpan, unit: str) -> tuple[int, int] | None:
    """Return the span's offsets in characters, or None if the text has no such offsets."""
    text, ends = claim.text, (claim.start, claim.stop)
    if length(text, unit) == len(text):
        return ends if 0 <= claim.start < claim.stop <= len(text) else None
    places = {offset: at for at, offset in enumerate(accumulate((length(one, unit) for one in text), initial=0))}
    return (places[claim.start], places[claim.stop]) if claim.start < claim.stop and {*ends} <= places.keys() else None


def misfit(claim: RawSpan, unit: str) -> int:
    """Return how badly a span fits its text if it is counted in a unit."""
    if not (ends := to_characters(claim, unit)) or claim.quote not in (None, value := claim.text[ends[0] : ends[1]]):
        return IMPOSSIBLE
    if claim.quote is not None:
        return CLEAN
    if " " in claim.text and any(regex.fullmatch(r"\w\w", claim.text[max(at - 1, 0) : at + 1]) for at in ends):
        return CUT
    return CLEAN if value == value.strip() else PADDED


def find_units(claims: Sequence[RawSpan]) -> list[str]:
    """Return the units that fit the file best. There are two if no span stands after an emoji."""
    misfits = {unit: [misfit(claim, unit) for claim in claims] for unit in UNITS}
    best = min(UNITS, key=lambda unit: sum(misfits[unit]))
    if best != "utf-8" and IMPOSSIBLE not in misfits[best]:
        other = "utf-16" if best == "characters" else "characters"
        tied = sum(misfits[other]) == sum(misfits[best])
        for claim, ours, theirs in zip(claims, misfits[best], misfits[other], strict=True):
            if theirs < ours or (tied and to_characters(claim, best) != to_characters(claim, other)):
                raise Malformed("may count an emoji once or twice: pass --offsets characters or utf-16", claim.row)
    if 2 * misfits[best].count(CUT) > len(claims):
        raise Malformed(
            "has a span that cuts a word, as most do: count characters, with the end just after the span, "
            "or pass --offsets characters if they are right",
            claims[misfits[best].index(CUT)].row,
        )
    return [best, "utf-16"] if best == "characters" and misfits[best] == misfits["utf-16"] else [best]

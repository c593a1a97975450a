"""What a user gets back: whole texts, in their own layout."""

from collections.abc import Iterator, Sequence
from typing import Self

from lightning_upsa.text.layout import Piece


class Result(str):
    """A rewritten text. It is a string, with two more attributes."""

    score: float | None
    """The objective's value, for comparing results of one input. None if the text was not searched."""
    changed: bool
    """False if the input came back as it was. Case and punctuation count as a change only in a correction."""

    def __new__(cls, text: str, score: float | None = None, changed: bool = False) -> Self:
        result = super().__new__(cls, text)
        result.score, result.changed = score, changed
        return result


def restored(text: str, pieces: Sequence[Piece], options: Sequence[Sequence[Result]]) -> list[Result]:
    """A text's i-th result has each sentence's i-th, or its last if it has fewer."""
    ranks = range(max(map(len, options), default=1))
    return [_joined(text, pieces, [found[: rank + 1][-1] for found in options]) for rank in ranks]


def _joined(text: str, pieces: Sequence[Piece], parts: Sequence[Result]) -> Result:
    whole, at = [], 0
    for piece, part in zip(pieces, parts, strict=True):
        whole += [text[at : piece.start], piece.fit(part)]
        at = piece.stop
    scores = [part.score for part in parts if part.score is not None]
    return Result("".join(whole) + text[at:], sum(scores) if scores else None, any(part.changed for part in parts))


def by_line(text: str, results: Sequence[Result]) -> Iterator[list[Result]]:
    """The results for each line of a text. They have its line breaks, since they are in its layout."""
    for old, *news in zip(*(whole.split("\n") for whole in (text, *results)), strict=True):
        yield [Result(new, of.score, of.changed and new != old) for new, of in zip(news, results, strict=True)]

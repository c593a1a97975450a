"""The text that a subword model is shown for a state."""

from collections.abc import Sequence

import regex
from torch import Tensor

from lightning_upsa.states.sources import Sources
from lightning_upsa.text.surface import detokenise

_UNBROKEN = regex.compile(r"([!-~]{100})[!-~]+")  # the rest of a long URL tells a model nothing, at great cost


def prose(sources: Sources, row: int, words: Sequence[str], origin: Sequence[int]) -> str:
    """Return a sentence with its case and final mark, without the spaces that tokenised corpora put before marks."""
    return detokenise(_UNBROKEN.sub(r"\1", " ".join(sources.text(row, words, origin).split())))


def all_prose(sources: Sources, rows: Tensor, tokens: Tensor, origin: Tensor) -> list[str]:
    """Return the `prose` of each row of tokens. (N,), (N, L), (N, L)"""
    lines = zip(rows.tolist(), tokens.tolist(), origin.tolist(), strict=True)
    return [prose(sources, row, sources.words(row, ids), places) for row, ids, places in lines]

"""Sentence BLEU and iBLEU, computed so that they reproduce the figures published for UPSA."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    import numpy as np

Scores = TypeVar("Scores", float, "np.ndarray")

_SPACING = str.maketrans(
    dict.fromkeys('?"“”-', " ") | {mark: f" {mark} " for mark in ",.:()/"} | dict.fromkeys("'’", " '")
)


@cache
def _metric() -> Any:
    import sacrebleu  # late, since the tasks are imported for `--help`

    return sacrebleu.BLEU(tokenize="none", smooth_method="floor", smooth_value=0.1, effective_order=True)


def normalise(text: str) -> str:
    """Return the text lower-cased and tokenised like UPSA's test set, so typed and tokenised text score alike."""
    return " ".join(text.lower().translate(_SPACING).split())


def sentence_bleu(output: str, references: Sequence[str]) -> float:
    """Return the smoothed BLEU-4 of one output, from 0 to 100."""
    if isinstance(references, str):  # it would pass as one reference per letter
        raise TypeError("references must be a list of sentences, not one string")
    score = _metric().sentence_score(normalise(output), [normalise(text) for text in references]).score
    return min(score, 100.0)  # rounding puts a perfect match just above 100


def ibleu(bleu: Scores, self_bleu: Scores, alpha: float = 0.9) -> Scores:
    """Return BLEU against the references, less a penalty for BLEU against the input."""
    return alpha * bleu - (1 - alpha) * self_bleu

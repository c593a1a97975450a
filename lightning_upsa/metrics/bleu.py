"""Sentence BLEU and iBLEU, computed so that they reproduce the figures published for UPSA."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import sacrebleu

from lightning_upsa.metrics.pooled import Pooled

SIGNATURE = (
    f"bleu:mean-of-sentence-bleu4|case:lower|tok:upsa|smooth:floor-0.1|eff:yes|sacrebleu:{sacrebleu.__version__}"
)

CORPUS_SIGNATURE = "bleu:corpus-bleu4|case:lower|tok:13a|smooth:none"

Scores = TypeVar("Scores", float, np.ndarray)

_BLEU = sacrebleu.BLEU(tokenize="none", smooth_method="floor", smooth_value=0.1, effective_order=True)
_SPACING = str.maketrans(
    dict.fromkeys('?"“”-', " ") | {mark: f" {mark} " for mark in ",.:()/"} | dict.fromkeys("'’", " '")
)


def normalise(text: str) -> str:
    """Lower-case and tokenise like UPSA's test set, so that typed and pre-tokenised text score alike."""
    return " ".join(text.lower().translate(_SPACING).split())


def sentence_bleu(output: str, references: Sequence[str]) -> float:
    """Smoothed BLEU-4 of one output, from 0 to 100."""
    if isinstance(references, str):  # it would pass as one reference per letter
        raise TypeError("references must be a list of sentences, not one string")
    score = _BLEU.sentence_score(normalise(output), [normalise(text) for text in references]).score
    return min(score, 100.0)  # rounding puts a perfect match just above 100


def corpus_bleu(outputs: Sequence[str], references: Sequence[Sequence[str]]) -> Pooled:
    """BLEU-4 of all outputs together, as CommonGen reports it."""

    def score(means: np.ndarray) -> np.ndarray:
        precisions = means[..., 2:6] / means[..., 6:].clip(min=1e-9)
        brevity = np.exp(np.minimum(1 - means[..., 1] / means[..., 0].clip(min=1e-9), 0))
        return 100 * brevity * precisions.prod(-1) ** 0.25

    metric = sacrebleu.BLEU(lowercase=True, effective_order=True)
    rows = map(metric.sentence_score, outputs, references)
    return Pooled(np.array([[row.sys_len, row.ref_len, *row.counts, *row.totals] for row in rows], float), score)


def ibleu(bleu: Scores, self_bleu: Scores, alpha: float = 0.9) -> Scores:
    """BLEU against the references, less a penalty for BLEU against the input."""
    return alpha * bleu - (1 - alpha) * self_bleu

"""How a search moved, and how well its objective follows the real measures (the thesis's section 4.5)."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import spearmanr

from lightning_upsa.text.bleu import ibleu, sentence_bleu


def count_escapes(scores: Sequence[float]) -> int:
    """Return how often a trajectory steps down, and then up to above where it was."""
    return sum(dip < before < after for before, dip, after in zip(scores, scores[1:], scores[2:], strict=False))


def spearman(x: Sequence[float] | np.ndarray, y: Sequence[float] | np.ndarray) -> float | None:
    """Return Spearman's rank correlation, or None if either series is empty or constant."""
    return float(spearmanr(x, y).statistic) if len(x) and np.ptp(x) > 0 and np.ptp(y) > 0 else None


def bleu_and_ibleu(text: str, source: str, references: Sequence[str]) -> tuple[float, float]:
    """Return a state's BLEU and iBLEU."""
    bleu = sentence_bleu(text, references)
    return bleu, ibleu(bleu, sentence_bleu(text, [source]))

"""The surface metrics of a set of paraphrases, row by row, so that systems can be compared in pairs."""

from collections.abc import Sequence

import numpy as np

from lightning_upsa.tasks.metrics.rouge import rouge
from lightning_upsa.text.bleu import ibleu, sentence_bleu
from lightning_upsa.text.tokens import is_unchanged


def score_rows(
    sources: Sequence[str], outputs: Sequence[str], references: Sequence[Sequence[str]]
) -> dict[str, np.ndarray]:
    """Return each metric's value for each row, on a scale of 100."""
    pairs = list(zip(sources, outputs, strict=True))
    bleu = np.array([sentence_bleu(output, targets) for output, targets in zip(outputs, references, strict=True)])
    self_bleu = np.array([sentence_bleu(output, [source]) for source, output in pairs])
    return {
        "bleu": bleu,
        "self_bleu": self_bleu,
        "ibleu": ibleu(bleu, self_bleu),
        "ibleu_08": ibleu(bleu, self_bleu, alpha=0.8),
        **rouge(outputs, references),
        "unchanged": np.array([100.0 * is_unchanged(source, output) for source, output in pairs]),
    }

"""GLEU (Napoles et al., 2016). Its authors average over random choices of reference; this averages the counts."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from lightning_upsa.tasks.metrics.pooled import Pooled
from lightning_upsa.tasks.metrics.sari import ngrams

SIGNATURE = "gleu:napoles-2016|case:mixed|tok:none|refs:mean-counts"


def gleu(sources: Sequence[str], outputs: Sequence[str], references: Sequence[Sequence[str]]) -> Pooled:
    """Return the GLEU of all outputs together, from 0 to 100."""
    rows = zip(sources, outputs, references, strict=True)
    counts = [np.mean([_counts(s.split(), o.split(), r.split()) for r in targets], 0) for s, o, targets in rows]
    return Pooled(np.array(counts), _score)


def _counts(source: list[str], output: list[str], reference: list[str]) -> list[int]:
    """Return both lengths, then for each order the output's matches less its uncorrected n-grams, and its total."""
    counts = [len(output), len(reference)]
    for n in range(1, 5):
        new, wanted = ngrams(output, n), ngrams(reference, n)
        wrong = Counter({gram: count for gram, count in ngrams(source, n).items() if gram not in wanted})
        counts += [max((new & wanted).total() - (new & wrong).total(), 0), new.total()]
    return counts


def _score(counts: np.ndarray) -> np.ndarray:
    lengths = np.maximum(counts, 1e-12)
    brevity = np.exp(np.minimum(1 - lengths[..., 1] / lengths[..., 0], 0))
    return 100 * brevity * (counts[..., 2::2] / lengths[..., 3::2]).prod(-1) ** 0.25

"""Corpus BLEU, and the signatures of both kinds of BLEU."""

from collections.abc import Sequence

import numpy as np
import sacrebleu

from lightning_upsa.tasks.metrics.pooled import Pooled

SIGNATURE = (
    f"bleu:mean-of-sentence-bleu4|case:lower|tok:upsa|smooth:floor-0.1|eff:yes|sacrebleu:{sacrebleu.__version__}"
)

CORPUS_SIGNATURE = "bleu:corpus-bleu4|case:lower|tok:13a|smooth:none"


def corpus_bleu(outputs: Sequence[str], references: Sequence[Sequence[str]]) -> Pooled:
    """Return the BLEU-4 of all outputs together, as CommonGen reports it."""

    def score(means: np.ndarray) -> np.ndarray:
        precisions = means[..., 2:6] / means[..., 6:].clip(min=1e-9)
        brevity = np.exp(np.minimum(1 - means[..., 1] / means[..., 0].clip(min=1e-9), 0))
        return 100 * brevity * precisions.prod(-1) ** 0.25

    metric = sacrebleu.BLEU(lowercase=True, effective_order=True)
    rows = map(metric.sentence_score, outputs, references)
    return Pooled(np.array([[row.sys_len, row.ref_len, *row.counts, *row.totals] for row in rows], float), score)

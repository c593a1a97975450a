"""Corpus BLEU, and the signatures of both kinds of BLEU."""

from collections.abc import Sequence

import numpy as np
import sacrebleu

from lightning_upsa.tasks.metrics.pooled import Pooled

SIGNATURE = (
    f"bleu:mean-of-sentence-bleu4|case:lower|tok:upsa|smooth:floor-0.1|eff:yes|sacrebleu:{sacrebleu.__version__}"
)

CORPUS_SIGNATURE = "bleu:corpus-bleu4|case:lower|tok:13a|smooth:none"


def corpus_bleu(outputs: Sequence[str], references: Sequence[Sequence[str]], order: int = 4) -> Pooled:
    """Return the lower-case BLEU of all outputs together, over n-grams of up to `order` words."""

    def score(means: np.ndarray) -> np.ndarray:
        precisions = means[..., 2 : 2 + order] / means[..., 2 + order :].clip(min=1e-9)
        brevity = np.exp(np.minimum(1 - means[..., 1] / means[..., 0].clip(min=1e-9), 0))
        return 100 * brevity * precisions.prod(-1) ** (1 / order)

    metric = sacrebleu.BLEU(lowercase=True, effective_order=True, max_ngram_order=order)
    rows = map(metric.sentence_score, outputs, references)
    return Pooled(np.array([[row.sys_len, row.ref_len, *row.counts, *row.totals] for row in rows], float), score)

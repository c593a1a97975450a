"""How fluent composed sentences are, to a model that no search uses by default."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from lightning_upsa.tasks.metrics.pooled import Pooled

MODEL = "HuggingFaceTB/SmolLM2-135M"


def perplexity(texts: Sequence[str]) -> Pooled:
    """Return the perplexity per subword of all texts together, counting the line break that ends each."""
    scorer = _scorer(MODEL)
    lines = [line[: scorer.limit] for line in scorer.pieces(texts)]
    readings = scorer.reader.read(lines, [None] * len(lines), keep=False)
    counts = np.array([[-reading.scores.sum().item(), len(reading.scores)] for reading in readings])
    return Pooled(counts, lambda means: np.exp(means[..., 0] / means[..., 1]))


@cache
def _scorer(name: str) -> Any:
    from lightning_upsa.models.causal import Reader
    from lightning_upsa.models.hub import load_pretrained
    from lightning_upsa.models.scoring.causal import CausalScorer

    return CausalScorer(Reader(*load_pretrained(name, "AutoModelForCausalLM", "the perplexity metric")))

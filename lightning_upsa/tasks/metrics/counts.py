"""Plain counts that several tasks report."""

from collections.abc import Sequence

import numpy as np

from lightning_upsa.tasks.metrics.pooled import Pooled
from lightning_upsa.text.english.readability import counts, reading_grade
from lightning_upsa.text.styles import Headline
from lightning_upsa.text.tokens import tokenize


def words(outputs: Sequence[str]) -> np.ndarray:
    """Return the number of words in each output."""
    return np.array([len(Headline().read(text).tokens) for text in outputs], float)


def untouched(sources: Sequence[str], outputs: Sequence[str]) -> np.ndarray:
    """Return 100 for each output that is its source but for spacing, and 0 for any other."""
    return np.array([100.0 * (a.split() == b.split()) for a, b in zip(sources, outputs, strict=True)])


def grade(outputs: Sequence[str]) -> Pooled:
    """Return the Flesch-Kincaid grade of all outputs together."""
    return Pooled(np.array([counts(tokenize(text).words) for text in outputs], float), lambda c: reading_grade(*c.T))

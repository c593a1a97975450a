"""A metric of a whole corpus, which is not the mean of its rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Pooled:
    """A corpus-level metric, kept as each row's counts and a function of their mean, so that it can be resampled."""

    counts: np.ndarray  # (rows, K)
    score: Callable[[np.ndarray], np.ndarray]  # from the rows' mean counts, (..., K) -> (...)


Scores = dict[str, np.ndarray | Pooled]
"""For each metric, a value for each row, or its counts."""

"""Bootstrap confidence intervals."""

from collections.abc import Hashable, Sequence

import numpy as np

RESAMPLES = 2000
SIGNATURE = f"ci:95%-percentile-bootstrap-by-source-{RESAMPLES}"


def mean_interval(
    values: np.ndarray, clusters: Sequence[Hashable] | None = None, seed: int = 0, resamples: int = RESAMPLES
) -> np.ndarray:
    """Return the 95% interval of a mean: values (rows,) give (low, high), and (rows, metrics) give (metrics, 2).

    Rows with the same label in `clusters` are not independent, so they are drawn together.
    """
    return bounds(resampled_means(values, clusters, seed, resamples))


def bounds(samples: np.ndarray) -> np.ndarray:
    """Return the ends of the samples' central 95%. (samples,) -> (2,), or (samples, metrics) -> (metrics, 2)"""
    return np.percentile(samples, [2.5, 97.5], axis=0).T


def resampled_means(
    values: np.ndarray, clusters: Sequence[Hashable] | None, seed: int, resamples: int = RESAMPLES
) -> np.ndarray:
    """Return the mean of each bootstrap resample, which draws whole clusters. (rows, ...) -> (resamples, ...)"""
    numbers: dict[Hashable, int] = {}
    labels = range(len(values)) if clusters is None else clusters
    cluster = np.array([numbers.setdefault(label, len(numbers)) for label in labels])
    count = len(numbers)
    sizes = np.bincount(cluster)
    sums = np.zeros((count, *values.shape[1:]))
    np.add.at(sums, cluster, values)

    rng = np.random.default_rng(seed)
    # One resample at a time, as a count of draws per cluster, so memory does not grow with `resamples`.
    draws = (np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(resamples))
    return np.array([drawn @ sums / (drawn @ sizes) for drawn in draws])

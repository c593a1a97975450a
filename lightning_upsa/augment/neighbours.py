"""Find each candidate's nearest originals. A large set is searched by clusters, so time grows about linearly."""

import warnings

import numpy as np

CLUSTER = 256  # originals, on average
PROBES = 8  # the clusters in which a candidate's neighbours are looked for
BATCH = 4096


def clusters(vectors: np.ndarray) -> list[np.ndarray]:
    """Return the rows in groups of about `CLUSTER` that lie near each other."""
    if len(vectors) <= 2 * CLUSTER:
        return [np.arange(len(vectors))]
    from sklearn.cluster import BisectingKMeans

    splitter = BisectingKMeans(
        len(vectors) // CLUSTER, max_iter=5, random_state=0, bisecting_strategy="largest_cluster"
    )
    with warnings.catch_warnings(action="ignore"):  # about duplicates
        groups = _group_indices(splitter.fit_predict(vectors))
    # Rows that are all alike cannot be clustered, and may be cut anywhere.
    return [part for rows in groups.values() for part in np.array_split(rows, -(-len(rows) // (4 * CLUSTER)))]


def closest(
    originals: np.ndarray, labels: np.ndarray, vectors: np.ndarray, own: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each vector's greatest similarity to an original with its `own` label, and to one with another.

    It is exact for up to `PROBES * CLUSTER` originals.
    """
    groups = clusters(originals) if len(originals) > PROBES * CLUSTER else [np.arange(len(originals))]
    probed = most_similar(vectors, means(originals, groups), PROBES)  # (vectors, probes)
    same, other = np.full((2, len(vectors)), -1, np.float32)
    for group, places in _group_indices(probed.ravel()).items():
        near, names = originals[groups[group]], labels[groups[group]]
        for start in range(0, len(places), BATCH):
            rows = places[start : start + BATCH] // probed.shape[1]
            similar, ours = vectors[rows] @ near.T, own[rows, None] == names
            same[rows] = np.maximum(same[rows], similar.max(1, where=ours, initial=-1))
            other[rows] = np.maximum(other[rows], similar.max(1, where=~ours, initial=-1))
    return same, other


def means(vectors: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    """Return each group's mean, at length 1."""
    sums = np.stack([vectors[rows].sum(0) for rows in groups])
    return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-12)


def most_similar(vectors: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
    """Return for each vector the indices of the `count` most similar rows of `among`, in no order."""
    count = min(count, len(among))
    batches = (vectors[start : start + BATCH] @ among.T for start in range(0, len(vectors), BATCH))
    return np.concatenate([np.argpartition(-similar, count - 1, 1)[:, :count] for similar in batches])


def _group_indices(keys: np.ndarray) -> dict[int, np.ndarray]:
    """Return the indices at which each key stands."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=True))

"""The corpus sentences nearest to a sentence, by the tf-idf cosine of their concepts, or content stems."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
from scipy import sparse

from lightning_upsa.text.english.wording import content_stems
from lightning_upsa.text.tokens import Words

BLOCK = 512  # queries in one sparse product

Near = list[tuple[int, float]]  # corpus rows and their cosines, nearest first


def concepts(words: Words) -> list[str]:
    """Return a sentence's distinct content stems, sorted."""
    return sorted(set(content_stems(words)))


class Index:
    """An inverted index of tf-idf vectors, for cosine search."""

    def __init__(self, corpus: pa.ListArray) -> None:
        """Index `corpus`, which lists each sentence's `concepts`."""
        encoded = corpus.flatten().dictionary_encode()
        self.columns = {name: column for column, name in enumerate(encoded.dictionary.to_pylist())}
        columns = encoded.indices.to_numpy()
        # One more column stands for every concept that the corpus lacks.
        counts = np.bincount(columns, minlength=len(self.columns) + 1)
        self.idf = np.log((len(corpus) + 1) / (counts + 0.5)).astype(np.float32)
        self.postings = self._vectors(columns, corpus.offsets.to_numpy()).T.tocsr()

    def nearest(self, query: Sequence[str], count: int) -> Near:
        """Return the `count` corpus rows that are nearest to the concepts in `query`, with their cosines."""
        columns = np.array([self.columns.get(name, len(self.columns)) for name in query], int)
        found = self._vectors(columns, np.array([0, len(query)])) @ self.postings
        return _top(found.indices, found.data, count)

    def partners(self, count: int, least: float) -> Iterator[Near]:
        """Yield each corpus sentence's `count` nearest with a cosine of at least `least`, itself among them.

        A sentence's lightest concepts are in very many others, and add at most their norm to a cosine.
        So its other concepts find all that can be near enough, and only those are compared in full.
        """
        vectors = self.postings.T.tocsr()
        for first in range(0, vectors.shape[0], BLOCK):
            whole = vectors[first : first + BLOCK]
            sizes, heavy = np.diff(whole.indptr), whole.copy()
            heavy.data[whole.data < 0.8 * least / np.sqrt(np.repeat(sizes, sizes))] = 0  # so the slack is under `least`
            heavy.eliminate_zeros()
            slack = np.sqrt((whole - heavy).power(2).sum(1))
            found = (heavy @ self.postings).tocoo()
            close = found.data + slack[found.row] >= least - 1e-4
            rows, others = found.row[close], found.col[close]
            cosines = whole[rows].multiply(vectors[others]).sum(1)
            for start, stop in pairwise(np.searchsorted(rows, np.arange(whole.shape[0] + 1))):
                yield [pair for pair in _top(others[start:stop], cosines[start:stop], count) if pair[1] >= least]

    def _vectors(self, columns: np.ndarray, ends: np.ndarray) -> sparse.csr_array:
        """Return unit tf-idf rows, given all their columns and the offsets at which rows start and end."""
        weights, rows = self.idf[columns], np.repeat(np.arange(len(ends) - 1), np.diff(ends))
        weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
        layout = columns.astype(np.int32), ends.astype(np.int32)
        return sparse.csr_array((weights, *layout), (len(ends) - 1, len(self.idf)))


def _top(rows: np.ndarray, cosines: np.ndarray, count: int) -> Near:
    """Return the `count` rows with the highest cosines. Ties go to the earlier row."""
    near = cosines >= (np.partition(cosines, -count)[-count] if len(rows) > count else 0)
    order = np.lexsort((rows[near], -cosines[near]))[:count]
    return list(zip(rows[near][order].tolist(), cosines[near][order].tolist(), strict=True))

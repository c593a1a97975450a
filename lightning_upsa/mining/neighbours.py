"""The corpus sentences nearest to a sentence, by the tf-idf cosine of their concepts."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
from scipy import sparse

from lightning_upsa.english.gist import gist
from lightning_upsa.text.tokens import Words

BLOCK = 64  # queries in one sparse product

Near = list[tuple[int, float]]  # corpus rows and their cosines, nearest first


def concepts(words: Words) -> list[str]:
    return sorted(set(gist(words).concepts))


class Index:
    def __init__(self, corpus: pa.ListArray) -> None:
        """`corpus` has each sentence's `concepts`."""
        encoded = corpus.flatten().dictionary_encode()
        self.columns = {name: column for column, name in enumerate(encoded.dictionary.to_pylist())}
        columns = encoded.indices.to_numpy()
        # One more column stands for every concept that the corpus lacks.
        counts = np.bincount(columns, minlength=len(self.columns) + 1)
        self.idf = np.log((len(corpus) + 1) / (counts + 0.5)).astype(np.float32)
        self.postings = self._vectors(columns, corpus.offsets.to_numpy()).T.tocsr()

    def nearest(self, queries: Sequence[Sequence[str]], count: int) -> Iterator[Near]:
        for first in range(0, len(queries), BLOCK):
            block = queries[first : first + BLOCK]
            columns = np.array([self.columns.get(name, len(self.columns)) for query in block for name in query], int)
            found = self._vectors(columns, np.cumsum([0, *map(len, block)])) @ self.postings
            for start, stop in zip(found.indptr, found.indptr[1:], strict=False):
                rows, cosines = found.indices[start:stop], found.data[start:stop]
                near = cosines >= (np.partition(cosines, -count)[-count] if len(rows) > count else 0)
                order = np.lexsort((rows[near], -cosines[near]))[:count]
                yield list(zip(rows[near][order].tolist(), cosines[near][order].tolist(), strict=True))

    def _vectors(self, columns: np.ndarray, ends: np.ndarray) -> sparse.csr_array:
        weights, rows = self.idf[columns], np.repeat(np.arange(len(ends) - 1), np.diff(ends))
        weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
        layout = columns.astype(np.int32), ends.astype(np.int32)
        return sparse.csr_array((weights, *layout), (len(ends) - 1, len(self.idf)))

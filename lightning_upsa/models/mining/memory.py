"""Look up a sentence's neighbours and phrase edits in a mined corpus."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Self

import pyarrow as pa

from lightning_upsa.models.mining.neighbours import Index, concepts
from lightning_upsa.models.mining.phrases import mine, phrases
from lightning_upsa.text.english.words import with_boundaries
from lightning_upsa.text.tokens import Words

VARIANTS = 12
PARTNERS, LEAST_COSINE = 4, 0.75  # each sentence is compared with this many of its nearest, above this cosine
LEAST_SENTENCES = 3  # an edit is kept if this many sentences show it
_WORDS = pa.list_(pa.string())
SENTENCES = pa.schema({"words": _WORDS, "concepts": _WORDS})
EDITS = pa.schema({"old": _WORDS, "new": _WORDS, "share": pa.float32()})


class Memory:
    """A corpus's sentences and mined edits. `neighbours` and `variants` are cached look-ups."""

    def __init__(self, sentences: pa.Table, edits: pa.Table) -> None:
        self.sentences, self.edits = sentences, edits
        self._words = sentences["words"].combine_chunks()
        self._index = Index(sentences["concepts"].combine_chunks())
        self._edits: dict[Words, list[tuple[Words, float]]] = defaultdict(list)
        for edit in edits.to_pylist():
            self._edits[tuple(edit["old"])].append((tuple(edit["new"]), edit["share"]))
        self.neighbours, self.variants = lru_cache(1 << 12)(self._neighbours), lru_cache(1 << 12)(self._variants)

    @classmethod
    def fit(cls, corpus: Sequence[Words]) -> Self:
        """Return a corpus's sentences, indexed, with the edits between near ones."""
        features = [concepts(words) for words in corpus]
        nearest = Index(pa.array(features, _WORDS)).partners(PARTNERS + 1, LEAST_COSINE)
        partners = [[other for other, _ in near if other != row][:PARTNERS] for row, near in enumerate(nearest)]
        edits = mine(corpus, {row: others for row, others in enumerate(partners) if others}, LEAST_SENTENCES)
        return cls(
            pa.table([corpus, features], schema=SENTENCES),
            pa.Table.from_pylist([dict(zip(EDITS.names, edit, strict=True)) for edit in edits], EDITS),
        )

    def peers(self, words: Words, count: int) -> dict[Words, float]:
        """Return weighted pseudo-references for a sentence: itself, its neighbours and its variants.

        The weights were tuned on Quora's validation pairs.
        """
        found = {other: cosine**1.5 for other, cosine in self.neighbours(words, count).items()}
        found = {other: weight for other, weight in found.items() if len(other) <= 2 * len(words) + 4}
        for other, share in islice(self.variants(words).items(), VARIANTS):
            found[other] = found.get(other, 0) + 17 * share**1.7
        return {words: 0.07 * len(words)} | found  # the longer a sentence, the more of it is repeated

    def _neighbours(self, words: Words, count: int) -> dict[Words, float]:
        """Return the nearest other sentences, nearest first, with their cosines."""
        near = self._index.nearest(concepts(words), count + 1)
        found = ((tuple(self._words[row].as_py()), cosine) for row, cosine in near)
        return dict([pair for pair in found if pair[0] != words][:count])

    def _variants(self, words: Words) -> dict[Words, float]:
        """Return the sentences that are one mined edit away, likeliest first, with the edit's share."""
        found: dict[Words, float] = {}
        for variant, share in sorted(self._apply_edits(with_boundaries(words)), key=lambda pair: -pair[1]):
            found.setdefault(variant, share)
        return found

    def _apply_edits(self, text: Words) -> Iterator[tuple[Words, float]]:
        for start, old in phrases(text):
            for new, share in self._edits.get(old, ()):
                if variant := (*text[:start], *new, *text[start + len(old) :])[1:-1]:
                    yield variant, share

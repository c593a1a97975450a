"""Edits that work on words, as a proposer of whole sentences: a corpus's mined ones, and a user's own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from lightning_upsa.search.phrases import Offer
from lightning_upsa.search.proposers.pool import Hypothesis, Offers, Pool
from lightning_upsa.text.alignment import origins
from lightning_upsa.text.surface import restore
from lightning_upsa.text.tokens import tokenize
from lightning_upsa.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Rewrites:
    """A `Proposer` that applies one edit to the input and to the best candidate so far."""

    name: str
    offer: Offer
    most: int  # the most rewrites of each of the two
    vocabulary: Vocabulary

    def __call__(self, pools: Sequence[Pool]) -> Iterator[Offers]:
        yield [(pool, Hypothesis(text, self.name)) for pool in pools for text in self._texts(pool)]

    def _texts(self, pool: Pool) -> Iterator[str]:
        source = tokenize(pool.source)
        for old in (source, *(tokenize(one.text) for one in pool.allowed[:1])):
            for new in islice(filter(None, map(tuple, self.offer(old.words, source))), self.most):
                yield restore(old, new, origins(old.words, new), self.vocabulary)

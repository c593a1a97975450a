"""A writer, as a proposer. It writes more only for the sentences that still need it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from lightning_upsa.proposers.pool import Hypothesis, Offers, Pool
from lightning_upsa.text.batches import by_length
from lightning_upsa.text.surface import typed_like
from lightning_upsa.writers.protocol import Request, Writer

ROUND = 2  # the drafts of each round after the first


@dataclass(frozen=True)
class Writing:
    writer: Writer
    request: Callable[[str], Request]
    lacking: Callable[[Pool], int]  # how many more good results a pool should have
    drafts: int
    seed: int
    temperature: float

    def __call__(self, pools: Sequence[Pool]) -> Iterator[Offers]:
        # What a sitting holds grows with its drafts, and a piece is some four characters.
        sizes = [(len(pool.source) // 4 + 6) * (self.drafts + 3) // 6 for pool in pools]
        for batch in by_length(sizes, tokens=self.writer.pieces):
            yield from self._sit([pools[row] for row in batch])

    def _sit(self, pools: list[Pool]) -> Iterator[Offers]:
        sitting = self.writer.open([self.request(pool.source) for pool in pools], self.seed, self.temperature)
        counts, left = [1] * len(pools), [self.drafts - 1] * len(pools)
        while any(counts):
            yield [
                (pool, Hypothesis(typed_like(pool.source, draft.text), "writer", origin={"doubt": draft.doubt}))
                for pool, drafts in zip(pools, sitting.more(counts), strict=True)
                for draft in drafts
            ]
            counts = [min(ROUND * self.lacking(pool), most) for pool, most in zip(pools, left, strict=True)]
            left = [most - count for most, count in zip(left, counts, strict=True)]

"""A writer, as a proposer. It writes more only for the sentences that still need it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from lightning_upsa.proposers.pool import Hypothesis, Offers, Pool
from lightning_upsa.text.batches import by_length
from lightning_upsa.text.surface import typed_like
from lightning_upsa.writers.brief import Brief
from lightning_upsa.writers.protocol import Draft, Request, Sitting, Surprise, Writer

ROUND = 2  # the drafts of each round after the first


@dataclass
class Desk:
    """A writer's sitting stays open while a group of pools is filled, since the critic consults it too."""

    writer: Writer
    brief: Brief
    request: Callable[[str], Request]
    drafts: int
    seed: int
    temperature: float
    tidy: Callable[[str, str], str] = typed_like  # a draft, given its source
    _rows: dict[str, int] = field(init=False)
    _sitting: Sitting = field(init=False)

    def groups(self, pools: Sequence[Pool]) -> Iterator[Sequence[Pool]]:
        # What a sitting holds grows with its drafts, and a piece is some four characters.
        sizes = [(len(pool.source) // 4 + 6) * (self.drafts + 5) // 10 for pool in pools]
        for batch in by_length(sizes, tokens=self.writer.pieces):
            self._rows = {pools[index].source: row for row, index in enumerate(batch)}
            self._sitting = self.writer.open(self.brief, [*map(self.request, self._rows)], self.seed, self.temperature)
            yield [pools[index] for index in batch]

    def propose(self, pools: Sequence[Pool], lacking: Callable[[Pool], int]) -> Iterator[Offers]:
        """`lacking` tells how many more good results a pool should have."""
        counts, left = [1] * len(pools), [self.drafts - 1] * len(pools)
        while any(counts):
            yield [
                (pool, Hypothesis(self.tidy(pool.source, draft.text), "writer", origin=_origin(draft)))
                for pool, drafts in zip(pools, self._sitting.more(counts), strict=True)
                for draft in drafts
            ]
            counts = [min(ROUND * lacking(pool), most) for pool, most in zip(pools, left, strict=True)]
            left = [most - count for most, count in zip(left, counts, strict=True)]

    def surprises(self, pairs: Sequence[tuple[str, str]]) -> list[list[Surprise]]:
        return self._sitting.surprises([(self._rows[source], text) for source, text in pairs])


def _origin(draft: Draft) -> dict[str, float]:
    return {"doubt": draft.doubt, "strain": math.log1p(draft.strain)}

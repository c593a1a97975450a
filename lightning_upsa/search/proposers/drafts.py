"""The writer, as a proposer. It writes more only for the sentences that still need it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from lightning_upsa.search.proposers.pool import Hypothesis, Offers, Pool

ROUND = 2  # the drafts that each lacking result gets, in every round after the first

Job = tuple[Pool, int]
"""A sentence, and the number of an attempt at it."""


@dataclass(frozen=True)
class Drafts:
    """A `Proposer` that asks for one draft of each sentence, and then for more while it lacks results."""

    write: Callable[[Sequence[Job]], Sequence[str | None]]
    lacking: Callable[[Pool], int]  # how many more good results a pool should have
    most: int  # the most drafts of one sentence

    def __call__(self, pools: Sequence[Pool]) -> Iterator[Offers]:
        attempts = [range(min(1, self.most))] * len(pools)
        while jobs := [(pool, attempt) for pool, due in zip(pools, attempts, strict=True) for attempt in due]:
            drafts = zip(jobs, self.write(jobs), strict=True)
            yield [(pool, Hypothesis(text, "writer")) for (pool, _), text in drafts if text]
            attempts = [
                range(last.stop, min(last.stop + ROUND * self.lacking(pool), self.most))
                for pool, last in zip(pools, attempts, strict=True)
            ]

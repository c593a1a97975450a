"""A search over words, as a proposer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch

from lightning_upsa.config import Config
from lightning_upsa.search.chains import Chains, Search
from lightning_upsa.search.proposers.pool import Hypothesis, Offers, Pool
from lightning_upsa.search.pruning import Pruning
from lightning_upsa.search.selection import rank_visits
from lightning_upsa.search.trajectory import Trajectory, Visit, record
from lightning_upsa.states.noise import Noise
from lightning_upsa.states.sources import Sources
from lightning_upsa.states.states import States
from lightning_upsa.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class WordSearch:
    """A `Proposer` that runs the chains of a `Search`, and offers the states that they visit."""

    search: Search
    vocabulary: Callable[[], Vocabulary]  # lazy, since a search with no edits does not need it
    config: Config
    device: torch.device

    @property
    def pruning(self) -> Pruning | None:
        """Return fast mode's pruning, or None if every candidate is to be scored in full."""
        settings = self.config.search
        fast = settings.mode in ("fast", "static") or (settings.mode == "auto" and self.device.type == "cpu")
        # The estimates are of the recipe's own objective, which has no say in acceptance at k = 1.
        return Pruning(settings.rescore, None if self.config.guide.k == 1 else settings.margin) if fast else None

    def __call__(self, pools: Sequence[Pool]) -> Iterator[Offers]:
        if not self.search.edits:
            for pool in pools:
                pool.input = Hypothesis(pool.source, "input", 0.0)
            return
        found, count = self._trajectories([pool.source for pool in pools]), self.config.search.chains
        for index, pool in enumerate(pools):
            pool.trajectories = found[index * count : (index + 1) * count]
            pool.input = _hypothesis(pool.trajectories[0].visits[0])
        yield [
            (pool, _hypothesis(visit)) for pool in pools for visit in rank_visits(pool.trajectories, self.config.search)
        ]

    def _trajectories(self, texts: list[str]) -> list[Trajectory]:
        """Run the search, and return its trajectories, with each text's chains next to each other."""
        style, count = self.search.style, self.config.search.chains
        sentences = [sentence for sentence in map(style.read, texts) for _ in range(count)]
        states = States.initial(Sources.encode(sentences, self.vocabulary(), self.device, style))
        self.search.objective.to(self.device).eval()
        return record(
            Chains(states, self.search, Noise.seeded(self.config.seed, texts, count, self.device), self.pruning)
        )


def _hypothesis(visit: Visit) -> Hypothesis:
    return Hypothesis(visit.text, "edits", visit.score, visit.terms)

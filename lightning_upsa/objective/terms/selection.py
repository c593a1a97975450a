"""Terms that ask which of the input's words a candidate keeps, and where they stood."""

from collections.abc import Callable, Iterable, Sequence

import torch
from torch import Tensor
from torch.nn.functional import pad

from lightning_upsa.objective.term import Term
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.sources import Sources
from lightning_upsa.text.alignment import NEW
from lightning_upsa.text.tokens import Sentence


class KeptWeight(Term):
    """Scores the sum of the weights of the input's words that are kept. `weigh` gives each word's weight."""

    def __init__(self, weigh: Callable[[Sentence], Sequence[float]]) -> None:
        super().__init__()
        self.weigh = weigh

    def prepare(self, sources: Sources) -> None:
        width = sources.tokens.shape[1]
        rows = [[0.0, *self.weigh(s), *[0.0] * (width - len(s.words))] for s in sources.sentences]
        self.weights = torch.tensor(rows, device=sources.tokens.device)

    def forward(self, candidates: Candidates) -> Tensor:
        places = candidates.origin - NEW
        return self.weights[candidates.rows].gather(1, places.flatten(1)).view_as(places).sum(2)


class Required(KeptWeight):
    """Forbids dropping a word of weight 1. A candidate that is too short for them all must hold as many as fit."""

    def forward(self, candidates: Candidates) -> Tensor:
        wanted = self.weights.sum(1)[candidates.rows, None].minimum(candidates.lengths)
        return (super().forward(candidates) >= wanted).float().log()


class Cuts(Term):
    """Scores minus the number of places where words of the input were left out between two that stay."""

    def forward(self, candidates: Candidates) -> Tensor:
        return -(candidates.origin.diff(dim=2) > 1).sum(2).float()


class Entities(Term):
    """Scores ln(0.01 + how many of the input's named entities are left)."""

    def __init__(self, find: Callable[[Sentence], Iterable[int]]) -> None:
        """Take `find`, which returns one token position for each entity of a sentence."""
        super().__init__()
        self.find = find

    def prepare(self, sources: Sources) -> None:
        self.words = sources.tensor(
            [sources.ids(row, [s.words[at] for at in self.find(s)]) for row, s in enumerate(sources.sentences)], NEW
        )

    def forward(self, candidates: Candidates) -> Tensor:
        left = (candidates.tokens[..., None] == self.words[candidates.rows, None, None]).any(2)
        return (left.sum(2) + 0.01).log()


class Locked(Term):
    """Forbids dropping a word of the input, or putting a word between two that at most one space separates."""

    def prepare(self, sources: Sources) -> None:
        self.lengths = sources.lengths
        self.joined = sources.tensor(
            [
                [b.start - a.stop < 2 for a, b in zip(s.tokens, s.tokens[1:], strict=False)] + [0]
                for s in sources.sentences
            ]
        )

    def forward(self, candidates: Candidates) -> Tensor:
        origin, rows = candidates.origin, candidates.rows
        joined = self.joined[rows].gather(1, origin.clamp(min=0).flatten(1)).view_as(origin).bool() & (origin != NEW)
        parted = (joined & (pad(origin, (0, 1), value=NEW)[..., 1:] != origin + 1)).any(2)
        return torch.where(((origin != NEW).sum(2) == self.lengths[rows, None]) & ~parted, 0, -torch.inf)

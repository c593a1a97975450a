"""Terms that score a candidate's length."""

import torch
from torch import Tensor

from lightning_upsa.objective.term import Term
from lightning_upsa.states.candidates import Candidates


class Brevity(Term):
    """Scores minus ln length. It forbids fewer tokens than `least`, or than `share` of the input's."""

    def __init__(self, least: int, share: float) -> None:
        super().__init__()
        self.least, self.share = least, share

    def forward(self, candidates: Candidates) -> Tensor:
        source = candidates.states.sources.lengths[candidates.rows, None]
        short = candidates.lengths < (source * self.share).clamp(min=self.least).minimum(source)
        return (-candidates.lengths.log()).masked_fill(short, -torch.inf)


class Growth(Term):
    """Scores the number of words added to the input, up to `enough`.

    Probability alone would keep a sentence as short as can be.
    """

    def __init__(self, enough: int) -> None:
        super().__init__()
        self.enough = enough

    def forward(self, candidates: Candidates) -> Tensor:
        added = candidates.lengths - candidates.states.sources.lengths[candidates.rows, None]
        return added.clamp(max=self.enough).float()

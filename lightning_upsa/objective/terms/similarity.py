"""Sentence similarity: the cosine between the candidate and the input."""

import torch
from torch import Tensor

from lightning_upsa.models.scoring.protocols import Comparer
from lightning_upsa.objective.term import Term
from lightning_upsa.objective.terms.keywords import FLOOR
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.sources import Sources


class SentenceSimilarity(Term):
    """Scores the log of the cosine, which is taken to be at least FLOOR."""

    def __init__(self, comparer: Comparer) -> None:
        super().__init__()
        self.comparer, self.cheap = comparer, comparer.cheap

    def prepare(self, sources: Sources) -> None:
        self.comparer.prepare(sources)

    def forward(self, candidates: Candidates) -> Tensor:
        return self.comparer.cosine(candidates).clamp(min=FLOOR).log()


class Closeness(SentenceSimilarity):
    """Scores ln((1 + cosine) / 2)."""

    def forward(self, candidates: Candidates) -> Tensor:
        return ((1 + self.comparer.cosine(candidates)) / 2).clamp(min=FLOOR).log()


class MinSimilarity(SentenceSimilarity):
    """Forbids a cosine below `least`."""

    def __init__(self, comparer: Comparer, least: float) -> None:
        super().__init__(comparer)
        self.least = least

    def estimate(self, candidates: Candidates) -> Tensor:
        return torch.zeros_like(candidates.valid, dtype=torch.float)

    def forward(self, candidates: Candidates) -> Tensor:
        return ((self.comparer.cosine(candidates) >= self.least) | candidates.unchanged).float().log()

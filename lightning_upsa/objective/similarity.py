"""Sentence similarity: the cosine between the candidate and the input."""

from torch import Tensor

from lightning_upsa.models.protocols import Comparer
from lightning_upsa.objective.keywords import FLOOR
from lightning_upsa.objective.term import Term
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.sources import Sources


class SentenceSimilarity(Term):
    def __init__(self, comparer: Comparer) -> None:
        super().__init__()
        self.comparer, self.cheap = comparer, comparer.cheap

    def prepare(self, sources: Sources) -> None:
        self.comparer.prepare(sources)

    def forward(self, candidates: Candidates) -> Tensor:
        return self.comparer.cosine(candidates).clamp(min=FLOOR).log()

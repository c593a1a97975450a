"""Fluency: the language model's probability of the sentence."""

from torch import Tensor

from lightning_upsa.models.protocols import Scorer
from lightning_upsa.objective.term import Term
from lightning_upsa.states.candidates import Candidates


class Fluency(Term):
    cheap = False

    def __init__(self, scorer: Scorer) -> None:
        super().__init__()
        self.scorer = scorer

    def forward(self, candidates: Candidates) -> Tensor:
        return self.scorer.log_prob(candidates)

    def estimate(self, candidates: Candidates) -> Tensor | None:
        if candidates.gain is None:
            return self.scorer.guess(candidates)
        return self.scorer.current(candidates.states)[candidates.rows, None] + candidates.gain

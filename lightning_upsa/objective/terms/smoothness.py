"""Smoothness: fluency relative to the input's, with a limit on what one edit may lose."""

import torch
from torch import Tensor
from torch.nn.functional import leaky_relu

from lightning_upsa.models.scoring.protocols import Scorer
from lightning_upsa.objective.term import Term
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.sources import Sources
from lightning_upsa.states.states import States


class Smoothness(Term):
    """A gain counts in full and a loss by `loss_share`: most sound rewrites are less likely than their input."""

    cheap = False

    def __init__(self, scorer: Scorer, loss_share: float, slack: float) -> None:
        """`slack` is the log probability that an edit may lose."""
        super().__init__()
        self.scorer, self.loss_share, self.slack = scorer, loss_share, slack

    def prepare(self, sources: Sources) -> None:
        self.inputs = self.scorer.current(States.initial(sources))

    def forward(self, candidates: Candidates) -> Tensor:
        return self._judged(candidates, self.scorer.log_prob(candidates))

    def estimate(self, candidates: Candidates) -> Tensor | None:
        guesses = self.scorer.guess(candidates)
        return None if guesses is None else self._judged(candidates, guesses)

    def _judged(self, candidates: Candidates, scores: Tensor) -> Tensor:
        rows = candidates.rows
        lost = self.scorer.current(candidates.states)[rows, None] - scores
        gain = scores - self.inputs[rows, None]
        return leaky_relu(gain, self.loss_share).masked_fill(lost > self.slack, -torch.inf)

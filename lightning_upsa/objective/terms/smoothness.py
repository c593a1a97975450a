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
    """Scores the gain in log probability over the input.

    A gain counts in full and a loss only by `loss_share`, since most sound rewrites are less likely than their input.
    """

    cheap = False

    def __init__(self, scorer: Scorer, loss_share: float, slack: float) -> None:
        """Take as `slack` the most log probability that one edit may lose. An edit that loses more is forbidden."""
        super().__init__()
        self.scorer, self.loss_share, self.slack = scorer, loss_share, slack

    def prepare(self, sources: Sources) -> None:
        self.inputs = self.scorer.current(States.initial(sources))

    def forward(self, candidates: Candidates) -> Tensor:
        return self._score(candidates, self.scorer.log_prob(candidates))

    def estimate(self, candidates: Candidates) -> Tensor | None:
        guesses = self.scorer.guess(candidates)
        return None if guesses is None else self._score(candidates, guesses)

    def _score(self, candidates: Candidates, scores: Tensor) -> Tensor:
        rows = candidates.rows
        lost = self.scorer.current(candidates.states)[rows, None] - scores
        gain = scores - self.inputs[rows, None]
        return leaky_relu(gain, self.loss_share).masked_fill(lost > self.slack, -torch.inf)

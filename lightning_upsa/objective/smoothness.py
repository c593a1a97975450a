"""Smoothness: fluency relative to the input's, with a limit on what one edit may lose."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import leaky_relu

from lightning_upsa.objective.term import Term
from lightning_upsa.scorers.protocols import Scorer
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.sources import Sources
from lightning_upsa.states.states import States
from lightning_upsa.text.tokens import Words


class Smoothness(Term):
    """A gain counts in full and a loss by `loss_share`: most sound rewrites are less likely than their input."""

    cheap = False

    def __init__(self, scorer: Scorer, loss_share: float, slack: Callable[[Words, Words, Words], float]) -> None:
        """`slack` gives the log probability that an edit may lose, from its old words, its new ones and the input's."""
        super().__init__()
        self.scorer, self.loss_share, self.slack = scorer, loss_share, slack

    def prepare(self, sources: Sources) -> None:
        self.sentences = sources.sentences
        self.inputs = self.scorer.current(States.initial(sources))

    def forward(self, candidates: Candidates) -> Tensor:
        return self._judged(candidates, self.scorer.log_prob(candidates))

    def estimate(self, candidates: Candidates) -> Tensor | None:
        guesses = self.scorer.guess(candidates)
        return None if guesses is None else self._judged(candidates, guesses)

    def _judged(self, candidates: Candidates, scores: Tensor) -> Tensor:
        rows = candidates.rows
        slack = [
            [self.slack(old, new, self.sentences[row].words) for new in news] for row, old, news in candidates.spelled
        ]
        lost = self.scorer.current(candidates.states)[rows, None] - scores
        gain = scores - self.inputs[rows, None]
        return leaky_relu(gain, self.loss_share).masked_fill(lost > scores.new_tensor(slack), -torch.inf)

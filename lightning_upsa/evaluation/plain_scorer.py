"""The speed bench's baseline: the same language model, with no caching."""

from functools import cached_property

import torch
from torch import Tensor

from lightning_upsa.models.kernels.lstm_steps import SteppedLm
from lightning_upsa.models.lm import reverse
from lightning_upsa.models.loading.models import Models
from lightning_upsa.models.scoring.lstm import LstmScorer
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.states import States


class PlainScorer(LstmScorer):
    """Scores all the candidates in one forward pass, from their first word, with no cache."""

    def current(self, states: States) -> Tensor:
        # Only estimates ask for this, and exact mode ignores them: the baseline must not be charged for it.
        return self.unigram.new_zeros(len(states.tokens))

    def log_prob(self, candidates: Candidates) -> Tensor:
        return self.lm.forwards(self._mask_unknown(candidates.tokens.flatten(0, 1))).sum(1).view(candidates.valid.shape)

    def guess(self, candidates: Candidates) -> None:
        """Return None, since it keeps no scores to guess from."""

    def _sides(self, states: States, rows: Tensor, start: Tensor, stop: Tensor) -> tuple[Tensor, Tensor]:
        tokens, r = self._mask_unknown(states.tokens[rows]), torch.arange(len(rows), device=rows.device)
        return self.lm.forwards.read(tokens)[r, start], self.lm.backwards.read(reverse(tokens))[
            r, states.lengths[rows] - stop
        ]


class PlainModels(Models):
    """A run's models, with a `PlainScorer` in the place of the cached one."""

    @cached_property
    def lstm(self) -> LstmScorer:
        model = SteppedLm(self.language_model(), self.vocabulary).to(self.device)  # with torch's own kernels
        return PlainScorer(model, self.config.edits.common_words)

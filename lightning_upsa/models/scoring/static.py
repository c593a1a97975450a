"""The language model for `search.mode=static`. It keeps no prefixes, so no shape depends on where an edit falls."""

from torch import Tensor

from lightning_upsa.models.lm import reverse, with_end
from lightning_upsa.models.scoring.lstm import LstmScorer
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.states import States
from lightning_upsa.text.vocabulary import PAD


class StaticScorer(LstmScorer):
    """An `LstmScorer` that reads every sentence from its start."""

    def log_prob(self, candidates: Candidates) -> Tensor:
        tokens, shape = candidates.tokens.flatten(0, 1), candidates.valid.shape
        lengths = candidates.states.sources.lengths[candidates.rows, None].expand(shape).flatten()
        return (self._read(self._mask_unknown(tokens))[1].sum(1) - self._surcharge(tokens, lengths)).view(shape)

    def _sides(self, states: States, rows: Tensor, start: Tensor, stop: Tensor) -> tuple[Tensor, Tensor]:
        self._follow(states)
        return self.left[rows, start], self.right[rows, states.lengths[rows] - stop]

    def _follow(self, states: States) -> None:
        if states is not self.seen:
            self.seen, tokens = states, self._mask_unknown(states.tokens)
            (self.left, self.scores), self.right = self._read(tokens), self.lm.backwards.read(reverse(tokens))

    def _read(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Return the output before each word and the end, and their log probabilities. -> (N, L + 1, H), (N, L + 1)"""
        hidden, targets = self.lm.forwards.read(tokens), with_end(tokens)
        scores = self.lm.forwards.softmax.forward_static(hidden.flatten(0, 1), targets.flatten())
        return hidden, scores.view_as(targets).masked_fill(targets == PAD, 0)

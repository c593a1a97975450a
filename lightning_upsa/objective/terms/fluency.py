"""Fluency: the language model's probability of the sentence."""

import torch
from torch import Tensor

from lightning_upsa.models.scoring.protocols import Scorer
from lightning_upsa.objective.term import Term
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.text.vocabulary import PAD, UNKNOWN, Vocabulary


class Fluency(Term):
    """Scores the language model's log probability of each candidate."""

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


class BothWays(Fluency):
    """Scores the mean of the forward and the backward log probability."""

    def forward(self, candidates: Candidates) -> Tensor:
        return (self.scorer.log_prob(candidates) + self.scorer.log_prob_backwards(candidates)) / 2


class Slor(Fluency):
    """Scores SLOR: the mean log ratio of a word's probability in context to its unigram probability.

    So a word is not penalised for being rare.
    """

    unigram: Tensor

    def __init__(self, scorer: Scorer, vocabulary: Vocabulary) -> None:
        super().__init__(scorer)
        self.register_buffer("unigram", (torch.tensor(vocabulary.counts) + 1.0).log().log_softmax(0))
        self.unigram[PAD] = 0
        self.unigram[UNKNOWN] += scorer.unknown

    def forward(self, candidates: Candidates) -> Tensor:
        return self._log_odds_per_word(candidates, super().forward(candidates))

    def estimate(self, candidates: Candidates) -> Tensor | None:
        guesses = super().estimate(candidates)
        return None if guesses is None else self._log_odds_per_word(candidates, guesses)

    def _log_odds_per_word(self, candidates: Candidates, scores: Tensor) -> Tensor:
        tokens = candidates.tokens.masked_fill(candidates.tokens >= len(self.unigram), UNKNOWN)
        return (scores - self.unigram[tokens].sum(2)) / candidates.lengths.clamp(min=1)

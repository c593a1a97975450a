"""Lexical diversity: 1.01 - BLEU against the input. The 0.01 gives the input itself a score."""

from torch import Tensor

from lightning_upsa.objective.ngrams import Ngrams, bleus
from lightning_upsa.objective.term import Term
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.sources import Sources


class Diversity(Term):
    """Scores ln(1.01 - BLEU against the input)."""

    def prepare(self, sources: Sources) -> None:
        self.ngrams = Ngrams(sources.tokens[:, None])

    def bleu(self, candidates: Candidates, smooth: bool = False) -> Tensor:
        """Return each candidate's BLEU against its input, from 0 to 1. (R, C)"""
        return bleus(self.ngrams, candidates, smooth)[..., 0]

    def forward(self, candidates: Candidates) -> Tensor:
        return (1.01 - self.bleu(candidates)).log()


class Novelty(Diversity):
    """Scores 1 - smoothed BLEU. It is no logarithm, so a further change counts as much as the first."""

    def forward(self, candidates: Candidates) -> Tensor:
        return 1 - self.bleu(candidates, smooth=True)

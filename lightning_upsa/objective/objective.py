"""The objective: a weighted sum of log terms, and the two scores that a search takes from it."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from lightning_upsa.objective.term import Term
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.sources import Sources


class Objective(nn.Module):
    """A weighted sum of terms. In its methods, `scores` holds each term's own log score: (R, C, terms)."""

    weights: Tensor

    def __init__(self, terms: Mapping[str, tuple[Term, float]], per_word: bool) -> None:
        super().__init__()
        used = {name: pair for name, pair in terms.items() if pair[1] != 0}
        self.names = list(used)
        self.terms = [term for term, _ in used.values()]
        self.registered = nn.ModuleList(self.terms)
        self.register_buffer("weights", torch.tensor([float(weight) for _, weight in used.values()]))
        self.per_word = per_word

    def prepare(self, sources: Sources) -> None:
        """Prepare every term for a batch."""
        for term in self.terms:
            term.prepare(sources)

    def forward(self, candidates: Candidates) -> Tensor:
        """Return each term's log score, unweighted. (R, C, terms)"""
        return torch.stack([term(candidates) for term in self.terms], 2)

    def estimate(self, candidates: Candidates) -> tuple[Tensor, bool]:
        """Return scores with guesses for the costly terms, and whether they all had a guess. A missing one is 0."""
        guesses = [term(candidates) if term.cheap else term.estimate(candidates) for term in self.terms]
        zeros = self.weights.new_zeros(candidates.valid.shape)
        return torch.stack([zeros if g is None else g for g in guesses], 2), all(g is not None for g in guesses)

    def refine(self, candidates: Candidates, scores: Tensor) -> Tensor:
        """Return the scores with the costly terms' true values in place of the guesses."""
        return torch.stack([scores[..., i] if term.cheap else term(candidates) for i, term in enumerate(self.terms)], 2)

    def total(self, scores: Tensor) -> Tensor:
        """Return ln f, the weighted sum of the scores. (R, C)"""
        return (scores * self.weights).sum(2)

    def scale(self, candidates: Candidates) -> Tensor:
        """Return what ln f is divided by to give ln F: the length plus 1 if `per_word`, and otherwise 1. (R, C)"""
        return candidates.lengths + 1 if self.per_word else torch.ones_like(candidates.lengths)

    def fitness(self, candidates: Candidates, scores: Tensor) -> Tensor:
        """Return ln F, the total divided by the scale. (R, C)"""
        return self.total(scores) / self.scale(candidates)

    def choice(self, candidates: Candidates, scores: Tensor) -> Tensor:
        """Return the log weight with which a candidate is drawn from its step's list. (R, C)"""
        return self.total(scores)

    def acceptance(self, candidates: Candidates, scores: Tensor) -> Tensor:
        """Return the score that the acceptance rule compares. (R, C)"""
        return self.fitness(candidates, scores)

    def ceiling(self, candidates: Candidates, scores: Tensor) -> Tensor:
        """Return a quick upper bound on `acceptance`. (R, C)"""
        return torch.full_like(scores[..., 0], torch.inf)

"""Learned guides, and the objective that mixes one in (the thesis's equations 3.16 and 3.19)."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from lightning_upsa.config.search import GuideConfig
from lightning_upsa.models.regressor import Regressor
from lightning_upsa.models.seq2seq import WordTransformer
from lightning_upsa.objective.objective import Objective
from lightning_upsa.objective.term import Term
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.sources import Sources
from lightning_upsa.text.tokens import Words
from lightning_upsa.text.vocabulary import PAD

CHUNK = 512  # candidates in one pass of a guide, which bounds its memory when it scores a whole shortlist


def _by_chunk(candidates: Candidates, score: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """Return every candidate's score, (R, C), a chunk at a time. `score` takes rows, (N,), and tokens, (N, L)."""
    rows, tokens = candidates.rows.repeat_interleave(candidates.valid.shape[1]), candidates.tokens.flatten(0, 1)
    return torch.cat([*map(score, rows.split(CHUNK), tokens.split(CHUNK))]).view(candidates.valid.shape)


class RegressorGuide(Term):
    """Scores ln g, where g is the regressor's prediction of F."""

    def __init__(self, model: Regressor, config: GuideConfig) -> None:
        super().__init__()
        self.model = model

    def prepare(self, sources: Sources) -> None:
        self.sources = sources
        self.known: dict[tuple[Words, Words], float] = {}  # a chain that stays put meets the same candidates again

    def forward(self, candidates: Candidates) -> Tensor:
        return _by_chunk(candidates, self._score)

    def _score(self, rows: Tensor, tokens: Tensor) -> Tensor:
        sources, lines = self.sources, zip(rows.tolist(), tokens.tolist(), strict=True)
        pairs = [(sources.sentences[row].words, sources.words(row, state)) for row, state in lines]
        if new := [pair for pair in pairs if pair not in self.known]:
            inputs = self.model.encode(*zip(*new, strict=True))
            scores = self.model({name: tensor.to(tokens.device) for name, tensor in inputs.items()})
            self.known.update(zip(new, scores.tolist(), strict=True))
        return torch.tensor([self.known[pair] for pair in pairs], device=tokens.device)


class Seq2SeqGuide(Term):
    """Scores ln g. In a sum, g is `scale` times the sentence's probability; in a product, the mean for a token."""

    def __init__(self, model: WordTransformer, config: GuideConfig) -> None:
        super().__init__()
        self.model, self.config = model, config

    def prepare(self, sources: Sources) -> None:
        self.source, self.memory = self.model.encode(sources.tokens)

    def forward(self, candidates: Candidates) -> Tensor:
        scores = _by_chunk(candidates, self._score)
        if self.config.mix == "sum":
            return scores + math.log(self.config.scale)
        return (scores / (candidates.lengths + 1)).clamp(max=self.config.cap)

    def _score(self, rows: Tensor, tokens: Tensor) -> Tensor:
        width = int((self.source[rows] != PAD).sum(1).max())
        return self.model(self.source[rows, :width], self.memory[rows, :width], tokens)


TERMS: dict[str, Any] = {"regressor": RegressorGuide, "seq2seq": Seq2SeqGuide}  # by the config section of the model


def mix(fitness: Tensor, guide: Tensor, k: float, how: str) -> Tensor:
    """Return ln(k g + (1 - k) F) for `sum`, or k ln g + (1 - k) ln F for `product`, given ln F and ln g."""
    if how == "product":
        return k * guide + (1 - k) * fitness
    weights = fitness.new_tensor([k, 1 - k]).log()
    return torch.logaddexp(guide + weights[0], fitness + weights[1])


class Guided(Objective):
    """Any recipe's objective with a guide mixed into its total. Its `fitness` stays the recipe's own."""

    def __init__(self, base: Objective, guide: Term, config: GuideConfig) -> None:
        super().__init__(
            dict(zip(base.names, zip(base.terms, base.weights.tolist(), strict=True), strict=True)), base.per_word
        )
        self.guide, self.config = guide, config

    def prepare(self, sources: Sources) -> None:
        super().prepare(sources)
        self.guide.prepare(sources)

    def choice(self, candidates: Candidates, scores: Tensor) -> Tensor:
        if self.config.choice:
            return self.acceptance(candidates, scores) * self.scale(candidates)
        return super().choice(candidates, scores)

    def acceptance(self, candidates: Candidates, scores: Tensor) -> Tensor:
        fitness = self.fitness(candidates, scores)
        mixed = mix(fitness, self.guide(candidates), self.config.k, self.config.mix)
        return torch.where(fitness.isfinite(), mixed, fitness)  # no guide overrules a term that forbids

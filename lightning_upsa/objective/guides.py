"""Learned guides, and the objective that mixes one in (the thesis's equations 3.16 and 3.19)."""

import math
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
from lightning_upsa.text.batches import by_length
from lightning_upsa.text.tokens import Words
from lightning_upsa.text.vocabulary import PAD

CHUNK = 512  # candidates in one pass of a guide, which bounds its memory when it scores a whole shortlist
TIGHT = 400  # tokens, from which padding costs a CPU more than a further pass does


class LearnedTerm(Term):
    """Asks a model once for each sentence, since a chain that stays put meets the same candidates again."""

    most = math.inf  # no score is higher

    def __init__(self, model: Any, config: GuideConfig) -> None:
        super().__init__()
        self.model, self.config = model, config

    def prepare(self, sources: Sources) -> None:
        self.sources = sources
        self.known: dict[tuple[Words, Words], float] = {}

    def forward(self, candidates: Candidates) -> Tensor:
        rows, tokens = candidates.rows.repeat_interleave(candidates.valid.shape[1]), candidates.tokens.flatten(0, 1)
        sources, lines = self.sources, zip(rows.tolist(), tokens.tolist(), strict=True)
        keys = [(sources.sentences[row].words, sources.words(row, ids)) for row, ids in lines]
        new = list({key: at for at, key in enumerate(keys) if key not in self.known}.values())
        lengths = [sum(map(len, keys[at])) for at in new]
        for batch in by_length(lengths, CHUNK, tight=TIGHT if tokens.is_cpu else math.inf):
            own = [new[index] for index in batch]
            pairs = [keys[at] for at in own]
            scores = self.score(pairs, rows[own], tokens[own, : max(len(words) for _, words in pairs)])
            self.known.update(zip(pairs, scores.tolist(), strict=True))
        return torch.tensor([self.known[key] for key in keys], device=tokens.device).view(candidates.valid.shape)

    def score(self, pairs: list[tuple[Words, Words]], rows: Tensor, tokens: Tensor) -> Tensor:
        """Return the model's score for each (input, sentence), also given as rows and ids. (N,), (N, L) -> (N,)"""
        raise NotImplementedError


class RegressorGuide(LearnedTerm):
    """Scores ln g, where g is the regressor's prediction of F."""

    model: Regressor

    def score(self, pairs: list[tuple[Words, Words]], rows: Tensor, tokens: Tensor) -> Tensor:
        inputs = self.model.encode(*zip(*pairs, strict=True))
        return self.model({name: tensor.to(tokens.device) for name, tensor in inputs.items()})


class Seq2SeqGuide(LearnedTerm):
    """Scores ln g. In a sum, g is `scale` times the sentence's probability; in a product, the mean for a token."""

    model: WordTransformer

    def prepare(self, sources: Sources) -> None:
        super().prepare(sources)
        self.most = math.log(self.config.scale) if self.config.mix == "sum" else self.config.cap
        self.source, self.memory = self.model.encode(sources.tokens)

    def forward(self, candidates: Candidates) -> Tensor:
        scores = super().forward(candidates)
        if self.config.mix == "sum":
            return scores + self.most
        return (scores / (candidates.lengths + 1)).clamp(max=self.most)

    def score(self, pairs: list[tuple[Words, Words]], rows: Tensor, tokens: Tensor) -> Tensor:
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

    def __init__(self, base: Objective, guide: LearnedTerm, config: GuideConfig) -> None:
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

    def ceiling(self, candidates: Candidates, scores: Tensor) -> Tensor:
        fitness = self.fitness(candidates, scores)
        return mix(fitness, torch.full_like(fitness, self.guide.most), self.config.k, self.config.mix)

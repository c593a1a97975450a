"""Apply a user's own terms and edits, and a guide, to whole candidates from any proposer."""

from dataclasses import replace

import torch
from torch import Tensor

from lightning_upsa.objective.objective import Objective
from lightning_upsa.objective.term import Term
from lightning_upsa.search.methods.extras import instantiate
from lightning_upsa.search.methods.guided import with_guide
from lightning_upsa.search.methods.parts import Models
from lightning_upsa.search.phrases import Rewrite, sentence_candidates
from lightning_upsa.search.proposers.pool import Hypothesis, Offers, Proposer
from lightning_upsa.search.proposers.rewrites import Rewrites
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.sources import Sources
from lightning_upsa.states.states import States
from lightning_upsa.text.tokens import tokenize

OFFERED = 4  # the most rewrites that a user's edit may offer, since the critic reads each


class PrecomputedScores(Term):
    """A term that returns the scores that the candidates already have: the critic's, with the task's bonus."""

    scores: Tensor

    def forward(self, candidates: Candidates) -> Tensor:
        return self.scores[:, None]


class Steering:
    """Rescores hypotheses with the user's terms and the guide, and offers the user's edits as `proposers`."""

    def __init__(self, models: Models) -> None:
        self.models, self.given, config = models, PrecomputedScores(), models.config
        terms = {"critic": (self.given, 1.0)} | instantiate(config.objective.extra, Term, models)
        self.objective = with_guide(Objective(terms, per_word=False), models, config).to(models.device).eval()
        edits = instantiate(config.edits.extra, Rewrite, models).items()
        self.proposers: list[Proposer] = [
            Rewrites(name, edit.offer, OFFERED, models.vocabulary) for name, (edit, odds) in edits if odds > 0
        ]

    def __call__(self, offers: Offers) -> list[Hypothesis]:
        """Return the hypotheses with the whole objective's scores. One that a term forbids is refused."""
        if not (offers and self.models.config.is_steered):
            return [one for _, one in offers]
        device, sentences = self.models.device, [tokenize(pool.source) for pool, _ in offers]
        states = States.initial(Sources.encode(sentences, self.models.vocabulary, device))
        words = [[tokenize(one.text).words] for _, one in offers]
        candidates = sentence_candidates(states, torch.arange(len(offers), device=device), words)
        self.given.scores = torch.tensor([one.score for _, one in offers], device=device)
        self.objective.prepare(states.sources)
        totals = self.objective.acceptance(candidates, self.objective(candidates))[:, 0].tolist()
        return [
            replace(one, score=total) if total > -torch.inf else replace(one, refusal="is forbidden by a term")
            for (_, one), total in zip(offers, totals, strict=True)
        ]

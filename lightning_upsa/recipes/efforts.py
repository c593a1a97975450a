"""Paraphrases that a reader accepts: a writer joins the tables, a critic judges, and annealing recombines."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from lightning_upsa.config import Config
from lightning_upsa.english.wording import is_trivial
from lightning_upsa.errors import UpsaError
from lightning_upsa.metrics.bleu import sentence_bleu
from lightning_upsa.models.causal import Reader
from lightning_upsa.models.encoder import Encoder
from lightning_upsa.models.entailment import Entailment
from lightning_upsa.objective.constraints import Constraints
from lightning_upsa.objective.critic import confidences
from lightning_upsa.objective.signals import Signals
from lightning_upsa.proposers.pool import Hypothesis, Offers, Pool, Proposer
from lightning_upsa.proposers.recombining import Recombining
from lightning_upsa.proposers.steering import Steer
from lightning_upsa.proposers.writing import ROUND, Desk
from lightning_upsa.recipes.parts import Models, Recipe
from lightning_upsa.scorers.causal import CausalScorer
from lightning_upsa.search.chains import stay
from lightning_upsa.shelf.writers import writer
from lightning_upsa.text.tokens import tokenize
from lightning_upsa.writers.protocol import Request

log = logging.getLogger(__name__)

FIRST, FURTHER = 0.4, 0.7  # the least confidence of a writer's first result, and of any other result
OVERLAP = 0.3  # what it costs to repeat an earlier result
NEAR = 0.6  # the least tf-idf cosine of a corpus sentence that the writer is shown


def with_effort(recipe: Recipe, models: Models, config: Config, n: int) -> Recipe:
    """Adds to the `paraphrase` recipe what `config.effort` pays for, as far as its models can be had."""
    budget = config.budget
    constraints = lru_cache(1 << 10)(partial(Constraints, keep=config.keep))

    @lru_cache(1 << 14)
    def constrain(source: str, text: str) -> str | None:
        return constraints(source).broken(text) or ("is no real change" if is_trivial(source, text) else None)

    def request(source: str) -> Request:
        near = models.memory.neighbours(tokenize(source).words, 1) if models.memory else {}
        similar = next((" ".join(words) for words, cosine in near.items() if cosine >= NEAR), None)
        return Request(source, similar, Steer(constraints(source), push=3 * min(config.paraphrase.variety, 1) - 0.25))

    least = config.critic.min_confidence
    if (signals := _signals_to_be_had(models, budget.drafts > 0, needed=least is not None)) is None:
        return replace(recipe, constrain=constrain)
    found = writer(models) if signals.entailment else None
    floors = (FIRST if found else FURTHER, FURTHER) if least is None else (least, least)
    proposers: list[Proposer] = []
    if config.effort == "distilled":  # the writer has learned what the tables' further steps would find
        recipe = replace(recipe, search=replace(recipe.search, strategy=stay))
    if found:
        desk = Desk(found, request, budget.drafts + ROUND * (n - 1), config.seed, config.writer.temperature)
        recipe, signals = replace(recipe, groups=desk.groups), replace(signals, surprises=desk.surprises)
        proposers.append(lambda pools: desk.propose(pools, judge.lacking))
    judge: Judge = Judge(signals, config.paraphrase.variety, floors, max(budget.sure, least or 0), n)
    proposers.append(Recombining(constrain, judge.lacking, budget.steps, config.seed))
    return Recipe(recipe.search, proposers, constrain, judge.rescore, judge.select, 2 + n, recipe.groups)


def _signals_to_be_had(models: Models, full: bool, needed: bool) -> Signals | None:
    try:
        return critic_signals(models, full)
    except UpsaError as error:
        if needed and not full:
            raise
        instead = "no writer, as --effort quick does" if full else "the tables alone, with no confidence"
        log.warning("Using %s, since the critic cannot be had: %s.", instead, error)
        return _signals_to_be_had(models, False, needed) if full else None


def critic_signals(models: Models, full: bool) -> Signals:
    return Signals(
        models.pretrained("critic.similarity", "AutoModel", Encoder),
        CausalScorer(models.pretrained("critic.fluency", "AutoModelForCausalLM", Reader)),
        models.pretrained("critic.entailment", "AutoModelForSequenceClassification", Entailment) if full else None,
    )


@dataclass(frozen=True)
class Judge:
    """The critic favours timid edits, so a score also rewards change, as much as `variety` says."""

    signals: Signals
    variety: float
    floors: tuple[float, float]
    sure: float
    n: int

    def rescore(self, offers: Offers) -> Sequence[Hypothesis]:
        pairs = [(pool.source, one.text) for pool, one in offers]
        found, scored = confidences(self.signals, pairs, [one.origin for _, one in offers]), []
        for (pool, one), good in zip(offers, found, strict=True):
            change = 1 - sentence_bleu(one.text, [pool.source]) / 100
            score = good + (1.2 * self.variety - 0.2) * change
            scored.append(replace(one, score=score, confidence=good, scores={"change": change}))
        return scored

    def select(self, pool: Pool) -> Iterator[Hypothesis]:
        """Each is the best of those that differ from the ones before it."""
        left, overlap = [one for one in pool.allowed if (one.confidence or 0) >= self.floors[0]], dict[str, float]()
        while left:
            yield (best := max(left, key=lambda one: (one.score or 0) - OVERLAP * overlap.get(one.text, 0)))
            left = [
                one for one in left if (one.confidence or 0) >= self.floors[1] and not is_trivial(best.text, one.text)
            ]
            for one in left:
                overlap[one.text] = max(overlap.get(one.text, 0), sentence_bleu(one.text, [best.text]) / 100)

    def lacking(self, pool: Pool) -> int:
        chosen = list(self.select(pool))
        return max(self.n - len(chosen), not chosen or (chosen[0].confidence or 0) < self.sure)

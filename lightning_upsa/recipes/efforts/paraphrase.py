"""Paraphrases that a reader accepts: a writer joins the tables, a critic judges, and annealing recombines."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

from lightning_upsa.config import Config
from lightning_upsa.english.wording import is_trivial
from lightning_upsa.errors import UpsaError
from lightning_upsa.metrics.bleu import sentence_bleu
from lightning_upsa.objective.constraints import Constraints
from lightning_upsa.objective.critic import confidences
from lightning_upsa.objective.signals import Signals
from lightning_upsa.proposers.pool import Hypothesis, Offers, Proposer
from lightning_upsa.proposers.recombining import Recombining
from lightning_upsa.proposers.steering import Steer
from lightning_upsa.proposers.writing import ROUND, Desk
from lightning_upsa.recipes.efforts.choosing import Choosing
from lightning_upsa.recipes.efforts.written import critic_signals
from lightning_upsa.recipes.parts import Models, Recipe
from lightning_upsa.search.chains import stay
from lightning_upsa.shelf.writers import writer
from lightning_upsa.text.tokens import tokenize
from lightning_upsa.writers.brief import brief
from lightning_upsa.writers.protocol import Request

log = logging.getLogger(__name__)

FIRST, FURTHER = 0.4, 0.7  # the least confidence of a writer's first result, and of any other result
NEAR = 0.6  # the least tf-idf cosine of a corpus sentence that the writer is shown


def paraphrase(recipe: Recipe, models: Models, config: Config, n: int) -> Recipe:
    """Adds to the `paraphrase` recipe what `config.effort` pays for, as far as its models can be had."""
    budget = config.budget
    constraints = lru_cache(1 << 10)(partial(Constraints, keep=config.keep))

    @lru_cache(1 << 14)
    def constrain(source: str, text: str) -> str | None:
        return constraints(source).broken(text) or ("is no real change" if is_trivial(source, text) else None)

    def request(source: str) -> Request:
        near = models.memory.neighbours(tokenize(source).words, 1) if models.memory else {}
        similar = next((f"Similar: {' '.join(words)}\n" for words, cosine in near.items() if cosine >= NEAR), "")
        return Request(source, similar, Steer(constraints(source), push=3 * min(config.paraphrase.variety, 1) - 0.25))

    least = config.critic.min_confidence
    if (signals := _signals_to_be_had(models, budget.drafts > 0, needed=least is not None)) is None:
        return replace(recipe, constrain=constrain)
    found = writer(models) if signals.entailment else None
    floors = (FIRST if found else FURTHER, FURTHER) if least is None else (least, least)
    choosing, proposers = Choosing(floors, max(budget.sure, least or 0), n), list[Proposer]()
    if config.effort == "distilled":  # the writer has learned what the tables' further steps would find
        recipe = replace(recipe, search=replace(recipe.search, strategy=stay))
    if found:
        drafts = budget.drafts + ROUND * (n - 1)
        desk = Desk(found, brief("paraphrase"), request, drafts, config.seed, config.writer.temperature)
        recipe, signals = replace(recipe, groups=desk.groups), replace(signals, surprises=desk.surprises)
        proposers.append(lambda pools: desk.propose(pools, choosing.lacking))
    proposers.append(Recombining(constrain, choosing.lacking, budget.steps, config.seed))
    rescore = partial(_scored, signals, config.paraphrase.variety)
    return Recipe(recipe.search, proposers, constrain, rescore, choosing.select, 2 + n, recipe.groups)


def _signals_to_be_had(models: Models, full: bool, needed: bool) -> Signals | None:
    try:
        return critic_signals(models, full)
    except UpsaError as error:
        if needed and not full:
            raise
        instead = "no writer, as --effort quick does" if full else "the tables alone, with no confidence"
        log.warning("Using %s, since the critic cannot be had: %s.", instead, error)
        return _signals_to_be_had(models, False, needed) if full else None


def _scored(signals: Signals, variety: float, offers: Offers) -> Sequence[Hypothesis]:
    """The critic favours timid edits, so a score also rewards change, as much as `variety` says."""
    pairs = [(pool.source, one.text) for pool, one in offers]
    found, scored = confidences(signals, pairs, [one.origin for _, one in offers]), []
    for (pool, one), good in zip(offers, found, strict=True):
        change = 1 - sentence_bleu(one.text, [pool.source]) / 100
        score = good + (1.2 * variety - 0.2) * change
        scored.append(replace(one, score=score, confidence=good, scores={"change": change}))
    return scored

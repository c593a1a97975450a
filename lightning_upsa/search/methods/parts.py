"""What a recipe is, and the parts that every recipe shares."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lightning_upsa.config import Config
from lightning_upsa.config.search import EditsConfig
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.loading.models import Models
from lightning_upsa.objective.objective import Objective
from lightning_upsa.objective.term import Term
from lightning_upsa.objective.terms.constraints import Keep
from lightning_upsa.search.acceptance import Annealing, HillClimbing, Metropolis
from lightning_upsa.search.chains import Search, Strategy, stay
from lightning_upsa.search.edits import Delete, Edit, Insert, Replace, Reversible
from lightning_upsa.search.methods.extras import instantiate
from lightning_upsa.search.phrases import Phrases, Rewrite
from lightning_upsa.search.proposers.pool import Hypothesis, Offers, Pool, Proposer
from lightning_upsa.search.sampling import Sampler
from lightning_upsa.search.starts import Start
from lightning_upsa.search.static import StaticWalk
from lightning_upsa.search.tree import TreeSearch
from lightning_upsa.search.walk import Walk
from lightning_upsa.text.styles import PROSE, Style

WIDENING = 0.6  # in a tree, a node that has had n visits has had n^WIDENING edits tried on it
EXPLORATION = 0.05  # the weight of the bonus for a child with few visits, on the scale of ln F


@dataclass(frozen=True)
class Recipe:
    """How a method proposes, guards, rescores and selects sentences.

    The search over words proposes first. A task adds its other steps with `dataclasses.replace`.
    """

    search: Search
    proposers: Sequence[Proposer] = ()  # each sees what the earlier ones left in the pools
    constrain: Callable[[str, str], str | None] = lambda source, text: None  # the constraint that a text breaks
    rescore: Callable[[Offers], Sequence[Hypothesis]] = lambda offers: [one for _, one in offers]
    select: Callable[[Pool], Iterable[Hypothesis]] = lambda pool: pool.allowed  # in the order that they are wanted
    groups: Callable[[Sequence[Pool]], Iterable[Sequence[Pool]]] = lambda pools: [pools]  # filled one after another
    max_words: int | None = None  # if it takes longer texts than a search over words does


def no_search(style: Style = PROSE) -> Search:
    """Return the search of a recipe whose proposers do all the work."""
    return Search(Objective({}, per_word=False), [], [], stay, style=style)


def weighted_terms(**terms: tuple[Callable[[], Term], float]) -> dict[str, tuple[Term, float]]:
    """Return each term with its weight, building only those whose weight is not 0."""
    return {name: (make(), weight) for name, (make, weight) in terms.items() if weight}


def word_edits(models: Models, config: EditsConfig) -> dict[Edit, float]:
    """Return UPSA's three edits, with their odds."""
    odds: dict[Edit, float] = {
        edit(models.proposer, config): share
        for edit, share in ((Insert, config.insert), (Replace, config.replace))
        if share
    }
    return odds | ({Delete(config): config.delete} if config.delete else {})


def assemble(
    models: Models,
    config: Config,
    terms: Mapping[str, tuple[Term, float]],
    edits: Mapping[Any, float],
    thresholds: Mapping[str, float] | None = None,
    *,
    start: Start | None = None,
    style: Style = PROSE,
    strategy: Strategy | None = None,
) -> Recipe:
    """Return a recipe of terms with their weights and edits with their odds. The config adds its own, and the rule.

    `thresholds` gives the gain that hill climbing asks of each kind of edit, where that is not 0.
    A `strategy` takes the place of the rule.
    """
    guarded = any(isinstance(term, Keep) for term, _ in terms.values())
    terms = {**terms, **weighted_terms(keep=(lambda: Keep(config.keep), bool(config.keep) and not guarded))}
    objective = Objective(terms | instantiate(config.objective.extra, Term, models), config.objective.per_word)
    odds: dict[Edit, float] = {
        Phrases(type(edit).__name__, edit.offer, config.edits.top_k) if isinstance(edit, Rewrite) else edit: share
        for edit, share in (*edits.items(), *instantiate(config.edits.extra, Rewrite, models).values())
        if share > 0
    }
    if not objective.terms or not odds:
        raise UpsaError("there is nothing to search with: give at least one term a weight, and at least one edit odds")
    gains = [(thresholds or {}).get(edit.kind, 0) for edit in odds]
    strategy = strategy or _strategy(list(odds), gains, config)
    return Recipe(Search(objective, list(odds), list(odds.values()), strategy, start, style))


def _strategy(edits: list[Edit], gains: list[float], config: Config) -> Strategy:
    """Return the strategy that `search.rule` and `search.mode` name. `gains` are hill climbing's thresholds."""
    search = config.search
    if search.mode == "static":
        _check_static(edits, config)
    if search.rule == "tree":
        return TreeSearch(search.steps, WIDENING, EXPLORATION)
    if search.rule == "sampling":
        _check_reversible(edits, config)
        return Sampler(Metropolis(search.temperature), search.steps)
    rule = Annealing(search.temperature) if search.rule == "annealing" else HillClimbing(gains)
    return (StaticWalk if search.mode == "static" else Walk)(rule, search.steps, search.greedy)


def _check_static(edits: list[Edit], config: Config) -> None:
    walks = config.search.rule in ("annealing", "hill-climbing")
    if not walks or not all(isinstance(edit, Replace | Delete) for edit in edits):
        raise UpsaError(
            "static mode anneals or climbs by single words, as the upsa method does: set search.mode=fast for others"
        )


def _check_reversible(edits: list[Edit], config: Config) -> None:
    for edit in edits:
        if not (isinstance(edit, Reversible) and any(other.kind == edit.reverse for other in edits)):
            raise UpsaError(
                f"sampling needs edits that undo each other, and none undoes {edit.kind}: change search.rule"
            )
    if config.edits.positions != "uniform" or not config.search.temperature:
        raise UpsaError("sampling needs chance: set edits.positions=uniform, and search.temperature above 0")

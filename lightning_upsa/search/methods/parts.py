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
from lightning_upsa.search.latent import LatentSearch
from lightning_upsa.search.methods.extras import made
from lightning_upsa.search.phrases import Phrases, Rewrite
from lightning_upsa.search.proposers.pool import Hypothesis, Offers, Pool, Proposer
from lightning_upsa.search.sampling import Sampler
from lightning_upsa.search.starts import Start
from lightning_upsa.search.static import StaticWalk
from lightning_upsa.search.tree import TreeSearch
from lightning_upsa.search.walk import Walk
from lightning_upsa.text.styles import PROSE, Style


@dataclass(frozen=True)
class Recipe:
    """A search over words proposes first. What else a task needs to judge whole sentences is added with `replace`."""

    search: Search
    proposers: Sequence[Proposer] = ()  # each sees what the earlier ones left in the pools
    constrain: Callable[[str, str], str | None] = lambda source, text: None  # the constraint that a text breaks
    rescore: Callable[[Offers], Sequence[Hypothesis]] = lambda offers: [one for _, one in offers]
    select: Callable[[Pool], Iterable[Hypothesis]] = lambda pool: pool.allowed  # in the order that they are wanted
    groups: Callable[[Sequence[Pool]], Iterable[Sequence[Pool]]] = lambda pools: [pools]  # filled one after another
    max_words: int | None = None  # if it takes longer texts than a search over words does


def no_search(style: Style = PROSE) -> Search:
    """For a recipe whose proposers do all the work."""
    return Search(Objective({}, per_word=False), [], [], stay, style=style)


def weighted(**terms: tuple[Callable[[], Term], float]) -> dict[str, tuple[Term, float]]:
    """Make the terms whose weight is not 0."""
    return {name: (make(), weight) for name, (make, weight) in terms.items() if weight}


def word_edits(models: Models, config: EditsConfig) -> dict[Edit, float]:
    """UPSA's three, with their odds."""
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
) -> Recipe:
    """A recipe from terms with their weights and edits with their odds. The config adds its own, and the rule.

    `thresholds` gives the gain that hill climbing asks of each kind of edit, where that is not 0.
    """
    search = config.search
    guarded = any(isinstance(term, Keep) for term, _ in terms.values())
    terms = {**terms, **weighted(keep=(lambda: Keep(config.keep), bool(config.keep) and not guarded))}
    objective = Objective(terms | made(config.objective.extra, Term, models), config.objective.per_word)
    odds: dict[Edit, float] = {
        Phrases(type(edit).__name__, edit.offer, config.edits.top_k) if isinstance(edit, Rewrite) else edit: share
        for edit, share in (*edits.items(), *made(config.edits.extra, Rewrite, models).values())
        if share > 0
    }
    if not objective.terms or not odds:
        raise UpsaError("there is nothing to search with: give at least one term a weight, and at least one edit odds")
    gains = [(thresholds or {}).get(edit.kind, 0) for edit in odds]
    walk = StaticWalk if search.mode == "static" else Walk
    strategies: dict[str, Callable[[], Strategy]] = {
        "annealing": lambda: walk(Annealing(search.temperature), search.steps, search.greedy),
        "hill-climbing": lambda: walk(HillClimbing(gains), search.steps, search.greedy),
        "sampling": lambda: Sampler(Metropolis(search.temperature), search.steps),
        "tree": lambda: TreeSearch(search.steps, config.tree.widening, config.tree.exploration),
        "latent": lambda: LatentSearch(models.vae, Annealing(search.temperature), search.steps, config.latent.stride),
    }
    if search.rule == "sampling":
        _check_reversible(list(odds), config)
    if search.mode == "static":
        _check_static(list(odds), config)
    if search.rule == "latent" and config.recipe != "upsa":
        raise UpsaError(
            f"a VAE's sentences ignore the rules of {config.recipe}: use --config latent, or another search.rule"
        )
    return Recipe(Search(objective, list(odds), list(odds.values()), strategies[search.rule](), start, style))


def _check_static(edits: list[Edit], config: Config) -> None:
    walks = config.search.rule in ("annealing", "hill-climbing")
    if not walks or not all(isinstance(edit, Replace | Delete) for edit in edits):
        raise UpsaError(
            "static mode anneals or climbs by single words, as the upsa recipe does: set search.mode=fast for others"
        )


def _check_reversible(edits: list[Edit], config: Config) -> None:
    for edit in edits:
        if not (isinstance(edit, Reversible) and any(other.kind == edit.reverse for other in edits)):
            raise UpsaError(
                f"sampling needs edits that undo each other, and none undoes {edit.kind}: change search.rule"
            )
    if config.edits.positions != "uniform" or not config.search.temperature:
        raise UpsaError("sampling needs chance: set edits.positions=uniform, and search.temperature above 0")

"""What recipes are built from: models, and the parts that every recipe shares."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from lightning_upsa.config import Config
from lightning_upsa.config.search import EditsConfig
from lightning_upsa.errors import UpsaError
from lightning_upsa.mining.memory import Memory
from lightning_upsa.models.embeddings import WordVectors
from lightning_upsa.objective.guard import Keep
from lightning_upsa.objective.objective import Objective
from lightning_upsa.objective.term import Term
from lightning_upsa.recipes.extras import made
from lightning_upsa.scorers.protocols import Comparer, Proposer, Scorer
from lightning_upsa.search.acceptance import Annealing, HillClimbing, Rule, Sampling
from lightning_upsa.search.edits import Delete, Edit, Insert, Replace, Reversible
from lightning_upsa.search.loop import Recipe
from lightning_upsa.search.phrases import Phrases, Rewrite
from lightning_upsa.text.vocabulary import Vocabulary


class Models(Protocol):
    """Each is loaded when it is first asked for, so a recipe asks only for those that its settings use."""

    @property
    def vocabulary(self) -> Vocabulary: ...
    @property
    def scorer(self) -> Scorer: ...
    @property
    def proposer(self) -> Proposer: ...
    @property
    def comparer(self) -> Comparer: ...
    @property
    def vectors(self) -> WordVectors: ...
    @property
    def memory(self) -> Memory | None:
        """None with no run."""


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
    rules: dict[str, Rule] = {
        "annealing": Annealing(search.temperature),
        "hill-climbing": HillClimbing([(thresholds or {}).get(edit.kind, 0) for edit in odds]),
        "sampling": Sampling(search.temperature),
    }
    if search.rule == "sampling":
        _check_reversible(list(odds), config)
    return Recipe(objective, list(odds), list(odds.values()), rules[search.rule], search.steps, greedy=search.greedy)


def _check_reversible(edits: list[Edit], config: Config) -> None:
    for edit in edits:
        if not (isinstance(edit, Reversible) and any(other.kind == edit.reverse for other in edits)):
            raise UpsaError(
                f"sampling needs edits that undo each other, and none undoes {edit.kind}: change search.rule"
            )
    if config.edits.positions != "uniform" or not config.search.temperature:
        raise UpsaError("sampling needs chance: set edits.positions=uniform, and search.temperature above 0")

"""What recipes are built from: a run's models, and the user's own terms."""

import inspect
import pkgutil
from collections.abc import Callable
from typing import Protocol

from lightning_upsa.config.schema import EditsConfig, ExtraTerm
from lightning_upsa.errors import UpsaError
from lightning_upsa.mining.memory import Memory
from lightning_upsa.models.embeddings import WordVectors
from lightning_upsa.models.protocols import Comparer, Proposer, Scorer
from lightning_upsa.objective.term import Term
from lightning_upsa.search.edits import Delete, Edit, Insert, Replace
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


def extra_terms(extras: list[ExtraTerm], models: Models) -> dict[str, tuple[Term, float]]:
    """A constructor that has a `models` parameter is given the run's."""
    terms: dict[str, tuple[Term, float]] = {}
    for extra in extras:
        try:
            kind = pkgutil.resolve_name(extra.class_path)
        except (ImportError, AttributeError, ValueError) as error:
            raise UpsaError(
                f"cannot import {extra.class_path} ({error}): install its module or add it to PYTHONPATH"
            ) from None
        if not (isinstance(kind, type) and issubclass(kind, Term)):
            raise UpsaError(f"{extra.class_path} is not a term: make it a subclass of lightning_upsa.Term")
        given = {"models": models} if "models" in inspect.signature(kind).parameters else {}
        try:
            term = kind(**extra.init_args, **given)
        except TypeError as error:
            raise UpsaError(f"cannot make {extra.class_path} ({error}): correct its init_args") from None
        name = kind.__name__
        terms[f"{name}_{len(terms)}" if name in terms else name] = (term, extra.weight)
    return terms

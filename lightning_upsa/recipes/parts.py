"""What recipes are built from: a run's models, and the user's own terms."""

import inspect
import pkgutil
from dataclasses import dataclass

from lightning_upsa.config.schema import ExtraTerm
from lightning_upsa.errors import UpsaError
from lightning_upsa.mining.memory import Memory
from lightning_upsa.models.embeddings import WordVectors
from lightning_upsa.models.protocols import Proposer, Scorer
from lightning_upsa.objective.term import Term
from lightning_upsa.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Models:
    vocabulary: Vocabulary
    scorer: Scorer
    proposer: Proposer
    vectors: WordVectors
    memory: Memory | None = None  # only for a recipe that mines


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

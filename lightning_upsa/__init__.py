"""Rewrite sentences by local search, with no parallel data.

The names below are the whole public interface. They are imported on first use, since torch takes seconds.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lightning_upsa.api import Result, Rewriter, load
    from lightning_upsa.errors import UpsaError
    from lightning_upsa.objective.term import Term
    from lightning_upsa.objective.terms.fluency import Fluency
    from lightning_upsa.search.methods.parts import assemble
    from lightning_upsa.search.phrases import Rewrite

__all__ = ["Fluency", "Result", "Rewrite", "Rewriter", "Term", "UpsaError", "assemble", "load"]
_HOMES = {
    "Fluency": "objective.terms.fluency",
    "Rewrite": "search.phrases",
    "assemble": "search.methods.parts",
    "Term": "objective.term",
    "UpsaError": "errors",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'api')}"), name)

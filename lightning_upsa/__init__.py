"""Rewrite sentences by local search, with no parallel data.

The names below are the whole public interface. They are imported on first use, since torch takes seconds.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lightning_upsa.extras import explaining_imports

if TYPE_CHECKING:
    from lightning_upsa.api import Result, Rewriter, load
    from lightning_upsa.config.tasks import NoFlag
    from lightning_upsa.errors import UpsaError
    from lightning_upsa.objective.term import Term
    from lightning_upsa.objective.terms.fluency import Fluency
    from lightning_upsa.search.methods.parts import assemble
    from lightning_upsa.search.phrases import Rewrite
    from lightning_upsa.tasks.base import Task
    from lightning_upsa.tasks.metrics.bleu import corpus_bleu
    from lightning_upsa.tasks.metrics.pooled import Pooled
    from lightning_upsa.text.tokens import tokenize
    from lightning_upsa.training.lm import LanguageModel
    from lightning_upsa.training.regressor import ValueRegressor
    from lightning_upsa.training.run_data import TrajectoryDataModule
    from lightning_upsa.training.searcher import Searcher
    from lightning_upsa.training.seq2seq import Seq2Seq

__version__ = "0.1.0"
__all__ = ["Fluency", "Result", "Rewrite", "Rewriter", "Task", "Term", "UpsaError", "assemble", "load"]
__all__ += ["NoFlag", "Pooled", "corpus_bleu", "tokenize"]
__all__ += ["LanguageModel", "Searcher", "Seq2Seq", "TrajectoryDataModule", "ValueRegressor"]
_HOMES = {
    "Fluency": "objective.terms.fluency",
    "Rewrite": "search.phrases",
    "assemble": "search.methods.parts",
    "Task": "tasks.base",
    "Term": "objective.term",
    "UpsaError": "errors",
    "NoFlag": "config.tasks",
    "Pooled": "tasks.metrics.pooled",
    "corpus_bleu": "tasks.metrics.bleu",
    "tokenize": "text.tokens",
    "LanguageModel": "training.lm",
    "Searcher": "training.searcher",
    "Seq2Seq": "training.seq2seq",
    "TrajectoryDataModule": "training.run_data",
    "ValueRegressor": "training.regressor",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with explaining_imports(name):
        return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'api')}"), name)

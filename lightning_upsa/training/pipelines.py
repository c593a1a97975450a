"""Build a pipeline for a command, which owns its process and so may first train what the run lacks."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from lightning_upsa.config import Config
from lightning_upsa.errors import Untrained
from lightning_upsa.models.loading.cache import ModelCache
from lightning_upsa.models.loading.models import Models
from lightning_upsa.storage.runs.run import Run, Stage
from lightning_upsa.tasks.pipeline.pipeline import Pipeline

T = TypeVar("T")


def build_pipeline(run: Run | None, config: Config, stages: Mapping[Any, Stage] | None = None, n: int = 1) -> Pipeline:
    """Return a pipeline that may fork, after training any model that the run lacks.

    `stages` take the place of the run's current ones of their kinds.
    """
    model_cache = ModelCache(run)
    pipeline = build_or_train(run, config, lambda: Pipeline(Models(model_cache, config, stages), n))
    pipeline.forks = True
    return pipeline


def build_or_train(run: Run | None, config: Config, make: Callable[[], T]) -> T:
    """Return `make()`, after training each model that it needs and the run lacks."""
    while True:
        try:
            return make()
        except Untrained as missing:
            from lightning_upsa.training.untrained import train_part  # only now is Lightning needed

            assert run is not None
            train_part(run, config, missing.part)

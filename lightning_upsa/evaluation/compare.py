"""Search one benchmark under several settings, and compare each with the first."""

import logging
from collections.abc import Mapping
from typing import Any

from lightning_upsa.config import Config
from lightning_upsa.errors import UpsaError
from lightning_upsa.evaluation.report.tracking import log_comparison
from lightning_upsa.evaluation.search import compared, search
from lightning_upsa.storage.runs.run import Run
from lightning_upsa.storage.tables import Benchmark
from lightning_upsa.training.pipelines import prepared
from lightning_upsa.training.trainers import wandb_logger

log = logging.getLogger(__name__)


def compare(
    run: Run | None, store: Run, variants: Mapping[str, Config], benchmark: Benchmark, meaning: int, title: str
) -> dict[str, Any]:
    if len({config.task for config in variants.values()}) > 1:
        raise UpsaError("the variants are of different tasks, whose scores cannot be compared: keep to one")
    stages = {}
    for name, config in variants.items():
        log.info("Searching: %s.", name)
        stages[name] = search(store, prepared(run, config), benchmark)
    first, *others = stages
    stage = store.stage("comparisons", searches=[[name, one.id] for name, one in stages.items()], meaning=meaning)
    if not stage.done:
        scores = {name: compared(stages[name], stages[first], benchmark, meaning, variants[first]) for name in others}
        stage.finish(title=title, baseline=first, variants=scores)
        with wandb_logger(store, variants[first], "compare", f"compare-{stage.id}") as logger:
            if logger:
                log_comparison(logger, stage.summary)
    return stage.summary | {"title": title}

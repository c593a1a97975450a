"""Search one benchmark under several settings, and compare each with the first."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np

from lightning_upsa.config import Config
from lightning_upsa.config.loading import differences
from lightning_upsa.errors import UpsaError
from lightning_upsa.evaluation.report.thesis import EQUAL
from lightning_upsa.evaluation.report.tracking import log_comparison
from lightning_upsa.evaluation.search import outputs_of, paired_scores, search
from lightning_upsa.evaluation.tradeoff import gain_at_equal_self_bleu
from lightning_upsa.storage.runs.run import Run, Stage
from lightning_upsa.storage.tables import Benchmark
from lightning_upsa.training.pipelines import build_pipeline
from lightning_upsa.training.trainers import wandb_logger

log = logging.getLogger(__name__)


def compare(
    run: Run | None, store: Run, variants: Mapping[str, Config], benchmark: Benchmark, meaning: int, title: str
) -> dict[str, Any]:
    """Return each variant's scores against the first, as the run stores them."""
    if len({config.task for config in variants.values()}) > 1:
        raise UpsaError("the variants are of different tasks, whose scores cannot be compared: keep to one")
    stages = {}
    for name, config in variants.items():
        log.info("Searching: %s.", name)
        stages[name] = search(store, build_pipeline(run, config), benchmark)
    first, *others = stages
    stage = store.stage("comparisons", searches=[[name, one.id] for name, one in stages.items()], meaning=meaning)
    if not stage.done:
        scores = {
            name: paired_scores(stages[name], stages[first], benchmark, meaning, variants[first]) for name in others
        }
        for name, gain in _gains_over_curve(variants, stages, benchmark).items():
            scores[name][EQUAL] = gain
        stage.finish(title=title, baseline=first, variants=scores)
        with wandb_logger(store, variants[first], "compare", f"compare-{stage.id}") as logger:
            if logger:
                log_comparison(logger, stage.summary)
    return stage.summary | {"title": title}


def _gains_over_curve(
    variants: Mapping[str, Config], stages: Mapping[str, Stage], benchmark: Benchmark
) -> dict[str, Any]:
    """Return each other variant's gain over the curve of those that differ from the first in diversity alone."""
    first = next(iter(variants.values()))
    on_curve = [name for name, config in variants.items() if differences(config, first) <= {"objective.diversity"}]
    if first.task != "paraphrase" or len(on_curve) < 2:
        return {}
    scores = {name: first.task_class.metrics(benchmark, outputs_of(stage)) for name, stage in stages.items()}
    points = {name: np.stack([own["self_bleu"], own["ibleu"]], 1) for name, own in scores.items()}
    curve = [points.pop(name) for name in on_curve]
    return {name: gain_at_equal_self_bleu(own, curve, benchmark.sources) for name, own in points.items()}

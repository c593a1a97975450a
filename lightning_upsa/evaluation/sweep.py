"""Try each guide at k from 0 to 1 on validation pairs, then test it at the k that did best.

Every point is a search stage of its own, so an interrupted sweep goes on where it stopped.
"""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from lightning_upsa.config import Config, resolve
from lightning_upsa.config.search import GuideKind
from lightning_upsa.evaluation.correlations import VisitedStates
from lightning_upsa.evaluation.report.tracking import log_sweep
from lightning_upsa.evaluation.search import paired_scores, search
from lightning_upsa.models.loading.cache import ModelCache
from lightning_upsa.models.loading.models import Models
from lightning_upsa.storage.corpora.stored import benchmark_id
from lightning_upsa.storage.runs.run import Run, Stage
from lightning_upsa.storage.tables import Benchmark
from lightning_upsa.tasks.pipeline.pipeline import Pipeline
from lightning_upsa.training.pipelines import build_pipeline
from lightning_upsa.training.trainers import wandb_logger

log = logging.getLogger(__name__)


def sweep(
    run: Run,
    config: Config,
    valid: Benchmark,
    test: Benchmark,
    kinds: Sequence[GuideKind],
    points: int,
    meaning: int,
    any_k: bool = False,
) -> Stage:
    """Return the finished stage. A config that names a checkpoint has that guide swept, in place of `kinds`."""
    if config.guide.checkpoint:
        kinds = [Models(ModelCache(run), config).guide_kind]

    def pipeline(kind: GuideKind, k: float) -> Pipeline:
        return build_pipeline(run, resolve(config, {"guide": {"kind": kind, "k": k}}))

    ks = np.linspace(0, 1, points).round(4).tolist()
    guides, unguided = {kind: pipeline(kind, 1).models for kind in kinds}, pipeline(kinds[0], 0)
    stage = run.stage(
        "sweeps",
        **unguided.inputs,
        benchmarks=[benchmark_id(valid), benchmark_id(test)],
        guides={kind: models.guide(kind)[0] for kind, models in guides.items()},
        mixing=config.guide.model_dump(exclude={"kind", "k", "checkpoint"}),
        ks=ks,
        meaning=meaning,
        any_k=any_k,
    )
    if not stage.done:
        visited, baseline = VisitedStates.search(unguided, valid), search(run, unguided, valid)
        tested = search(run, unguided, test)
        results = {}
        for kind, models in guides.items():
            scores = visited.guide_scores(models, models.config.guide)
            curve = []
            for k, correlations in zip(ks, visited.correlations(scores, ks, config.guide.mix), strict=True):
                log.info("Searching with the %s guide at k = %g.", kind, k)
                curve.append(
                    {"k": k, **correlations, **paired_scores(search(run, pipeline(kind, k), valid), baseline, valid)}
                )
            best = choose_k(curve, any_k)
            log.info("Testing the %s guide at k = %g.", kind, best)
            results[kind] = {
                "k": best,
                "valid": curve,
                "test": paired_scores(search(run, pipeline(kind, best), test), tested, test, meaning),
                "scatter": visited.scatter(scores, best, config.guide.mix),
            }
        stage.finish(mix=config.guide.mix, guides=results)
        with wandb_logger(run, config, "sweep", f"sweep-{stage.id}") as logger:
            if logger:
                log_sweep(logger, stage.summary)
    stage.make_current()
    return stage


def choose_k(curve: Sequence[dict[str, Any]], any_k: bool = False) -> float:
    """Return the k above 0 with the best iBLEU. Unless `any_k`, those at which iBLEU at 0.8 holds come first.

    A point is averaged with its neighbours, since some hundreds of rows leave each one noisy.
    """

    def gain(metric: str) -> np.ndarray:
        gains = np.pad([point["difference"][metric] for point in curve], 1, mode="edge")
        return np.convolve(gains, [0.25, 0.5, 0.25], mode="valid")

    return max(
        list(zip((gain("ibleu_08") >= 0) | any_k, gain("ibleu"), (point["k"] for point in curve), strict=True))[1:]
    )[2]

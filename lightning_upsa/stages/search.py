"""Search a benchmark's sources, then score the outputs."""

import logging
import time
from typing import Any

from lightning_upsa.data.atomic import write_text
from lightning_upsa.data.files import Benchmark, one_line, read_lines
from lightning_upsa.data.run import Stage, fingerprint
from lightning_upsa.stages.engine import Engine
from lightning_upsa.stages.evaluate import evaluate
from lightning_upsa.stages.trainers import wandb_logger

log = logging.getLogger(__name__)


def search(engine: Engine, benchmark: Benchmark) -> Stage:
    stage = engine.run.stage(
        "searches", benchmark=fingerprint([benchmark.sources, benchmark.references]), **engine.inputs
    )
    if not stage.done:
        with wandb_logger(engine.run, engine.config, "search", f"search-{stage.id}") as logger:
            started = time.perf_counter()
            outputs, statistics = engine.outputs(benchmark.sources, benchmark.references, logger)
            seconds = time.perf_counter() - started
            write_text(stage.path / "outputs.txt", "".join(one_line(output) + "\n" for output in outputs))
            scores = evaluate(benchmark, outputs)
            if logger:
                logger.log_metrics(
                    {f"scores/{key}": value for key, value in scores.items() if isinstance(value, float)}
                )
        stage.finish(scores=scores, search=statistics.summary(), by_step=statistics.by_step(), seconds=seconds)
    stage.make_current()
    return stage


def outputs_of(stage: Stage) -> list[str]:
    return read_lines(stage.path / "outputs.txt")


def scores_of(stage: Stage, benchmark: Benchmark, meaning: int, examples: int) -> dict[str, Any]:
    outputs = outputs_of(stage)
    return (evaluate(benchmark, outputs, meaning=meaning) if meaning else stage.summary["scores"]) | {
        "search": stage.summary["search"],
        "examples": list(zip(benchmark.sources[:examples], outputs, strict=False)),
        "outputs": str(stage.path / "outputs.txt"),
    }

"""Search a benchmark's sources, then score the outputs."""

import time
from dataclasses import asdict
from typing import Any

import numpy as np

from lightning_upsa.config import Config
from lightning_upsa.data.atomic import write_text
from lightning_upsa.data.files import Benchmark, one_line, read_lines
from lightning_upsa.data.run import Run, Stage, fingerprint
from lightning_upsa.reporting.tracking import log_search
from lightning_upsa.search.results import Results
from lightning_upsa.search.trajectory import Trajectory
from lightning_upsa.stages.engine import Engine
from lightning_upsa.stages.evaluate import evaluate
from lightning_upsa.stages.trainers import wandb_logger

SHOWN = 30  # sentences whose trajectories are kept for the report


def search(engine: Engine, benchmark: Benchmark, store: Run | None = None) -> Stage:
    """The result is kept in the engine's run, or in `store`."""
    store = store or engine.run
    stage = store.stage("searches", benchmark=fingerprint(vars(benchmark)), **engine.inputs)
    if stage.done:
        return stage
    results, shown = Results(benchmark.sources, engine.config), {}
    references = [benchmark.references[row] for row in results.rows]

    def receive(index: int, trajectories: list[Trajectory]) -> None:
        results.receive(index, trajectories)
        if index < SHOWN:
            output = results.found[results.sentences[index]][0]
            visits = next(chain.visits for chain in trajectories if any(v.text == output for v in chain.visits))
            shown[index] = {"references": references[index], "output": output, "visits": [*map(asdict, visits)]}

    with wandb_logger(store, engine.config, "search", f"search-{stage.id}") as logger:
        started = time.perf_counter()
        statistics = engine.search(results.sentences, receive, references, logger)
        seconds, outputs = time.perf_counter() - started, [found[0] for found in results.whole()]
        write_text(stage.path / "outputs.txt", "".join(one_line(output) + "\n" for output in outputs))
        scores = evaluate(benchmark, outputs, config=engine.config)
        stage.finish(
            scores=scores,
            search=statistics.summary(),
            by_step=statistics.by_step(),
            trajectories=[shown[row] for row in sorted(shown)],
            seconds=seconds,
            objective=float(
                np.mean([found[0].score for found in results.found.values() if found[0].score is not None] or [0])
            ),
        )
        if logger:
            logger.log_metrics({f"scores/{key}": value for key, value in scores.items() if isinstance(value, float)})
            log_search(logger, stage.summary)
    return stage


def compared(
    stage: Stage, baseline: Stage, benchmark: Benchmark, meaning: int = 0, config: Config | None = None
) -> dict[str, Any]:
    """A search's scores against another's, row by row, with its own figures."""
    scores = evaluate(benchmark, outputs_of(stage), outputs_of(baseline), meaning, config)
    return scores | {
        "id": stage.id,
        "search": stage.summary["search"],
        "seconds": stage.summary["seconds"],
        "objective": [s.summary.get("objective") for s in (stage, baseline)],
    }


def outputs_of(stage: Stage) -> list[str]:
    return read_lines(stage.path / "outputs.txt")


def scores_of(stage: Stage, benchmark: Benchmark, config: Config, meaning: int, examples: int) -> dict[str, Any]:
    outputs = outputs_of(stage)
    return (evaluate(benchmark, outputs, None, meaning, config) if meaning else stage.summary["scores"]) | {
        "search": stage.summary["search"],
        "examples": list(zip(benchmark.sources[:examples], outputs, strict=False)),
        "outputs": str(stage.path / "outputs.txt"),
    }

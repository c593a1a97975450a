"""Search a benchmark's sources, then score the outputs."""

import shutil
import time
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lightning_upsa.config import Config
from lightning_upsa.experiments.evaluate import evaluate
from lightning_upsa.files import Benchmark, one_line, read_lines
from lightning_upsa.files.atomic import write_json, write_text
from lightning_upsa.reporting.tracking import log_search
from lightning_upsa.rewriting.engine import Engine
from lightning_upsa.rewriting.results import Results
from lightning_upsa.runs.run import Run, Stage, fingerprint, read_json
from lightning_upsa.search.statistics import CORRELATED_ROWS, Statistics
from lightning_upsa.search.trajectory import Trajectory
from lightning_upsa.training.ranks import ranks
from lightning_upsa.training.shards import shards, stored
from lightning_upsa.training.trainers import wandb_logger

SHOWN = 30  # sentences whose trajectories are kept for the report


def search(engine: Engine, benchmark: Benchmark, store: Run | None = None) -> Stage:
    """The result is kept in the engine's run, or in `store`."""
    store = store or engine.run
    stage = store.stage("searches", benchmark=fingerprint(vars(benchmark)), **engine.inputs)
    if not stage.done:
        parts = shards(benchmark.sources, len(benchmark.sources), engine.config)
        paths = stored(parts, stage.path / "partial" / "shard.json", partial(_shard, engine, benchmark))
        if ranks.leads:
            _merge(paths, benchmark, engine.config, store, stage)
            shutil.rmtree(stage.path / "partial")
    return stage


def _shard(engine: Engine, benchmark: Benchmark, texts: list[str], first: int, path: Path) -> None:
    results, shown, started = Results(texts, engine.config), {}, time.perf_counter()
    references = [benchmark.references[first + row] for row in results.rows if first + row < CORRELATED_ROWS]

    def receive(index: int, trajectories: list[Trajectory]) -> None:
        results.receive(index, trajectories)
        if first + results.rows[index] < SHOWN:
            output = results.found[results.sentences[index]][0]
            visits = next(chain.visits for chain in trajectories if any(v.text == output for v in chain.visits))
            shown[index] = {"references": references[index], "output": output, "visits": [*map(asdict, visits)]}

    statistics = engine.search(results.sentences, receive, references)
    found = {
        "outputs": [found[0] for found in results.whole()],
        "totals": [found[0].score for found in results.found.values() if found[0].score is not None],
        "statistics": vars(statistics),
        "trajectories": [shown[index] for index in sorted(shown)],
        "seconds": time.perf_counter() - started,
    }
    write_json(path, found)


def _merge(paths: list[Path], benchmark: Benchmark, config: Config, store: Run, stage: Stage) -> None:
    parts, statistics = [*map(read_json, paths)], Statistics(config.search.steps)
    outputs, totals, shown = ([x for part in parts for x in part[key]] for key in ("outputs", "totals", "trajectories"))
    for part in parts:
        statistics.merge(part["statistics"])
    write_text(stage.path / "outputs.txt", "".join(one_line(output) + "\n" for output in outputs))
    scores = evaluate(benchmark, outputs, config=config)
    stage.finish(
        scores=scores,
        search=statistics.summary(),
        by_step=statistics.by_step(),
        trajectories=shown,
        seconds=sum(part["seconds"] for part in parts),
        objective=float(np.mean(totals or [0])),
    )
    with wandb_logger(store, config, "search", f"search-{stage.id}") as logger:
        if logger:
            log_search(logger, stage.summary)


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

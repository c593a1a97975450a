"""Search a benchmark's sources, then score the outputs."""

import shutil
import time
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lightning_upsa.config import Config
from lightning_upsa.evaluation.evaluate import evaluate
from lightning_upsa.evaluation.report.tracking import log_search
from lightning_upsa.search.statistics import CORRELATED_ROWS, Statistics
from lightning_upsa.storage.atomic import write_json, write_text
from lightning_upsa.storage.corpora.stored import store_benchmark
from lightning_upsa.storage.runs.run import Run, Stage, read_json
from lightning_upsa.storage.tables import Benchmark, one_line, read_lines
from lightning_upsa.tasks.pipeline.pipeline import Pipeline
from lightning_upsa.tasks.pipeline.shards import shards
from lightning_upsa.training.curves import Curves, live_curves
from lightning_upsa.training.ranks import ranks
from lightning_upsa.training.searcher import Searcher
from lightning_upsa.training.shards import write_shards

SHOWN = 30  # sentences whose trajectories are kept for the report


def search(store: Run, pipeline: Pipeline, benchmark: Benchmark) -> Stage:
    """Return the stage that holds this search, which the leader finishes unless it is stored already."""
    stage = store.stage("searches", benchmark=store_benchmark(store, benchmark), **pipeline.inputs)
    if stage.done:
        return stage
    with live_curves(store, pipeline, "search", stage) as curves:
        parts = shards(benchmark.sources, len(benchmark.sources), pipeline.config, ranks.leads)
        paths = write_shards(
            parts, stage.path / "partial" / "shard.json", partial(_search_shard, pipeline, curves, benchmark)
        )
        if ranks.leads:
            _merge(paths, benchmark, pipeline.config, stage)
            shutil.rmtree(stage.path / "partial")
        if curves:
            log_search(curves.logger, stage.summary)
    return stage


def _search_shard(
    pipeline: Pipeline, curves: Curves | None, benchmark: Benchmark, texts: list[str], first: int, path: Path
) -> None:
    """Search one shard, whose first row is `first`, and write its outputs and statistics to `path`."""
    started, pieces, rows = time.perf_counter(), [*map(pipeline.split, texts)], dict[str, int]()
    for row, own in enumerate(pieces, first):
        for piece in own:
            rows.setdefault(piece.text, row)
    references = {sentence: benchmark.references[row] for sentence, row in rows.items() if row < CORRELATED_ROWS}
    searcher = Searcher()
    pools = searcher.predict(pipeline, list(rows), references, curves)
    best = {sentence: pipeline.select(pool)[0].hypothesis for sentence, pool in pools.items() if pool.trajectories}

    def shown(sentence: str) -> dict[str, Any]:
        output = best[sentence].text
        chain = max(pools[sentence].trajectories, key=lambda c: any(v.text == output for v in c.visits))
        return {"references": references[sentence], "output": output, "visits": [*map(asdict, chain.visits)]}

    found = {
        "outputs": [found[0] for found in pipeline.results(texts, pieces, pools)],
        "totals": [result.score for result in best.values()],
        "statistics": vars(searcher.statistics),
        "trajectories": [shown(sentence) for sentence in best if rows[sentence] < SHOWN],
        "seconds": time.perf_counter() - started,
    }
    write_json(path, found)


def _merge(paths: list[Path], benchmark: Benchmark, config: Config, stage: Stage) -> None:
    """Join the shards, score their outputs, and finish the stage."""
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


def paired_scores(
    stage: Stage, baseline: Stage, benchmark: Benchmark, meaning: int = 0, config: Config | None = None
) -> dict[str, Any]:
    """Return a search's scores against another's, row by row, with its own figures."""
    scores = evaluate(benchmark, outputs_of(stage), outputs_of(baseline), meaning, config)
    return scores | {
        "id": stage.id,
        "search": stage.summary["search"],
        "seconds": stage.summary["seconds"],
        "objective": [s.summary["objective"] for s in (stage, baseline)],
        "scored": [s.summary["search"]["scored_candidates"] for s in (stage, baseline)],
    }


def outputs_of(stage: Stage) -> list[str]:
    """Return a stored search's output for each row."""
    return read_lines(stage.path / "outputs.txt")


def scores_of(
    stage: Stage, unguided: Stage | None, benchmark: Benchmark, config: Config, meaning: int, examples: int
) -> dict[str, Any]:
    """Return what `upsa search` prints. A guided search also gets the `unguided` scores and its paired `gain`."""
    outputs, scores = outputs_of(stage), stage.summary["scores"]
    if unguided:
        scores = evaluate(benchmark, outputs, outputs_of(unguided), meaning, config)
        scores["unguided"], scores["gain"] = scores.pop("against"), scores.pop("difference")
        scores["guide"] = {key: stage.inputs["guide"][key] for key in ("kind", "k")}
    elif meaning:
        scores = evaluate(benchmark, outputs, None, meaning, config)
    return scores | {
        "search": stage.summary["search"],
        "examples": list(zip(benchmark.sources[:examples], outputs, strict=False)),
        "outputs": str(stage.path / "outputs.txt"),
    }

"""Search over training sentences and store the trajectories."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lightning_upsa.config.search import SearchConfig
from lightning_upsa.rewriting.engine import Engine
from lightning_upsa.runs.run import Stage, fingerprint
from lightning_upsa.search.selection import ranked, result
from lightning_upsa.search.trajectory import Trajectory
from lightning_upsa.text.tokens import tokenize
from lightning_upsa.training.lm import load_sentences
from lightning_upsa.training.ranks import ranks
from lightning_upsa.training.shards import shards, stored
from lightning_upsa.training.trajectories import best_later, write_shard


def collect(engine: Engine, count: int, skip: int = 0, inputs: list[str] | None = None) -> Stage:
    """Search `count` random sentences of the corpus or of `inputs`, after the first `skip` of the same shuffle."""
    corpus = inputs or load_sentences(engine.run.lm).to_dict()["text"]
    order = np.roll(np.random.default_rng(engine.config.seed).permutation(len(corpus)), -skip)[:count]
    given = {"inputs": fingerprint(inputs)} if inputs else {}
    stage = engine.run.stage("trajectories", sentences=len(order), skip=skip, **given, **engine.inputs)
    parts = shards((corpus[row] for row in order), len(order), engine.config)
    paths = stored(parts, stage.path / "shard.parquet", partial(_shard, engine))
    if ranks.leads and not stage.done:
        stage.finish(shards=[path.name for path in paths], trajectories=len(order) * engine.config.search.chains)
    return stage


def _shard(engine: Engine, texts: list[str], first: int, path: Path) -> None:
    found: dict[int, list[Trajectory]] = {}
    engine.search(texts, found.__setitem__)
    rows = [row for index in sorted(found) for row in as_rows(first + index, found[index], engine.config.search)]
    write_shard(path, rows, engine.module.recipe.objective.names, engine.run.lm.id)


def as_rows(sentence: int, trajectories: list[Trajectory], config: SearchConfig) -> Iterator[dict[str, Any]]:
    output = ranked(trajectories, config)[0]
    ends = [
        visit for chain in trajectories for visit in chain.visits if not visit.step or visit is result(chain, config)
    ]
    rivals = sorted({visit.text for visit in ends if visit.total < output.total} - {output.text})
    for chain, trajectory in enumerate(trajectories):
        length = len(tokenize(trajectory.source).tokens)
        for visit, best in zip(
            trajectory.visits, best_later([visit.total for visit in trajectory.visits]), strict=True
        ):
            yield {
                "trajectory": sentence * len(trajectories) + chain,
                "sentence": sentence,
                "step": visit.step,
                "edit": visit.edit,
                "position": visit.position,
                "source": trajectory.source,
                "text": visit.text,
                "length": length,
                "total": visit.total,
                "best_later": best,
                "output": visit is output,
                "rivals": rivals if visit is output else [],
            } | {f"term_{name}": score for name, score in visit.terms.items()}

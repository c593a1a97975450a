"""Search over training sentences and store the trajectories."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lightning_upsa.config.search import SearchConfig
from lightning_upsa.rewriting.pipeline import Pipeline
from lightning_upsa.rewriting.shards import shards
from lightning_upsa.runs.corpus import load_sentences
from lightning_upsa.runs.run import Run, Stage, fingerprint
from lightning_upsa.search.selection import ranked, result
from lightning_upsa.search.trajectory import Trajectory
from lightning_upsa.text.tokens import tokenize
from lightning_upsa.training.ranks import ranks
from lightning_upsa.training.searcher import Searcher
from lightning_upsa.training.shards import stored
from lightning_upsa.training.trajectories import best_later, write_shard


def collect(run: Run, pipeline: Pipeline, count: int, skip: int = 0, inputs: list[str] | None = None) -> Stage:
    """Search the sentences of `count` random texts of the corpus or of `inputs`, after `skip` of the same shuffle."""
    config, corpus = pipeline.config, inputs or load_sentences(run.lm)["text"].to_pylist()
    order = np.roll(np.random.default_rng(config.seed).permutation(len(corpus)), -skip)[:count]
    sentences = list(dict.fromkeys(piece.text for row in order for piece in pipeline.split(corpus[row])))
    stage = run.stage("trajectories", sentences=len(sentences), texts=fingerprint(sentences), **pipeline.inputs)
    parts = shards(sentences, len(sentences), config, ranks.leads)
    paths = stored(parts, stage.path / "shard.parquet", partial(_shard, pipeline, run.lm.id))
    if ranks.leads and not stage.done:
        stage.finish(shards=[path.name for path in paths], trajectories=len(sentences) * config.search.chains)
    return stage


def _shard(pipeline: Pipeline, lm: str, sentences: list[str], first: int, path: Path) -> None:
    pools, settings = pipeline.pools(sentences, Searcher(pipeline)), pipeline.config.search
    found = enumerate((pools[sentence].trajectories for sentence in sentences), first)
    rows = [row for index, chains in found if chains for row in as_rows(index, chains, settings)]
    write_shard(path, rows, pipeline.recipe.search.objective.names, lm)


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

"""Search over training sentences and store the trajectories."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lightning_upsa.config.search import SearchConfig
from lightning_upsa.search.merit import merits
from lightning_upsa.search.selection import chain_result, rank_visits
from lightning_upsa.search.trajectory import Trajectory, Visit
from lightning_upsa.storage.runs.corpus import load_sentences
from lightning_upsa.storage.runs.run import Run, Stage, fingerprint
from lightning_upsa.tasks.pipeline.pipeline import Pipeline
from lightning_upsa.tasks.pipeline.shards import shards
from lightning_upsa.text.tokens import is_unchanged, tokenize
from lightning_upsa.training.curves import Curves, live_curves
from lightning_upsa.training.ranks import ranks
from lightning_upsa.training.searcher import Searcher
from lightning_upsa.training.shards import write_shards
from lightning_upsa.training.trajectories import best_later, write_shard


def sample_sentences(
    run: Run, pipeline: Pipeline, count: int, skip: int = 0, inputs: list[str] | None = None
) -> list[str]:
    """Return the distinct sentences of `count` random texts, from `inputs` or else the corpus.

    The first `skip` texts of the same shuffle are passed over.
    """
    corpus = inputs or load_sentences(run.lm)["text"].to_pylist()
    order = np.roll(np.random.default_rng(pipeline.config.seed).permutation(len(corpus)), -skip)[:count]
    return list(dict.fromkeys(piece.text for row in order for piece in pipeline.split(corpus[row])))


def collect(
    run: Run, pipeline: Pipeline, count: int, skip: int = 0, inputs: list[str] | None = None, by_merit: bool = False
) -> Stage:
    """Search `count` texts, store their trajectories, and return the finished stage.

    A sentence's output is its search's result, or with `by_merit` the best state of any of its chains.
    """
    config, sentences = pipeline.config, sample_sentences(run, pipeline, count, skip, inputs)
    stage_inputs = pipeline.inputs | ({"by_merit": True} if by_merit else {})
    stage = run.stage("trajectories", sentences=len(sentences), texts=fingerprint(sentences), **stage_inputs)
    parts = shards(sentences, len(sentences), config, ranks.leads)
    with live_curves(run, pipeline, "collect", stage) as curves:
        paths = write_shards(
            parts, stage.path / "shard.parquet", partial(_collect_shard, pipeline, curves, run.lm.id, by_merit)
        )
    if ranks.leads and not stage.done:
        stage.finish(shards=[path.name for path in paths], trajectories=len(sentences) * config.search.chains)
    return stage


def _collect_shard(
    pipeline: Pipeline, curves: Curves | None, lm: str, by_merit: bool, sentences: list[str], first: int, path: Path
) -> None:
    pools, settings = Searcher().predict(pipeline, sentences, curves=curves), pipeline.config.search
    found = {index: chains for index, text in enumerate(sentences, first) if (chains := pools[text].trajectories)}
    outputs = (
        _best_by_merit(pipeline, list(found.values()))
        if by_merit
        else [rank_visits(c, settings)[0] for c in found.values()]
    )
    rows = [
        row
        for index, output in zip(found, outputs, strict=True)
        for row in as_rows(index, found[index], output, settings)
    ]
    write_shard(path, rows, pipeline.recipe.search.objective.names, lm)


def _best_by_merit(pipeline: Pipeline, searches: list[list[Trajectory]]) -> list[Visit]:
    """Return each search's state with the best merit. The input is chosen only if no state differs from it."""
    states = [
        [visit for chain in chains for visit in chain.visits if not is_unchanged(chain.source, visit.text)]
        or chains[0].visits[:1]
        for chains in searches
    ]
    found = merits(
        pipeline.models, [chains[0].source for chains in searches], [[v.text for v in own] for own in states]
    )
    return [own[np.argmax(values)] for own, values in zip(states, found, strict=True)]


def as_rows(
    sentence: int, trajectories: list[Trajectory], output: Visit, config: SearchConfig
) -> Iterator[dict[str, Any]]:
    """Yield a row of the trajectory table for each state that one sentence's chains visited."""
    ends = [
        visit
        for chain in trajectories
        for visit in chain.visits
        if not visit.step or visit is chain_result(chain, config)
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

"""Distillation: the slow default paraphrases the corpus, and the small writer learns what the critic accepts."""

import logging
from functools import partial
from pathlib import Path

from lightning_upsa.config import Config
from lightning_upsa.errors import UpsaError
from lightning_upsa.files.atomic import write_json
from lightning_upsa.rewriting.pipeline import Pipeline
from lightning_upsa.rewriting.shards import shards
from lightning_upsa.runs.run import Run, Stage, fingerprint, read_json
from lightning_upsa.runs.trained import stage_for
from lightning_upsa.training.collect import some_sentences
from lightning_upsa.training.pipelines import prepared
from lightning_upsa.training.ranks import ranks
from lightning_upsa.training.searcher import Searcher
from lightning_upsa.training.shards import stored
from lightning_upsa.training.small_writer import train_writer
from lightning_upsa.writers.distilled import asking

log = logging.getLogger(__name__)

MOST = 3  # paraphrases to learn for a sentence


def distill(run: Run, config: Config) -> Stage:
    lessons, least = _lessons(run, config), config.distill.least_confidence
    stage = stage_for(run, config, "distill", lessons=fingerprint([[path.parent.name, path.name] for path in lessons]))
    if not stage.done:
        rows = [row for path in lessons for row in read_json(path)]
        accepted = [
            [(asking(row["source"]), one["text"]) for one in row["candidates"] if one["confidence"] >= least]
            for row in rows
        ]
        if len(examples := [own[:MOST] for own in accepted if own]) < 2:
            raise UpsaError("the critic accepted too few paraphrases to learn from: raise --sentences")
        train_writer(run, stage, config, "distill", examples, sentences=len(rows), accepted=len(examples))
    stage.make_current()
    return stage


def _lessons(run: Run, config: Config) -> list[Path]:
    """The teacher is dropped on return, so that the student has its memory."""
    teacher = prepared(run, config)
    if not teacher.models.parts.get("writer.model"):
        raise UpsaError("there is no writer to learn from: mend what the warning above names, or give --writer")
    sentences = some_sentences(run, teacher, config.distill.sentences)
    # Not by their number, so that asking for more sentences goes on from those that are done.
    stage = run.stage("lessons", **teacher.inputs)
    parts = shards(sentences, len(sentences), config, ranks.leads)
    return stored(parts, stage.path / "shard.json", partial(_shard, teacher))


def _shard(teacher: Pipeline, sentences: list[str], first: int, path: Path) -> None:
    pools = teacher.pools(sentences, Searcher(teacher)).values()
    candidates = ([{"text": one.text, "confidence": one.confidence} for one in pool.allowed] for pool in pools)
    write_json(path, [{"source": pool.source, "candidates": own} for pool, own in zip(pools, candidates, strict=True)])

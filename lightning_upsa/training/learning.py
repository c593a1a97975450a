"""Search and learn on a user's text: the search's winners teach the writer, and a reviewer's decisions the critic."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from lightning_upsa.config import Config
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.atomic import write_json
from lightning_upsa.storage.runs.default import CRITIC, QUICK_WRITER, SHIPPED, WRITER, adapter_stage, base_model_name
from lightning_upsa.storage.runs.lessons import ACCEPTED, Lesson
from lightning_upsa.storage.runs.run import Run, Stage, read_json
from lightning_upsa.tasks.pipeline.pipeline import Pipeline
from lightning_upsa.tasks.pipeline.shards import shards
from lightning_upsa.text.english.stand_ins import StandIns
from lightning_upsa.text.english.wording import is_minor
from lightning_upsa.training.collect import sample_sentences
from lightning_upsa.training.pipelines import build_pipeline
from lightning_upsa.training.ranks import ranks
from lightning_upsa.training.searcher import Searcher
from lightning_upsa.training.shards import write_shards
from lightning_upsa.training.teaching import teach_critic, teach_writer

log = logging.getLogger(__name__)


def learn(run: Run, config: Config, rounds: int, decided: Sequence[Lesson]) -> None:
    """Train the run's own writer, and with `decided` lessons its own critic, and make them current.

    Both start from the shipped ones, so that a command that is run again finds its finished stages.
    """
    settings, decided = config.learn, [_insert_stand_ins(one) for one in decided]
    stages = {WRITER: adapter_stage(None, WRITER), CRITIC: adapter_stage(None if decided else run, CRITIC)}
    if decided:
        stages[CRITIC] = teach_critic(run, config, settings, decided, (), stages[CRITIC])
    accepted = [one._replace(label="") for one in decided if one.label == ACCEPTED]
    for index in range(rounds):
        log.info("Round %d of %d.", index + 1, rounds)
        found = winners(run, config, settings.sentences, settings.least_confidence, index, stages)
        stages[WRITER] = teach_writer(run, WRITER, config, settings, [*found, *accepted], stages[WRITER])
    for stage in stages.values():
        if not stage.path.is_relative_to(SHIPPED):
            stage.make_current()


def distill(run: Run, config: Config) -> None:
    """Train a small writer on the winners of a large one, and make it current."""
    settings, quick = config.distill, adapter_stage(None, QUICK_WRITER)
    found = winners(run, config, settings.sentences, settings.least_confidence)
    start = quick if settings.model == base_model_name(quick) else settings.model
    # `writer.base` names the teacher's base model, which is not the student's.
    student_config = config.model_copy(update={"writer": config.writer.model_copy(update={"base": None})})
    teach_writer(run, "distill", student_config, settings, found, start).make_current()


def winners(
    run: Run, config: Config, count: int, least: float, skipped_rounds: int = 0, stages: dict[str, Stage] | None = None
) -> list[Lesson]:
    """Return, as lessons, each search's best result if the critic's confidence in it reaches `least`.

    The teacher's pipeline is dropped on return, to free its memory.
    """
    teacher = build_pipeline(run, config, stages)
    sentences = sample_sentences(run, teacher, count, skipped_rounds * count)
    # The count is left out of the stage's key, so that asking for more sentences reuses those that are done.
    stage = run.stage("lessons", **teacher.inputs)
    parts = shards(sentences, len(sentences), config, ranks.leads)
    rows = [
        row
        for path in write_shards(parts, stage.path / "shard.json", partial(_search_shard, teacher))
        for row in read_json(path)
    ]
    best = [(row["source"], row["candidates"][0]) for row in rows if row["candidates"]]
    found = [
        _insert_stand_ins(Lesson(config.task_class.like, _style(config), source, one["text"]))
        for source, one in best
        # A writer that learns timid paraphrases writes only those.
        if (one["confidence"] or 0) >= least and not (config.task == "paraphrase" and is_minor(source, one["text"]))
    ]
    if len(found) < 2:
        raise UpsaError("the critic accepted too few results to learn from: raise --sentences")
    log.info("The critic accepted the results for %d of %d sentences.", len(found), len(rows))
    return found


def _search_shard(teacher: Pipeline, sentences: list[str], first: int, path: Path) -> None:
    pools = Searcher().predict(teacher, sentences).values()
    results = ([{"text": one.text, "confidence": one.confidence} for one in teacher.recipe.select(p)] for p in pools)
    write_json(path, [{"source": pool.source, "candidates": own} for pool, own in zip(pools, results, strict=True)])


def _style(config: Config) -> str:
    return next(iter(config.options.styles), "")


def _insert_stand_ins(lesson: Lesson) -> Lesson:
    """Return the lesson with stand-ins in the place of its locked spans, as the models see it."""
    hide = StandIns(lesson.source, lesson.task != "correct").hide
    return lesson._replace(source=hide(lesson.source), output=hide(lesson.output))

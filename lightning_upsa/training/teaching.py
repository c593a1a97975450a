"""Teach lessons to the writer or to the critic. Each may go on from what it has learned before."""

import logging
import zlib
from collections.abc import Sequence
from typing import Any

import pytorch_lightning as pl
from datasets import Dataset

from lightning_upsa.config import Config
from lightning_upsa.config.learning import Schedule
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.critic import Critic
from lightning_upsa.models.devices import device_of, is_mixed
from lightning_upsa.models.drafting.protocol import Request
from lightning_upsa.models.hub import identity
from lightning_upsa.models.kernels.int8 import has_int8, quantize
from lightning_upsa.models.writer import Writer
from lightning_upsa.storage.revisions import pin_revision
from lightning_upsa.storage.runs.default import base_model_name
from lightning_upsa.storage.runs.lessons import ACCEPTED, Lesson
from lightning_upsa.storage.runs.run import Run, Stage, fingerprint
from lightning_upsa.text.prompts import instruction
from lightning_upsa.training.datamodule import DataModule
from lightning_upsa.training.regressor import CriticTraining
from lightning_upsa.training.seq2seq import WriterTraining
from lightning_upsa.training.trainers import train

log = logging.getLogger(__name__)

RANK = 8
WRITER_VALID, CRITIC_VALID = 0.02, 0.1  # the shares of the sources that validate. The critic's also calibrate it.


def teach_writer(
    run: Run, kind: str, config: Config, schedule: Schedule, lessons: Sequence[Lesson], start: Stage | str
) -> Stage:
    """Train a writer's adapter on the lessons, and return the finished stage.

    `start` is the writer to go on from, or the name of a pretrained model.
    """
    stage = _stage(run, kind, config, schedule, lessons, start)
    if not stage.done:
        model = _build_module(WriterTraining, Writer, config, "writer", start)
        prompts = [
            Request(instruction(one.task, [one.style], _limit(one), one.topic), one.source).prompt for one in lessons
        ]
        outputs = [one.output for one in lessons]
        # Both sides count, since either is padded to the longest of its batch.
        sizes = zip(model.network.pieces(prompts), model.network.output_pieces(outputs), strict=True)
        lengths = [1000 * (len(given) // 3) + len(wanted) for given, wanted in sizes]
        rows = {"source": prompts, "text": outputs, "length": lengths}
        _train(model, rows, validation_mask(lessons, WRITER_VALID), schedule, run, stage, config)
    return stage


def teach_critic(
    run: Run,
    config: Config,
    schedule: Schedule,
    lessons: Sequence[Lesson],
    synthetic: Sequence[Lesson],
    start: Stage | str,
) -> Stage:
    """Train a critic's adapter on labelled lessons, and return the finished stage.

    The `synthetic` lessons were made by rule and are easier than real ones, so they never validate.
    """
    stage = _stage(run, "critic", config, schedule, [*lessons, *synthetic], start)
    if not stage.done:
        model = _build_module(CriticTraining, Critic, config, "critic", start)
        valid = validation_mask(lessons, CRITIC_VALID)
        unseen = {one.source for one, held in zip(lessons, valid, strict=True) if held}
        every = [*lessons, *(one for one in synthetic if one.source not in unseen)]
        rows = {
            "task": [one.task for one in every],
            "source": [one.source for one in every],
            "text": [one.output for one in every],
            "mended": [one.mended for one in every],
            "target": [one.label == ACCEPTED for one in every],
            "length": model.network.lengths([(one.task, one.source, one.output) for one in every]),
        }
        _train(model, rows, valid + [False] * (len(every) - len(valid)), schedule, run, stage, config)
    return stage


def _stage(
    run: Run, kind: str, config: Config, schedule: Schedule, lessons: Sequence[Lesson], start: Stage | str
) -> Stage:
    settings = schedule.model_dump(include=set(Schedule.model_fields))
    origin = pin_revision(start, config.revisions) if isinstance(start, str) else start.id
    return run.stage(kind, start=origin, lessons=fingerprint(lessons), settings=settings, seed=config.seed)


def _build_module(module: Any, kind: Any, config: Config, section: str, start: Stage | str) -> Any:
    """Return a `module` that trains a network of class `kind`, new or loaded from `start`."""
    pl.seed_everything(config.seed, verbose=False)
    setting, copy = f"{section}.base", getattr(config, section).base
    base = pin_revision(start if isinstance(start, str) else copy or base_model_name(start), config.revisions)
    network = kind(base, RANK, setting) if isinstance(start, str) else kind.load(start.path, setting, base)
    model = module.from_network(network)
    model.name, model.base = section, identity(base, setting)
    if has_int8(device_of(config.trainer)) and not is_mixed(config.trainer, training=True):
        quantize(model, training=True)
    return model.eval()  # with no dropout, since no lesson comes twice


def _limit(lesson: Lesson) -> int | None:
    """Return the length to ask of a summary, which may use a little less."""
    return len(lesson.output.split()) + _hash(lesson.source) % 3 if lesson.task == "summarize" else None


def validation_mask(lessons: Sequence[Lesson], share: float) -> list[bool]:
    """Return which lessons validate. It goes by a hash of the source, so that no later round trains on one."""
    hashes = [_hash(one.source) / 2**32 for one in lessons]
    if len(set(hashes)) < 2:
        raise UpsaError("one sentence is too little to learn from: give more")
    least, most = min(hashes), max(hashes)
    return [value == least or value < min(share, most) for value in hashes]


def _hash(text: str) -> int:
    return zlib.crc32(text.encode())


def _train(
    model: Any, rows: dict[str, Any], valid: list[bool], schedule: Schedule, run: Run, stage: Stage, config: Config
) -> None:
    table = Dataset.from_dict(rows)
    splits = {
        name: table.select([at for at, held in enumerate(valid) if held == wanted], keep_in_memory=True)
        for name, wanted in (("train", False), ("valid", True))
    }
    log.info("Teaching the %s %d lessons.", model.name, len(splits["train"]))
    data = DataModule(model.collate, schedule.batch_size, **splits)
    examples = {name: len(own) for name, own in splits.items()}
    train(model, data, schedule, run, stage, config, examples=examples, base=model.base)

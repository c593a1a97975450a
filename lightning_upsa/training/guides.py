"""Train a guide on stored trajectories."""

import logging
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pytorch_lightning as pl
from datasets import Dataset

from lightning_upsa.config import Config
from lightning_upsa.config.search import GuideKind
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.regressor import Regressor
from lightning_upsa.models.seq2seq import Seq2Seq
from lightning_upsa.runs.run import Run, Stage
from lightning_upsa.training.datamodule import Collate, DataModule
from lightning_upsa.training.lm import load_vocabulary
from lightning_upsa.training.modules import Model
from lightning_upsa.training.trainers import train
from lightning_upsa.training.trajectories import read_view

log = logging.getLogger(__name__)


def current_guide(run: Run, config: Config, kind: GuideKind) -> Stage:
    """The run's guide of this kind. If it has none, one is trained."""
    stage = run.current(kind)
    if stage is None:
        trajectories = current_trajectories(run)
        log.info("The run has no %s guide yet, so it is trained first.", kind)
        stage = train_guide(run, config, kind, trajectories)
        stage.make_current()
    if stage.inputs["lm"] != run.lm.id:
        raise UpsaError(
            f"the {kind} guide belongs to another language model or vocabulary: "
            f"run `upsa collect --run {run.path}`, then `upsa train-guide {kind} --run {run.path}`"
        )
    learned = Stage(run.path / "trajectories" / stage.inputs["trajectories"])
    if learned.path.exists() and Config(recipe=learned.inputs["recipe"]).task != config.task:
        raise UpsaError(
            f"the {kind} guide was trained for another task: "
            f"run `upsa collect --run {run.path} --config {config.task}`, "
            f"then `upsa train-guide {kind} --run {run.path}`"
        )
    return stage


def current_trajectories(run: Run) -> Stage:
    stage = run.current("trajectories")
    if stage is None:
        raise UpsaError(f"a guide learns from trajectories, and the run has none: run `upsa collect --run {run.path}`")
    if stage.inputs["lm"] != run.lm.id:
        raise UpsaError(
            f"the trajectories belong to another language model or vocabulary: run `upsa collect --run {run.path}`"
        )
    return stage


def train_guide(run: Run, config: Config, kind: GuideKind, trajectories: Stage, parent: Stage | None = None) -> Stage:
    """With a `parent`, training goes on from that guide's weights."""
    settings = config.seq2seq if kind == "seq2seq" else config.regressor
    stage = run.stage(
        kind,
        lm=run.lm.id,
        trajectories=trajectories.id,
        parent=parent and parent.id,
        settings=settings.model_dump(),
        seed=config.seed,
    )
    if not stage.done:
        with tempfile.TemporaryDirectory(dir=stage.path, ignore_cleanup_errors=True) as cache:
            splits = read_view(
                [trajectories.path / name for name in trajectories.summary["shards"]], kind, run.lm.id, Path(cache)
            )
            log.info("Training the %s guide on %d examples.", kind, len(splits["train"]))
            pl.seed_everything(config.seed, verbose=False)
            model, collate = (
                _seq2seq(run, config, parent)
                if kind == "seq2seq"
                else _regressor(config, kind, splits["train"], parent)
            )
            data = DataModule(collate, settings.batch_size, **splits)
            examples = {name: len(rows) for name, rows in splits.items()}
            train(model.train().requires_grad_(True), data, settings, run, stage, config, examples=examples)
    shown = ", ".join(f"{key} {value:.3f}" for key, value in stage.summary.items() if key.startswith("valid_"))
    log.info("The %s guide is ready: %s.", kind, shown)
    return stage


def _seq2seq(run: Run, config: Config, parent: Stage | None) -> tuple[Model, Collate]:
    vocabulary, settings = load_vocabulary(run.lm), config.seq2seq
    words = min(settings.words or len(vocabulary), len(vocabulary))
    sizes = (settings.layers, settings.heads, settings.size, settings.dropout, settings.copy_words)
    model = Seq2Seq.load(parent.path) if parent else Seq2Seq(words, *sizes)
    model.margin_weight = settings.margin_weight
    return model, partial(model.collate, vocabulary, settings.margin_weight > 0)


def _regressor(config: Config, kind: GuideKind, rows: Dataset, parent: Stage | None) -> tuple[Model, Collate]:
    if parent:
        model = Regressor.load(parent.path)
    else:
        targets = np.asarray(rows.with_format("numpy")["target"][:])
        spread = float(targets.mean()), max(float(targets.std()), 1e-6)
        model = Regressor.pretrained(kind, config.regressor.model, config.regressor.dropout, *spread)
    return model, model.collate

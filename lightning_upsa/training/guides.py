"""Train a guide on stored trajectories."""

import logging
import tempfile
from pathlib import Path
from typing import Any

import pytorch_lightning as pl

from lightning_upsa.config import Config
from lightning_upsa.config.search import GUIDES, GuideKind
from lightning_upsa.storage.runs.run import Run, Stage
from lightning_upsa.training.datamodule import DataModule
from lightning_upsa.training.regressor import RegressorTraining
from lightning_upsa.training.seq2seq import WordTransformerTraining
from lightning_upsa.training.trainers import train
from lightning_upsa.training.trajectories import read_view

log = logging.getLogger(__name__)

TRAININGS: dict[str, Any] = {"regressor": RegressorTraining, "seq2seq": WordTransformerTraining}  # by config section


def train_guide(run: Run, config: Config, kind: GuideKind, trajectories: Stage, parent: Stage | None = None) -> Stage:
    """With a `parent`, training goes on from that guide's weights."""
    settings = getattr(config, section := GUIDES[kind].model)
    # A paraphrase that is a copy teaches copying. A correction that is one teaches restraint.
    copies = not GUIDES[kind].outputs_only or trajectories.inputs["task"] != "paraphrase"
    stage = run.stage(
        kind,
        lm=run.lm.id,
        trajectories=trajectories.id,
        parent=parent and parent.id,
        settings=settings.model_dump(),
        seed=config.seed,
        **({} if copies else {"copies": False}),
    )
    if not stage.done:
        with tempfile.TemporaryDirectory(dir=stage.path, ignore_cleanup_errors=True) as cache:
            shards = [trajectories.path / name for name in trajectories.summary["shards"]]
            splits = read_view(shards, kind, run.lm.id, Path(cache), copies)
            log.info("Training the %s guide on %d examples.", kind, len(splits["train"]))
            pl.seed_everything(config.seed, verbose=False)
            model = TRAININGS[section].start(run, config, kind, splits["train"], parent)
            data = DataModule(model.collate, settings.batch_size, **splits)
            examples = {name: len(rows) for name, rows in splits.items()}
            train(model.train().requires_grad_(True), data, settings, run, stage, config, examples=examples)
    shown = ", ".join(f"{key} {value:.3f}" for key, value in stage.summary.items() if key.startswith("valid_"))
    log.info("The %s guide is ready: %s.", kind, shown)
    return stage

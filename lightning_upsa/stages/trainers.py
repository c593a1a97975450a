"""Lightning Trainers set up one way for every stage: quiet, on standard error, and logging offline."""

import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import ModelCheckpoint, TQDMProgressBar
from pytorch_lightning.loggers import CSVLogger, Logger, WandbLogger
from tqdm import tqdm

from lightning_upsa.config import Config
from lightning_upsa.config.learning import Schedule
from lightning_upsa.data.datamodule import DataModule
from lightning_upsa.data.run import Run, Stage
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.base import Model

log = logging.getLogger(__name__)

for _name in ("pytorch_lightning", "lightning_fabric"):
    logging.getLogger(_name).setLevel(logging.WARNING)
for _advice in ("does not have many workers", "exists and is not empty", "LeafSpec", "ended before the epoch ended"):
    warnings.filterwarnings("ignore", f".*{_advice}")


class ProgressBar(TQDMProgressBar):
    """Lightning's bar, moved to standard error: standard output carries results."""

    def __init__(self) -> None:
        super().__init__(refresh_rate=1 if sys.stderr.isatty() else 100)

    def init_train_tqdm(self) -> Any:
        return tqdm(dynamic_ncols=True, unit="batch")

    def init_validation_tqdm(self) -> Any:
        return tqdm(disable=True)

    def get_metrics(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return {key: value for key, value in super().get_metrics(*args, **kwargs).items() if key != "v_num"}


@contextmanager
def wandb_logger(run: Run, config: Config, job: str, name: str) -> Iterator[WandbLogger | None]:
    """A W&B run for one stage, grouped with the run directory's other stages."""
    if config.trainer.wandb == "disabled":
        yield None
        return
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    os.environ.setdefault("WANDB_SILENT", str(config.trainer.wandb == "offline"))
    import wandb

    try:
        experiment = wandb.init(
            project=config.trainer.project,
            group=run.path.resolve().name,
            job_type=job,
            name=name,
            dir=run.path,
            mode=config.trainer.wandb,
            config=config.model_dump(),
            settings=wandb.Settings(console="off"),
        )
    except wandb.Error as error:
        raise UpsaError(f"W&B did not start ({error}): run `wandb login`, or set trainer.wandb=offline") from None
    with experiment:
        yield WandbLogger(experiment=experiment, save_dir=run.path)


def make_trainer(config: Config, *loggers: Logger | None, **options: Any) -> pl.Trainer:
    try:
        return pl.Trainer(
            accelerator=config.trainer.accelerator,
            devices=1,
            logger=[logger for logger in loggers if logger] or False,
            enable_model_summary=False,
            **options,
        )
    except (ValueError, pl.utilities.exceptions.MisconfigurationException):
        raise UpsaError(
            f"the accelerator {config.trainer.accelerator} is not available: set trainer.accelerator=auto"
        ) from None


def train(
    model: Model, data: DataModule, schedule: Schedule, run: Run, stage: Stage, config: Config
) -> dict[str, float]:
    """Train, or go on from the stage's last checkpoint. Saves the best weights and returns their validation figures."""
    model.schedule = schedule
    best = ModelCheckpoint(stage.path, "best", monitor=f"{model.name}/valid_loss", enable_version_counter=False)
    latest = ModelCheckpoint(stage.path, "last", train_time_interval=timedelta(minutes=1), enable_version_counter=False)
    checkpoints = sorted(stage.path.glob("*.ckpt"), key=lambda path: path.stat().st_mtime)
    if checkpoints:
        log.info("Resuming from %s.", checkpoints[-1])
    with wandb_logger(run, config, "train", model.name) as logger:
        trainer = make_trainer(
            config,
            logger,
            CSVLogger(stage.path, "history"),
            max_epochs=schedule.epochs,
            gradient_clip_val=1.0,
            callbacks=[best, latest, *([ProgressBar()] if config.trainer.progress else [])],
            enable_progress_bar=config.trainer.progress,
            num_sanity_val_steps=0,
            log_every_n_steps=min(20, len(data.splits["train"])),
        )
        trainer.fit(model, data, ckpt_path=checkpoints[-1] if checkpoints else None, weights_only=True)
    model.load_state_dict(torch.load(stage.path / "best.ckpt", "cpu", weights_only=True)["state_dict"])
    judge = make_trainer(config, enable_progress_bar=False, enable_checkpointing=False)
    figures = judge.validate(model, data, verbose=False)[0]
    model.save(stage.path)
    return {key.removeprefix(f"{model.name}/"): value for key, value in figures.items()}

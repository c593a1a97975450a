"""Lightning Trainers set up one way for every stage: quiet, on standard error, and logging offline."""

import io
import logging
import os
import signal
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from lightning_fabric.plugins.environments import LightningEnvironment
from pytorch_lightning.callbacks import ModelCheckpoint, TQDMProgressBar
from pytorch_lightning.loggers import CSVLogger, Logger, WandbLogger
from pytorch_lightning.plugins.io import TorchCheckpointIO
from pytorch_lightning.strategies import DDPStrategy
from tqdm import tqdm

from lightning_upsa.config import Config
from lightning_upsa.config.learning import Schedule
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.devices import device_of, is_mixed, ran_out_of_memory
from lightning_upsa.storage.atomic import write_bytes
from lightning_upsa.storage.runs.run import Run, Stage
from lightning_upsa.training.datamodule import DataModule
from lightning_upsa.training.modules import Training
from lightning_upsa.training.ranks import ranks

log = logging.getLogger(__name__)

IGNORED_WARNINGS = (  # Lightning's warnings about choices that are deliberate here
    "does not have many workers",
    "exists and is not empty",
    "LeafSpec",
    "in eval mode at the start of training",
    "ended before the epoch ended",
    "`srun` command",
    "GPU available but not used",
)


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


class Checkpoints(TorchCheckpointIO):
    """Writes checkpoints atomically. Lightning's go through the temporary folder, which may be on another disk."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        torch.save(checkpoint, data := io.BytesIO())
        write_bytes(Path(path), data.getvalue())


@contextmanager
def wandb_logger(run: Run, config: Config, job: str, name: str) -> Iterator[WandbLogger | None]:
    """Yield the logger of one stage's W&B run, grouped with the run directory's others, or None if none is kept."""
    if config.trainer.wandb == "disabled" or not ranks.leads:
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
            config=config.model_dump(exclude={"endpoint"}),  # its URL may hold a secret, as may the command line
            settings=wandb.Settings(console="off", x_disable_meta=True),
        )
    except wandb.Error as error:
        raise UpsaError(f"W&B did not start ({error}): run `wandb login`, or set trainer.wandb=offline") from None
    status = 1
    try:  # the experiment's own `with` prints a traceback for whatever ends it
        yield WandbLogger(experiment=experiment, save_dir=run.path)
        status = 0
    finally:
        experiment.finish(status)


@contextmanager
def exit_on_signal(trainer: pl.Trainer) -> Iterator[pl.Trainer]:
    """Yield the trainer, and make SIGTERM and Ctrl-C end it as they usually do. Lightning exits with 0 and 1."""
    try:
        yield trainer
    except SystemExit as stop:
        if isinstance(stop.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        if not trainer.received_sigterm:
            raise
    if trainer.received_sigterm:
        raise SystemExit(128 + signal.SIGTERM)


def training_precision(config: Config) -> str:
    """Return Lightning's name for the precision to train in."""
    return "bf16-mixed" if is_mixed(config.trainer, training=True) else "32-true"


def make_trainer(config: Config, *loggers: Logger | None, **options: Any) -> pl.Trainer:
    """Return a quiet Trainer. Unless `options` say otherwise, it keeps to this process's device and leaves no file."""
    for name in ("pytorch_lightning", "lightning_fabric"):  # not on import, which would silence a researcher's Trainer
        logging.getLogger(name).setLevel(logging.WARNING)
    for advice in IGNORED_WARNINGS:
        warnings.filterwarnings("ignore", f".*{advice}")
    device = device_of(config.trainer)
    alone: dict[str, Any] = {
        "devices": 1 if device.index is None else [device.index],
        "plugins": [LightningEnvironment()],
        "enable_progress_bar": False,
        "enable_checkpointing": False,
    }
    logger = [logger for logger in loggers if logger] or False
    return pl.Trainer(accelerator=device.type, logger=logger, enable_model_summary=False, **alone | options)


def train(
    model: Training, data: DataModule, schedule: Schedule, run: Run, stage: Stage, config: Config, **summary: Any
) -> None:
    """Train, or go on from the stage's last checkpoint. The best weights and their figures finish the stage."""
    started, model.schedule = time.perf_counter(), schedule
    with ranks.writing(run.path):
        with wandb_logger(run, config, "train", model.name) as logger:
            trainer = _make_fit_trainer(
                model, stage, config, logger, min(20, max(len(data.splits["train"]) // ranks.count, 1))
            )
            checkpoints = sorted(stage.path.glob("*.ckpt"), key=lambda path: path.stat().st_mtime)
            if checkpoints and _weights(checkpoints[-1]):
                log.info("Resuming from %s.", checkpoints[-1])
            try:
                with exit_on_signal(trainer):
                    trainer.fit(model, data, ckpt_path=checkpoints[-1] if checkpoints else None, weights_only=True)
            except RuntimeError as error:
                if not ran_out_of_memory(error):
                    raise
                raise UpsaError("training ran out of memory: lower the model's batch_size") from None
        ranks.wait()
        model.load_state_dict(_weights(stage.path / "best.ckpt"))
        figures = {key: float(value) for key, value in trainer.callback_metrics.items() if "/valid_" in key}
        if schedule.epochs > 1 or not figures or ranks.count > 1:  # otherwise they already describe these weights
            with exit_on_signal(make_trainer(config)) as validator:
                figures = dict(validator.validate(model, data, verbose=False)[0])
        if ranks.leads:
            model.network.save(stage.path)
            named = {key.removeprefix(f"{model.name}/"): value for key, value in figures.items()}
            stage.finish(**named, **summary, seconds=time.perf_counter() - started)
        ranks.wait()


def _make_fit_trainer(
    model: Training, stage: Stage, config: Config, logger: Logger | None, log_every: int
) -> pl.Trainer:
    """Return a Trainer that keeps the best and the last checkpoints, and uses all the command's processes."""
    interval = timedelta(seconds=config.trainer.checkpoint_seconds)
    best = ModelCheckpoint(stage.path, "best", monitor=f"{model.name}/valid_loss", enable_version_counter=False)
    latest = ModelCheckpoint(stage.path, "last", train_time_interval=interval, enable_version_counter=False)
    shown, together = config.trainer.progress and ranks.leads, dict[str, Any]()
    if ranks.fabric:
        strategy = DDPStrategy(find_unused_parameters=True)  # a BERT's pooler may be unused
        together = {"strategy": strategy, "devices": ranks.devices, "num_nodes": ranks.nodes}
    return make_trainer(
        config,
        logger,
        CSVLogger(stage.path, "history"),
        max_epochs=model.schedule.epochs,
        precision=training_precision(config),
        plugins=[Checkpoints(), ranks.fabric.strategy.cluster_environment if together else LightningEnvironment()],
        callbacks=[best, latest, *([ProgressBar()] if shown else [])],
        enable_checkpointing=True,
        enable_progress_bar=shown,
        num_sanity_val_steps=0,
        log_every_n_steps=log_every,
        **together,
    )


def _weights(checkpoint: Path) -> dict[str, Any]:
    """Return a checkpoint's weights. Only tensors and plain values are unpickled."""
    try:
        return torch.load(checkpoint, "cpu", weights_only=True)["state_dict"]
    except Exception:
        raise UpsaError(
            f"{checkpoint} is missing or damaged: delete that folder's .ckpt files, and train again"
        ) from None

"""What the trained models share: the optimiser, its schedule, and weights that load without pickle."""

import math
from pathlib import Path
from typing import Any, Self

import pytorch_lightning as pl
import torch
from safetensors import SafetensorError
from safetensors.torch import load_model, save_model

from lightning_upsa.config.learning import Schedule
from lightning_upsa.data.atomic import atomic, write_json
from lightning_upsa.data.run import read_json
from lightning_upsa.errors import UpsaError


def drain(metric: Any) -> torch.Tensor:
    """A running metric's value. It then starts afresh."""
    value = metric.compute()
    metric.reset()
    return value


class Model(pl.LightningModule):
    """A subclass saves its hyperparameters, which are primitives, and logs `{name}/valid_loss`."""

    name: str
    schedule = Schedule()

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.AdamW(
            self.parameters(), self.schedule.learning_rate, weight_decay=self.schedule.weight_decay, fused=True
        )
        steps = int(self.trainer.estimated_stepping_batches)
        warmup = int(steps * self.schedule.warmup)

        def rate(step: int) -> float:
            if step < warmup:
                return (step + 1) / warmup
            return (1 + math.cos(math.pi * (step - warmup) / max(steps - warmup, 1))) / 2

        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, rate)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}

    def save(self, folder: Path) -> None:
        write_json(folder / "model.json", dict(self.hparams))
        with atomic(folder / "model.safetensors") as scratch:
            save_model(self, str(scratch))

    @classmethod
    def load(cls, folder: Path) -> Self:
        with torch.random.fork_rng(devices=[]):  # initial weights must not use up the caller's randomness
            model = cls(**read_json(folder / "model.json"))
        try:
            load_model(model, folder / "model.safetensors")
        except (OSError, SafetensorError, RuntimeError):
            raise UpsaError(
                f"the weights in {folder} are missing or damaged: delete that folder and train again"
            ) from None
        return model.eval().requires_grad_(False)

"""What the trained models share: the optimiser, its schedule, and weights that load without pickle."""

import math
from pathlib import Path
from typing import Any, Self

import pytorch_lightning as pl
import torch
from safetensors import SafetensorError
from safetensors.torch import load_model, save_model

from lightning_upsa.config.learning import Schedule
from lightning_upsa.files.atomic import atomic, write_json
from lightning_upsa.runs.run import read_json, reading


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

    def configure_gradient_clipping(self, *args: Any, **kwargs: Any) -> None:
        """Lightning's own refuses a fused optimiser in mixed precision, though bfloat16 needs no loss scaling."""
        torch.nn.utils.clip_grad_norm_(self.parameters(), 1.0)

    def save(self, folder: Path) -> None:
        write_json(folder / "model.json", dict(self.hparams))
        with atomic(folder / "model.safetensors") as scratch:
            try:
                save_model(self, str(scratch))
            except SafetensorError as error:
                raise OSError(str(error)) from None

    @classmethod
    def load(cls, folder: Path) -> Self:
        # Initial weights must not use up the caller's randomness.
        with reading(folder / "model.json"), torch.random.fork_rng(devices=[]):
            model = cls(**read_json(folder / "model.json"))
        with reading(folder / "model.safetensors"):
            load_model(model, folder / "model.safetensors")
        return model.eval().requires_grad_(False)

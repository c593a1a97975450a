"""What the LightningModules share: the optimiser and its schedule."""

import math
from typing import Any

import pytorch_lightning as pl
import torch

from lightning_upsa.config.learning import Schedule
from lightning_upsa.models.stored import Stored


def drain(metric: Any) -> torch.Tensor:
    """A running metric's value. It then starts afresh."""
    value = metric.compute()
    metric.reset()
    return value


class Training(Stored, pl.LightningModule):
    """Mixed into a plain model, whose weights keep their names. A subclass logs `{name}/valid_loss`."""

    name: str
    schedule = Schedule()

    def configure_optimizers(self) -> Any:
        learning = [weight for weight in self.parameters() if weight.requires_grad]
        optimizer = torch.optim.AdamW(
            learning, self.schedule.learning_rate, weight_decay=self.schedule.weight_decay, fused=True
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

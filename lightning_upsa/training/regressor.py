"""How the value and max-value guides learn."""

from typing import Any, Self

import numpy as np
import torch
from datasets import Dataset
from torch import Tensor
from torch.nn.functional import mse_loss
from torchmetrics.aggregation import CatMetric

from lightning_upsa.config import Config
from lightning_upsa.models.regressor import Regressor
from lightning_upsa.runs.run import Run, Stage
from lightning_upsa.text.tokens import tokenize
from lightning_upsa.training.modules import Training, drain


class RegressorTraining(Regressor, Training):
    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self.predictions, self.targets = CatMetric(), CatMetric()

    @classmethod
    def start(cls, run: Run, config: Config, kind: str, rows: Dataset, parent: Stage | None) -> Self:
        if parent:
            return cls.load(parent.path)
        targets = np.asarray(rows.with_format("numpy")["target"][:])
        spread = float(targets.mean()), max(float(targets.std()), 1e-6)
        return cls.pretrained(kind, config.regressor.model, config.regressor.dropout, *spread)

    def collate(self, rows: dict[str, list[Any]]) -> tuple[dict[str, Tensor], Tensor]:
        sources, states = ([tokenize(text).words for text in rows[column]] for column in ("source", "text"))
        return self.encode(sources, states), torch.tensor(rows["target"])

    def training_step(self, batch: tuple[dict[str, Tensor], Tensor]) -> Tensor:
        loss = mse_loss(self(batch[0]), batch[1]) / self.deviation**2
        self.log(f"{self.name}/train_loss", loss, prog_bar=True)
        return loss

    def validation_step(self, batch: tuple[dict[str, Tensor], Tensor]) -> None:
        self.predictions.update(self(batch[0]))
        self.targets.update(batch[1])

    def on_validation_epoch_end(self) -> None:
        from scipy.stats import spearmanr  # torchmetrics' overflows on many ties

        predictions, targets = drain(self.predictions).view(-1).cpu(), drain(self.targets).view(-1).cpu()
        error = float(mse_loss(predictions, targets))
        figures = {
            "valid_loss": error / self.deviation**2,
            "valid_mse": error,
            "valid_mse_of_mean": float((targets - self.mean).square().mean()),
            "valid_spearman": float(torch.tensor(spearmanr(predictions, targets).statistic).nan_to_num()),
        }
        self.log_dict({f"{self.name}/{key}": value for key, value in figures.items()})

"""How a cross-encoder learns a number for an input and an output: the value guides, and the critic."""

from typing import Any, Self

import numpy as np
import torch
from datasets import Dataset
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss, one_hot
from torchmetrics.aggregation import CatMetric
from torchmetrics.functional.classification import binary_auroc

from lightning_upsa.config import Config
from lightning_upsa.models.critic import TASKS, Critic, Pair
from lightning_upsa.models.regressor import Regressor
from lightning_upsa.storage.runs.run import Run, Stage
from lightning_upsa.text.tokens import tokenize
from lightning_upsa.training.modules import Training, drain

Batch = tuple[dict[str, Tensor], Tensor]
CALIBRATING = 100  # validation rows. With fewer, the critic keeps the calibration that it has.


class ValueRegressor(Training):
    """Mixed into a model, which says how rows become a batch, what its loss is, and how it is validated."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.predictions, self.targets = CatMetric(), CatMetric()

    def loss(self, predictions: Tensor, targets: Tensor) -> Tensor:
        raise NotImplementedError

    def figures(self, predictions: Tensor, targets: Tensor) -> dict[str, float]:
        """Return the measures of all the validation rows, `valid_loss` among them."""
        raise NotImplementedError

    def training_step(self, batch: Batch) -> Tensor:
        loss = self.loss(self(batch[0]), batch[1])
        self.log(f"{self.name}/train_loss", loss, prog_bar=True)
        return loss

    def validation_step(self, batch: Batch) -> None:
        self.predictions.update(self(batch[0]))
        self.targets.update(batch[1])

    def on_validation_epoch_end(self) -> None:
        figures = self.figures(drain(self.predictions).view(-1).cpu(), drain(self.targets).cpu())
        self.log_dict({f"{self.name}/{key}": value for key, value in figures.items()})


class RegressorTraining(Regressor, ValueRegressor):
    @classmethod
    def start(cls, run: Run, config: Config, kind: str, rows: Dataset, parent: Stage | None) -> Self:
        if parent:
            return cls.load(parent.path)
        targets = np.asarray(rows.with_format("numpy")["target"][:])
        spread = float(targets.mean()), max(float(targets.std()), 1e-6)
        return cls.pretrained(kind, config.regressor.model, config.regressor.dropout, *spread)

    def collate(self, rows: dict[str, list[Any]]) -> Batch:
        sources, states = ([tokenize(text).words for text in rows[column]] for column in ("source", "text"))
        return self.encode(sources, states), torch.tensor(rows["target"])

    def loss(self, predictions: Tensor, targets: Tensor) -> Tensor:
        return mse_loss(predictions, targets) / self.deviation**2

    def figures(self, predictions: Tensor, targets: Tensor) -> dict[str, float]:
        from scipy.stats import spearmanr  # torchmetrics' overflows on many ties

        error = float(mse_loss(predictions, targets := targets.view(-1)))
        return {
            "valid_loss": error / self.deviation**2,
            "valid_mse": error,
            "valid_mse_of_mean": float((targets - self.mean).square().mean()),
            "valid_spearman": float(torch.tensor(spearmanr(predictions, targets).statistic).nan_to_num()),
        }


class CriticTraining(Critic, ValueRegressor):
    """A target is whether the reader accepted the output, beside its task's number. Validation calibrates it."""

    def collate(self, rows: dict[str, list[Any]]) -> Batch:
        batch = self.encode([*map(Pair, rows["task"], rows["source"], rows["text"])])
        return batch, torch.stack([torch.tensor(rows["target"]), batch["tasks"]], 1).float()

    def loss(self, predictions: Tensor, targets: Tensor) -> Tensor:
        return binary_cross_entropy_with_logits(predictions, targets[:, 0])

    def figures(self, predictions: Tensor, targets: Tensor) -> dict[str, float]:
        accepted, tasks = (targets := targets.view(-1, 2)).long().unbind(1)
        if len(accepted) >= CALIBRATING and 0 < accepted.sum() < len(accepted):
            self._calibrate(predictions, accepted, tasks)
        odds = self.calibrated(predictions.to(self.device), tasks).cpu()
        groups = {"valid_auc": tasks >= 0} | {f"valid_auc_{task}": tasks == at for at, task in enumerate(TASKS)}
        mixed = {name: rows for name, rows in groups.items() if 0 < accepted[rows].sum() < rows.sum()}
        areas = {name: float(binary_auroc(odds[rows].sigmoid(), accepted[rows])) for name, rows in mixed.items()}
        return {"valid_loss": float(self.loss(odds, targets)), **areas}

    def _calibrate(self, log_odds: Tensor, accepted: Tensor, tasks: Tensor) -> None:
        """Platt scaling, with one slope and an intercept for each task that the rows have."""
        from sklearn.linear_model import LogisticRegression

        features = torch.cat([log_odds[:, None], one_hot(tasks, len(TASKS))], 1)
        fitted = LogisticRegression().fit(features.numpy(), accepted.numpy())
        slope, *offsets = fitted.coef_[0].tolist()
        for task in tasks.unique().tolist():
            self.calibration[task] = torch.tensor([slope, offsets[task] + float(fitted.intercept_[0])])

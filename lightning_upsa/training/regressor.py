"""Train a cross-encoder to predict a number for an input and an output: the value guides, and the critic."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from datasets import Dataset
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss, one_hot
from torchmetrics.aggregation import CatMetric
from torchmetrics.functional.classification import binary_auroc

from lightning_upsa.config import Config
from lightning_upsa.config.search import DECODER, GUIDES, NEIGHBOURS
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.critic import TASKS, Pair
from lightning_upsa.models.regressor import Regressor
from lightning_upsa.search.dynamics import spearman
from lightning_upsa.text.tokens import tokenize
from lightning_upsa.text.vocabulary import Vocabulary
from lightning_upsa.training.datamodule import column
from lightning_upsa.training.faults import fault_spans
from lightning_upsa.training.modules import Training, compute_and_reset
from lightning_upsa.training.ranking import deviation_within, pair_accuracy, ranking_loss

MIN_CALIBRATION_ROWS = 100  # With fewer validation rows, the critic keeps the calibration that it has.
ANCHOR = 0.1  # the weight of `loss` beside the ranking loss, which alone would leave each sentence's level open
POINTING = 0.7  # the weight of finding a fault, beside that of the verdict
TARGETS = [kind for kind, guide in GUIDES.items() if guide.model == "regressor"]


class Batch(NamedTuple):
    """Encoded pairs of an input and an output, with their targets."""

    pairs: dict[str, Tensor]
    targets: Tensor  # (N,)
    groups: Tensor  # (N,): each row's sentence, or for the critic its task


class ValueRegressor(Training):
    """A pretrained BERT that reads an input and a state, and predicts ln F.

    `target` is `value` for the state's own score, or `max-value` for the best that its search reached from there on.
    The other arguments are the `regressor` settings of the same names, and None means the run's.
    """

    section, network_type = "regressor", Regressor
    gap_scale = 1.0  # the gap in ln F at which the ranking loss takes one state to be e times as likely to lead

    def __init__(
        self,
        target: str = "value",
        model: str | None = None,
        loss: str | None = None,
        dropout: float | None = None,
        learning_rate: float | None = None,
        warmup: float | None = None,
        weight_decay: float | None = None,
    ) -> None:
        super().__init__()
        if target in (DECODER, NEIGHBOURS):  # as when it is given a Seq2Seq's checkpoint
            raise UpsaError(f"the {target} guide is no ValueRegressor: train or load it as a Seq2Seq")
        if target not in TARGETS:
            raise UpsaError(f"a ValueRegressor has no target {target!r}: give one of {', '.join(TARGETS)}")
        model = model and str(model)  # a folder may come as a Path, which a checkpoint must not hold
        self.save_hyperparameters()
        self.name, self.seen = target, nn.ModuleList(CatMetric() for _ in Batch._fields)

    def start(self, config: Config, vocabulary: Vocabulary, rows: Dataset) -> None:
        super().start(config, vocabulary, rows)
        self.by_sentence = self.schedule.loss == "ranking"
        if self.by_sentence:
            self.gap_scale = max(deviation_within(column(rows, "target"), column(rows, "sentence")) / 2, 1e-6)

    def use_vocabulary(self, vocabulary: Vocabulary) -> None:
        """Ignore the vocabulary, since BERT has its own tokenizer."""

    def new_network(self, rows: Dataset) -> Regressor:
        targets, settings = column(rows, "target"), self.schedule
        mean, deviation = float(targets.mean()), max(float(targets.std()), 1e-6)
        return Regressor.pretrained(self.name, settings.model, settings.dropout, mean, deviation)

    def encode(self, sources: Sequence[Sequence[str]], states: Sequence[Sequence[str]]) -> dict[str, Tensor]:
        """Return what `forward` takes, from the words of each input and of its state."""
        return self.network.encode(sources, states)

    def forward(self, pairs: dict[str, Tensor]) -> Tensor:
        """Return each pair's predicted ln F, as (N,). The search calls this too."""
        return self.network(pairs)

    def collate(self, rows: dict[str, list[Any]]) -> Batch:
        sources, states = ([tokenize(text).words for text in rows[name]] for name in ("source", "text"))
        return Batch(self.encode(sources, states), torch.tensor(rows["target"]), torch.tensor(rows["sentence"]))

    def loss(self, predictions: Tensor, targets: Tensor) -> Tensor:
        """Return the mean squared error, as a share of the targets' variance."""
        return mse_loss(predictions, targets) / self.network.deviation**2

    def total_loss(self, predictions: Tensor, targets: Tensor, groups: Tensor) -> Tensor:
        """Return what training minimises: `loss`, or the ranking loss plus a small share of `loss`."""
        loss = self.loss(predictions, targets)
        return ranking_loss(predictions, targets, groups, self.gap_scale) + ANCHOR * loss if self.by_sentence else loss

    def figures(self, predictions: Tensor, targets: Tensor, groups: Tensor) -> dict[str, float]:
        """Return the measures of all the validation rows, `valid_loss` among them."""
        return {
            "valid_loss": float(self.total_loss(*(one.to(self.device) for one in (predictions, targets, groups)))),
            "valid_mse": float(mse_loss(predictions, targets)),
            "valid_mse_of_mean": float((targets - self.network.mean).square().mean()),
            "valid_spearman": spearman(predictions.numpy(), targets.numpy()) or 0.0,
            "valid_pair_accuracy": pair_accuracy(predictions, targets, groups),
        }

    def training_step(self, batch: Batch, batch_idx: int = 0) -> Tensor:
        loss = self.total_loss(self(batch.pairs), batch.targets, batch.groups)
        self.log(f"{self.name}/train_loss", loss, prog_bar=True)
        return loss

    def validation_step(self, batch: Batch, batch_idx: int = 0) -> None:
        metric: Any
        for metric, values in zip(self.seen, (self(batch.pairs), batch.targets, batch.groups), strict=True):
            metric.update(values.float())

    def on_validation_epoch_end(self) -> None:
        predictions, targets, groups = (compute_and_reset(metric).view(-1).cpu() for metric in self.seen)
        self.log_validation(self.figures(predictions, targets, groups.long()))


class CriticTraining(ValueRegressor):
    """Trains the critic to predict whether a reader accepted the output, and where its fault is.

    Validation also calibrates it.
    """

    def collate(self, rows: dict[str, list[Any]]) -> Batch:
        pairs = [*map(Pair, rows["task"], rows["source"], rows["text"])]
        faulty = self.network.covers(pairs, [*map(fault_spans, rows["source"], rows["text"], rows["mended"])])
        encoded = self.network.encode(pairs) | {"faulty": faulty}
        return Batch(encoded, torch.tensor(rows["target"]).float(), encoded["tasks"])

    def training_step(self, batch: Batch, batch_idx: int = 0) -> Tensor:
        odds, places = self.network.judge(batch.pairs)
        known = (faulty := batch.pairs["faulty"]).any(1)
        found = places[known].masked_fill(~faulty[known], -torch.inf).logsumexp(1)  # any of a fault's pieces will do
        loss = self.loss(odds, batch.targets) - POINTING * found.sum() / len(odds)
        self.log(f"{self.name}/train_loss", loss, prog_bar=True)
        return loss

    def loss(self, predictions: Tensor, targets: Tensor) -> Tensor:
        return binary_cross_entropy_with_logits(predictions, targets)

    def figures(self, predictions: Tensor, targets: Tensor, groups: Tensor) -> dict[str, float]:
        accepted, tasks = targets.long(), groups
        if len(accepted) >= MIN_CALIBRATION_ROWS and 0 < accepted.sum() < len(accepted):
            self._calibrate(predictions, accepted, tasks)
        odds = self.network.calibrate(predictions.to(self.device), tasks).cpu()
        parts = {"valid_auc": tasks >= 0} | {f"valid_auc_{task}": tasks == at for at, task in enumerate(TASKS)}
        mixed = {name: rows for name, rows in parts.items() if 0 < accepted[rows].sum() < rows.sum()}
        areas = {name: float(binary_auroc(odds[rows].sigmoid(), accepted[rows])) for name, rows in mixed.items()}
        return {"valid_loss": float(self.loss(odds, targets)), **areas}

    def _calibrate(self, log_odds: Tensor, accepted: Tensor, tasks: Tensor) -> None:
        """Fit Platt scaling, with one slope and an intercept for each task that the rows have."""
        from sklearn.linear_model import LogisticRegression

        features = torch.cat([log_odds[:, None], one_hot(tasks, len(TASKS))], 1)
        fitted = LogisticRegression().fit(features.numpy(), accepted.numpy())
        slope, *offsets = fitted.coef_[0].tolist()
        for task in tasks.unique().tolist():
            self.network.calibration[task] = torch.tensor([slope, offsets[task] + float(fitted.intercept_[0])])

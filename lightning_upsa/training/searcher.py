"""Drive a pipeline under `Trainer.predict`, and count how its search went."""

import signal
from collections.abc import Mapping, Sequence
from typing import Any

import pytorch_lightning as pl
from torch.utils.data import DataLoader

from lightning_upsa.search.proposers.pool import Pool
from lightning_upsa.search.statistics import Statistics
from lightning_upsa.tasks.pipeline.pipeline import Pipeline
from lightning_upsa.training.trainers import make_trainer, stoppable


class SearchModule(pl.LightningModule):
    def __init__(self, pipeline: Pipeline) -> None:
        super().__init__()
        self.pipeline = pipeline

    def predict_step(self, pools: list[Pool]) -> list[Pool]:
        self.pipeline.fill(pools)
        return pools

    def transfer_batch_to_device(self, batch: Any, *_: Any, **__: Any) -> Any:
        return batch  # it is text


class Searcher(pl.Callback):
    """A pipeline's `Driver`. `references`, by sentence, are used for the correlations and nothing else."""

    def __init__(self, pipeline: Pipeline, references: Mapping[str, Sequence[str]] | None = None) -> None:
        self.pipeline, self.references = pipeline, references or {}
        self.statistics = Statistics(pipeline.config.search.steps)

    def __call__(self, batches: Any) -> None:
        with stoppable(make_trainer(self.pipeline.config, callbacks=[self])) as trainer:
            loader = DataLoader(batches, None, collate_fn=lambda pools: pools)
            trainer.predict(SearchModule(self.pipeline), loader, return_predictions=False)

    def on_predict_batch_end(
        self, trainer: pl.Trainer, module: Any, pools: Any, batch: Any, batch_idx: int, dataloader_idx: int = 0
    ) -> None:
        for pool in pools:
            for trajectory in pool.trajectories:
                self.statistics.add(trajectory, self.references.get(pool.source))
        if trainer.received_sigterm:  # Lightning catches the signal, and acts on it only in training
            raise SystemExit(128 + signal.SIGTERM)

"""Run the loop under `Trainer.predict`."""

import signal
from collections.abc import Callable, Sequence
from typing import Any

import pytorch_lightning as pl
from torch import nn
from tqdm import tqdm

from lightning_upsa.config import Config
from lightning_upsa.search.loop import Recipe, search
from lightning_upsa.search.pruning import Pruning
from lightning_upsa.search.statistics import CORRELATED_ROWS, Statistics
from lightning_upsa.search.trajectory import Trajectory, record
from lightning_upsa.states.noise import Noise
from lightning_upsa.states.sources import Sources
from lightning_upsa.states.states import States
from lightning_upsa.text.vocabulary import Vocabulary


class SearchModule(pl.LightningModule):
    """Holds a recipe's models, so that Lightning puts them on the device, and turns a batch of text into tensors."""

    def __init__(self, recipe: Recipe, vocabulary: Vocabulary, models: Sequence[nn.Module], chains: int) -> None:
        super().__init__()
        self.recipe, self.vocabulary, self.chains = recipe, vocabulary, chains
        self.models = nn.ModuleList([*models, recipe.objective])
        self.eval()

    def predict_step(self, batch: dict[str, list[Any]]) -> States:
        sentences = [sentence for sentence in map(self.recipe.style.read, batch["text"]) for _ in range(self.chains)]
        return States.initial(Sources.encode(sentences, self.vocabulary, self.device, self.recipe.style))


class Searcher(pl.Callback):
    """Searches from each batch's states, hands each row's trajectories to `receive`, and logs how the search went.

    `references` are used for the logged correlations and nothing else.
    """

    def __init__(
        self,
        config: Config,
        receive: Callable[[int, list[Trajectory]], None],
        total: int,
        references: Sequence[Sequence[str]] = (),
    ) -> None:
        self.config, self.receive, self.total = config, receive, total
        self.references = references[:CORRELATED_ROWS]
        self.statistics = Statistics(config.search.steps)

    def on_predict_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        settings = self.config.search
        fast = settings.mode == "fast" or (settings.mode == "auto" and module.device.type == "cpu")
        # The estimates are of the recipe's own objective, which has no say in acceptance at k = 1.
        margin = None if self.config.guide.k == 1 else settings.margin
        self.pruning = Pruning(settings.rescore, margin) if fast else None
        shown = self.config.trainer.progress
        self.bar = tqdm(
            total=self.total, desc="Searching", unit=" sentences", delay=2, mininterval=2, disable=not shown
        )

    def on_predict_batch_end(
        self, trainer: pl.Trainer, module: Any, states: Any, batch: Any, batch_idx: int, dataloader_idx: int = 0
    ) -> None:
        if trainer.received_sigterm:  # Lightning catches the signal, and acts on it only in training
            raise SystemExit(128 + signal.SIGTERM)
        chains = module.chains
        noise = Noise.seeded(self.config.seed, batch["text"], chains, module.device)
        trajectories = record(search(states, module.recipe, noise, self.pruning), states.sources, module.recipe)
        for index, row in enumerate(batch["row"]):
            own = trajectories[index * chains : (index + 1) * chains]
            for trajectory in own:
                self.statistics.add(trajectory, self.references[row] if row < len(self.references) else None)
            self.receive(row, own)
        self.bar.update(len(batch["row"]))

    def on_predict_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self.bar.close()
        if trainer.logger is not None:
            for figures in (*self.statistics.by_step(), self.statistics.summary()):
                trainer.logger.log_metrics({f"search/{name}": value for name, value in figures.items()})

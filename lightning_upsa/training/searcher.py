"""Run the loop under `Trainer.predict`."""

import logging
import signal
import sys
from collections.abc import Callable, Sequence
from typing import Any

import pytorch_lightning as pl
import torch
from torch import nn

from lightning_upsa.config import Config
from lightning_upsa.errors import UpsaError
from lightning_upsa.search.loop import Recipe, search
from lightning_upsa.search.pruning import Pruning
from lightning_upsa.search.statistics import Statistics
from lightning_upsa.search.trajectory import Trajectory, record
from lightning_upsa.states.noise import Noise
from lightning_upsa.states.sources import Sources
from lightning_upsa.states.states import States
from lightning_upsa.text.vocabulary import Vocabulary

log = logging.getLogger(__name__)


class SearchModule(pl.LightningModule):
    """Holds a recipe's models, so that Lightning puts them on the device, and turns a batch of text into tensors."""

    def __init__(self, recipe: Recipe, vocabulary: Vocabulary, models: Sequence[nn.Module], chains: int) -> None:
        super().__init__()
        self.recipe, self.vocabulary, self.chains = recipe, vocabulary, chains
        self.models = nn.ModuleList([*models, recipe.objective])
        self.fitting = sys.maxsize  # the most texts that memory is known to hold
        self.eval()

    def predict_step(self, batch: dict[str, list[Any]]) -> States:
        sentences = [sentence for sentence in map(self.recipe.style.read, batch["text"]) for _ in range(self.chains)]
        return States.initial(Sources.encode(sentences, self.vocabulary, self.device, self.recipe.style))


class Searcher(pl.Callback):
    """Searches from each batch's states, hands each row's trajectories to `receive`, and counts how it went.

    `references` are used for the correlations and nothing else.
    """

    def __init__(
        self,
        config: Config,
        receive: Callable[[int, list[Trajectory]], None],
        references: Sequence[Sequence[str]] = (),
    ) -> None:
        self.config, self.receive = config, receive
        self.references = references
        self.statistics = Statistics(config.search.steps)

    def on_predict_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        settings = self.config.search
        fast = settings.mode == "fast" or (settings.mode == "auto" and module.device.type == "cpu")
        # The estimates are of the recipe's own objective, which has no say in acceptance at k = 1.
        margin = None if self.config.guide.k == 1 else settings.margin
        self.pruning = Pruning(settings.rescore, margin) if fast else None

    def on_predict_batch_end(
        self, trainer: pl.Trainer, module: Any, states: Any, batch: Any, batch_idx: int, dataloader_idx: int = 0
    ) -> None:
        texts, done, chains = batch["text"], 0, module.chains
        while part := texts[done : done + module.fitting]:
            try:
                first = states if len(part) == len(texts) else module.predict_step({"text": part})
                noise = Noise.seeded(self.config.seed, part, chains, module.device)
                found = record(search(first, module.recipe, noise, self.pruning), first.sources, module.recipe)
            except torch.OutOfMemoryError:
                if len(part) == 1:
                    raise UpsaError("one sentence does not fit in memory: lower -n, or set search.mode=fast") from None
                module.fitting = len(part) // 2
                log.warning("Memory ran out, so the search goes on with %d sentences at once.", module.fitting)
                continue
            for index, row in enumerate(batch["row"][done : done + len(part)]):
                own = found[index * chains : (index + 1) * chains]
                for trajectory in own:
                    self.statistics.add(trajectory, self.references[row] if row < len(self.references) else None)
                self.receive(row, own)
            done += len(part)
        if trainer.received_sigterm:  # Lightning catches the signal, and acts on it only in training
            raise SystemExit(128 + signal.SIGTERM)

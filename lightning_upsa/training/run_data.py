"""A run's trajectories and corpus, as the data of whichever module is being trained."""

import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from datasets import Dataset

from lightning_upsa.config import Config
from lightning_upsa.config.search import GUIDES, NEIGHBOURS
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.runs.configuring import configure_for_trajectories
from lightning_upsa.storage.runs.corpus import load_sentences, load_vocabulary
from lightning_upsa.storage.runs.guides import current_trajectories
from lightning_upsa.storage.runs.run import Run, Stage
from lightning_upsa.training.datamodule import Batches, DataModule, held_out
from lightning_upsa.training.modules import Training
from lightning_upsa.training.neighbours import neighbour_pairs
from lightning_upsa.training.trajectories import learns_copies, read_view

Settings = str | Path | Mapping[str, Any] | Sequence[str | Path | Mapping[str, Any]]
"""A config's name, a YAML file, a dictionary of settings, or several of those."""


def plain_layers(config: Settings) -> list[Any]:
    """Return the layers as strings and dictionaries, which a checkpoint may hold."""
    layers = [config] if isinstance(config, str | Path | Mapping) else config
    return json.loads(json.dumps(list(layers), default=os.fspath))


class TrajectoryDataModule(DataModule):
    """Serves a guide its view of the run's current trajectories, and a language model the run's corpus.

    A twentieth of the sentences validate. `batch_size` is by default the run's for that model, and `config` goes on
    top of the run's settings.
    """

    def __init__(self, run: str | Path, batch_size: int | None = None, config: Settings = ()) -> None:
        super().__init__()
        if batch_size is not None and batch_size < 1:
            raise UpsaError(f"batch_size cannot be {batch_size}: give 1 or more")
        run, config = str(run), plain_layers(config)
        self.save_hyperparameters(logger=False)
        self.run, self.batch_size, self.layers = Run(run), batch_size, config
        self._views: dict[str, dict[str, Dataset]] = {}

    @classmethod
    def of_stages(cls, run: Run, config: Config, lm: Stage, trajectories: Stage | None = None) -> Self:
        """Return the data of these stages, which need not be the run's current ones, under a resolved config."""
        data = cls(run.path)
        data.config, data.lm = config, lm
        if trajectories:
            data.trajectories = trajectories
        return data

    @cached_property
    def config(self) -> Config:
        """Return the run's settings, with this module's on top."""
        return configure_for_trajectories(self.run, self.layers)

    @cached_property
    def lm(self) -> Stage:
        """Return the stage that holds the corpus and its vocabulary."""
        return self.run.lm

    @cached_property
    def trajectories(self) -> Stage:
        """Return the stage that holds the trajectories."""
        return current_trajectories(self.run)

    def setup(self, stage: str) -> None:
        module = self.trainer and self.trainer.lightning_module
        if not isinstance(module, Training):
            raise UpsaError(
                "a TrajectoryDataModule serves a LanguageModel, a ValueRegressor or a Seq2Seq: give both to a Trainer"
            )
        self.serve(module)

    def serve(self, module: Training) -> dict[str, int]:
        """Start the module, batch its view of the run, and return the number of rows in each split."""
        if module.name not in self._views:
            self._views[module.name] = self._read(module.name)
        view = self._views[module.name]
        module.start(self.config, load_vocabulary(self.lm), view["train"])
        size = self.batch_size or module.schedule.batch_size
        self.splits = {name: Batches(rows, size, module.collate, module.by_sentence) for name, rows in view.items()}
        return {name: len(rows) for name, rows in view.items()}

    def _read(self, view: str) -> dict[str, Dataset]:
        """Return the splits of a view: the corpus's pairs, trajectories for another guide, or else the corpus."""
        if view == NEIGHBOURS:
            return neighbour_pairs(load_sentences(self.lm)["text"].to_pylist())
        if view not in GUIDES:
            corpus = Dataset(load_sentences(self.lm), fingerprint=self.lm.id).remove_columns("text")
            valid = held_out(len(corpus))
            return {"train": corpus.select((~valid).nonzero()[0]), "valid": corpus.select(valid.nonzero()[0])}
        stage = self.trajectories
        shards = [stage.path / name for name in stage.summary["shards"]]
        # The run's disk has room for them. A mapped file outlives its name, so a killed training leaves none behind.
        folder = stage.path if os.access(stage.path, os.W_OK) else None
        with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as cache:
            return read_view(shards, view, self.lm.id, Path(cache), learns_copies(view, stage))

"""The callback that runs batched searches under a Trainer, and logs how they went."""

import signal
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from pytorch_lightning.loggers import WandbLogger
from pytorch_lightning.utilities.seed import isolate_rng
from torch.utils.data import DataLoader

from lightning_upsa.config import Config, resolve
from lightning_upsa.config.search import GUIDES, LSTM, GuideKind
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.lm import BidirectionalLstm
from lightning_upsa.models.loading.cache import ModelCache
from lightning_upsa.models.loading.models import Models
from lightning_upsa.search.proposers.pool import Pool
from lightning_upsa.search.statistics import Statistics
from lightning_upsa.storage.corpora.loading import load_benchmark, load_valid_and_test
from lightning_upsa.storage.runs.configuring import configure_for_trajectories
from lightning_upsa.storage.runs.corpus import load_vocabulary
from lightning_upsa.storage.runs.run import Run
from lightning_upsa.storage.tables import Reading
from lightning_upsa.tasks.metrics.pooled import Pooled
from lightning_upsa.tasks.pipeline.pipeline import Pipeline
from lightning_upsa.training.curves import EXAMPLES, Curves
from lightning_upsa.training.modules import Training
from lightning_upsa.training.run_data import Settings, TrajectoryDataModule, plain_layers
from lightning_upsa.training.trainers import exit_on_signal, make_trainer

SHARD = 64  # pairs in one process's turn. It is the same for any number of processes, and so are the results.
References = Mapping[str, Sequence[str]]  # by sentence. They are used for the correlations and nothing else.


class Searcher(pl.Callback):
    """Searches at each validation with the module being trained, and logs `search/ibleu` and other figures.

    A guide is mixed in with the weight `k`. A language model takes the place of the run's own, with no guide.
    It searches the first `rows` validation pairs of `benchmark`, by default the one that the run last searched.
    `run` is by default the DataModule's, and `config` goes on top of its settings.
    The last search's results are in `outputs`, beside `pairs`, and its figures in `metrics`.
    """

    def __init__(
        self,
        run: str | Path | None = None,
        benchmark: str | Path | None = None,
        k: float = 0.2,
        rows: int = 200,
        config: Settings = (),
    ) -> None:
        if rows < 1:
            raise UpsaError(f"rows cannot be {rows}: give 1 or more")
        self.run, self.benchmark = None if run is None else Run(run), benchmark
        self.k, self.rows, self.layers = resolve({"guide.k": k}).guide.k, rows, plain_layers(config)
        self.outputs: list[str] = []
        self.metrics: dict[str, float] = {}

    def setup(self, trainer: pl.Trainer, module: pl.LightningModule, stage: str) -> None:
        """Read the settings and the pairs now, so that a mistake in them costs no training."""
        if isinstance(module, SearchModule):
            return
        data = getattr(trainer, "datamodule", None)
        run = self.run or (data.run if isinstance(data, TrajectoryDataModule) else None)
        if run is None or not isinstance(module, Training):
            raise UpsaError("a Searcher needs a run, and a LanguageModel, a ValueRegressor or a Seq2Seq to search with")
        module.use_vocabulary(load_vocabulary(run.lm))
        guide = {"guide.kind": module.name, "guide.k": self.k, "guide.checkpoint": ""}
        role = guide if module.name in GUIDES else {"models.fluency": LSTM, "guide.k": 0}
        self.config, self.model_cache = configure_for_trajectories(run, [*self.layers, role]), ModelCache(run)
        name = str(self.benchmark or run.benchmark)
        if Path(name).is_dir():
            self.pairs = load_benchmark(name, self.config.data, "valid").head(self.rows)
        else:
            self.pairs = load_valid_and_test(name, self.config.data, Reading())[0].head(self.rows)

    def on_validation_epoch_end(self, trainer: pl.Trainer, module: Any) -> None:
        """Search the pairs, shared among the processes, and log the figures."""
        if trainer.sanity_checking:
            return
        size = self.config.search.shard or SHARD
        firsts = range(0, len(self.pairs.sources), size)[trainer.global_rank :: trainer.world_size]
        with isolate_rng(), _evaluating(module):
            # A language model is laid out for the search as it loads, so the last validation's must not be kept.
            cache = self.model_cache if module.name in GUIDES else ModelCache(self.model_cache.run)
            pipeline = Pipeline(ModelsInTraining(cache, self.config, module))
            found = {first: self._search_pairs(pipeline, slice(first, first + size)) for first in firsts}
            self._score(_from_all_processes(found, trainer))
        module.log_dict(self.metrics, sync_dist=True)
        examples = [[*pair] for pair in zip(self.pairs.sources[:EXAMPLES], self.outputs, strict=False)]
        for logger in trainer.loggers:
            if isinstance(logger, WandbLogger):
                logger.log_table("progress/examples", ["input", "output"], examples)

    def predict(
        self,
        pipeline: Pipeline,
        sentences: Sequence[str],
        references: References | None = None,
        curves: Curves | None = None,
    ) -> dict[str, Pool]:
        """Return each sentence's pool, searched under `Trainer.predict`. `statistics` then says how that went."""

        def drive(batches: Any) -> None:
            with exit_on_signal(make_trainer(pipeline.config, callbacks=[self])) as trainer:
                loader = DataLoader(batches, None, collate_fn=lambda pools: pools)
                trainer.predict(SearchModule(pipeline), loader, return_predictions=False)

        self._begin(pipeline, references or {}, curves)
        pools = pipeline.pools(sentences, drive)
        if curves:
            curves.earlier.merge(vars(self.statistics))
        return pools

    def on_predict_batch_end(
        self, trainer: pl.Trainer, module: Any, pools: Any, batch: Any, batch_idx: int, dataloader_idx: int = 0
    ) -> None:
        """Record a searched batch's statistics."""
        if isinstance(module, SearchModule):
            self._record(pools)
            if trainer.received_sigterm:  # Lightning catches the signal, and acts on it only in training
                raise SystemExit(128 + signal.SIGTERM)

    def _begin(self, pipeline: Pipeline, references: References, curves: Curves | None = None) -> None:
        self.statistics, self.references, self.curves = Statistics(pipeline.config.search.steps), references, curves

    def _record(self, pools: Sequence[Pool]) -> None:
        for pool in pools:
            for trajectory in pool.trajectories:
                self.statistics.add(trajectory, self.references.get(pool.source))
        if self.curves:
            self.curves.add_batch(pools, self.statistics)

    def _search_pairs(self, pipeline: Pipeline, rows: slice) -> tuple[list[str], Statistics]:
        texts = self.pairs.sources[rows]
        pieces = [*map(pipeline.split, texts)]
        sentences = zip(pieces, self.pairs.references[rows], strict=True)
        self._begin(pipeline, {piece.text: references for own, references in sentences for piece in own})
        pools = pipeline.pools(list(self.references))
        self._record(list(pools.values()))
        return [str(found[0]) for found in pipeline.results(texts, pieces, pools)], self.statistics

    def _score(self, shards: list[tuple[list[str], Statistics]]) -> None:
        """Join the shards, and set `outputs`, `statistics` and `metrics`."""
        self.outputs = [output for outputs, _ in shards for output in outputs]
        self.statistics = Statistics(self.config.search.steps)
        for _, statistics in shards:
            self.statistics.merge(vars(statistics))
        figures = {"spearman_bleu": 0.0, "spearman_ibleu": 0.0}  # undefined for a constant, but they may be monitored
        figures |= self.statistics.summary() | {"objective": self.statistics.objective}
        for name, rows in self.config.task_class.metrics(self.pairs, self.outputs).items():
            figures[name] = rows.score(rows.counts.mean(0)[None])[0] if isinstance(rows, Pooled) else np.mean(rows)
        self.metrics = {f"search/{name}": float(value) for name, value in figures.items()}


class SearchModule(pl.LightningModule):
    """Wraps a pipeline, so that `Trainer.predict` can run it."""

    def __init__(self, pipeline: Pipeline) -> None:
        super().__init__()
        self.pipeline = pipeline

    def predict_step(self, pools: list[Pool]) -> list[Pool]:
        self.pipeline.fill(pools)
        return pools

    def transfer_batch_to_device(self, batch: Any, *_: Any, **__: Any) -> Any:
        return batch  # it is text


class ModelsInTraining(Models):
    """A run's models on the module's device, with that module in the place of the run's own of its kind."""

    def __init__(self, model_cache: ModelCache, config: Config, module: Training) -> None:
        device = str(module.device) if module.device.type == "cuda" else module.device.type
        super().__init__(model_cache, resolve(config, {"trainer.accelerator": device}))
        self.module = module

    def guide(self, kind: GuideKind) -> tuple[str, Any]:
        return ("in training", self.module) if kind == self.module.name else super().guide(kind)

    def language_model(self) -> BidirectionalLstm:
        if self.module.name in GUIDES:
            return super().language_model()
        return deepcopy(self.module.network).requires_grad_(False)  # a copy, since the search replaces its layers


@contextmanager
def _evaluating(module: torch.nn.Module) -> Iterator[None]:
    """Put a module in eval mode, and restore each submodule's mode afterwards."""
    modes = {part: part.training for part in module.modules()}
    module.eval()
    try:
        yield
    finally:
        for part, training in modes.items():
            part.training = training


def _from_all_processes(found: dict[int, Any], trainer: pl.Trainer) -> list[Any]:
    """Return every process's values, in the order of their keys."""
    shares: list[Any] = [found] * trainer.world_size
    if trainer.world_size > 1:
        with torch.inference_mode(False):  # gloo writes to its buffers from a thread that is outside that mode
            torch.distributed.all_gather_object(shares, found)
    merged = {key: value for share in shares for key, value in share.items()}
    return [merged[key] for key in sorted(merged)]

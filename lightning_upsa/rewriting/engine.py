"""A run's models and a config's recipe, ready to search text."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, get_args

import pyarrow as pa
import regex
from datasets import Dataset

from lightning_upsa.config import Config, resolve
from lightning_upsa.config.tasks import Task
from lightning_upsa.errors import UpsaError
from lightning_upsa.experiments.plain_scorer import PlainScorer
from lightning_upsa.models.kernels import speed_up
from lightning_upsa.models.seq2seq import Seq2Seq
from lightning_upsa.objective.guides import Guided, load_guide
from lightning_upsa.objective.term import Term
from lightning_upsa.recipes import build
from lightning_upsa.rewriting.results import Result, Results
from lightning_upsa.rewriting.shelf import Shelf
from lightning_upsa.runs.run import Run, Stage
from lightning_upsa.scorers.lstm import LstmScorer
from lightning_upsa.search.starts import Beams
from lightning_upsa.search.statistics import Statistics
from lightning_upsa.search.trajectory import Trajectory
from lightning_upsa.text.tokens import is_word
from lightning_upsa.training.datamodule import DataModule
from lightning_upsa.training.guides import current_guide
from lightning_upsa.training.searcher import Searcher, SearchModule
from lightning_upsa.training.trainers import device_of, is_mixed, make_trainer

log = logging.getLogger(__name__)

TYPICAL_WORDS = 16  # a batch of longer sentences holds fewer, so that its memory stays bounded


class Engine:
    def __init__(
        self, run: Run | None, config: Config, guide: Stage | None = None, scorer: type[LstmScorer] = LstmScorer
    ) -> None:
        """`guide` takes the place of the run's current guide of the config's kind."""
        self.config, self.models = config, Shelf(run, config, scorer)
        self.parts = self.models.parts
        self.guide: Term | None = None
        self.writer: Seq2Seq | None = None
        settings = config.guide
        if settings.k:
            guide = guide or current_guide(self.run, config, settings.kind)
            self.guide = load_guide(guide.path, settings)
            self.parts["guide"] = settings.model_dump(exclude={"beams"}) | {"model": guide.id}
        if settings.beams:
            if config.task != "paraphrase":
                raise UpsaError(
                    f"the seq2seq's own outputs ignore the constraints of {config.task}: use it with --k alone"
                )
            writer = guide if guide and settings.kind == "seq2seq" else current_guide(self.run, config, "seq2seq")
            self.writer = Seq2Seq.load(writer.path)
            self.parts["start"] = {"beams": settings.beams, "model": writer.id}

    @property
    def run(self) -> Run:
        if self.models.run is None:
            raise UpsaError("a guide is learned in a run: pass --run, after `upsa fit` and `upsa collect`")
        return self.models.run

    @cached_property
    def module(self) -> SearchModule:
        config, chains = self.config, self.config.search.chains
        recipe = build(self.models, config)
        if self.guide:
            recipe = replace(recipe, objective=Guided(recipe.objective, self.guide, config.guide))
        if self.writer:
            recipe = replace(recipe, start=Beams(self.writer, config.guide.beams, chains))
        used = self.models.loaded + ([self.writer] if self.writer else [])
        if mixed := is_mixed(config, training=False):
            self.parts["precision"] = "mixed"
        for model in self.models.loaded:
            if not isinstance(model, PlainScorer):
                speed_up(model, device_of(config), mixed)
        return SearchModule(recipe, self.models.vocabulary, used, chains)

    def asked(self, n: int, keep: Iterable[str], settings: Mapping[str, Any]) -> Self:
        """The same models for one request. `settings` must not choose a model, and a None among them is ignored."""
        config, engine = self.config, copy(self)
        if settings.get("paraphrase.variety") is not None and config.recipe != "paraphrase":
            raise UpsaError(f"the {config.recipe} recipe has no variety: use the config paraphrase, or leave it out")
        given = {key: value for key, value in settings.items() if value is not None}
        request = {"keep": [*config.keep, *keep], "search.chains": max(config.search.chains, n)}
        engine.config = resolve(config.model_dump(), given, request)
        vars(engine).pop("module", None)
        return engine

    @property
    def inputs(self) -> dict[str, Any]:
        """All that decides what a search gives."""
        config, _ = self.config, self.module  # which loads the models that `parts` names
        sections = get_args(Task) if "." in config.recipe else [config.recipe]  # a user's recipe may read any
        exact = config.search.mode == "auto" and device_of(config).type != "cpu"
        return self.parts | {
            "max_words": config.data.max_words,
            **config.model_dump(include={"recipe", "seed", "keep", "objective", "edits", *sections}),
            "search": config.search.model_dump(exclude={"batch_size"}) | ({"mode": "exact"} if exact else {}),
        }

    def search(
        self,
        texts: Sequence[str],
        receive: Callable[[int, list[Trajectory]], None],
        references: Sequence[Sequence[str]] = (),
    ) -> Statistics:
        """Give `receive` each text's index and its chains' trajectories, in any order.

        A text with no words, or too many, is not searched and not received.
        """
        config, limit = self.config, self.config.data.max_words
        lengths = [len(self.module.recipe.style.read(text).tokens) if is_word(text) else 0 for text in texts]
        if long := [text for text, length in zip(texts, lengths, strict=True) if length > limit]:
            log.warning(
                "Left %d sentences of over %d words unchanged, such as %r.", len(long), limit, long[0][:40] + "..."
            )
        rows = [row for row, length in enumerate(lengths) if 0 < length <= limit]
        searcher = Searcher(config, receive, references)
        if rows:

            def collate(batch: dict[str, list[int]]) -> dict[str, list]:
                return {"row": batch["row"], "text": [texts[row] for row in batch["row"]]}

            table = Dataset(pa.table({"row": rows, "length": [lengths[row] for row in rows]}), fingerprint="inputs")
            size = max(config.search.batch_size // config.search.chains, 1)
            trainer = make_trainer(config, callbacks=[searcher])
            data = DataModule(collate, size, size * TYPICAL_WORDS, predict=table)
            trainer.predict(self.module, datamodule=data, return_predictions=False)
        return searcher.statistics

    def rewrite(self, texts: Sequence[str], n: int = 1) -> list[list[Result]]:
        if broken := next((text for text in texts if regex.search(r"\p{Cs}", text)), None):
            raise UpsaError(f"{broken[:40]!a} holds bytes that are not UTF-8: convert the text, or give it in a file")
        results = Results(texts, self.config, n)
        self.search(results.sentences, results.receive)
        return results.whole()

    def outputs(self, texts: Sequence[str]) -> list[str]:
        """The best result for each text."""
        return [found[0] for found in self.rewrite(texts)]

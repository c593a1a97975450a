"""The Python interface."""

import json
import logging
import math
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from numbers import Real
from pathlib import Path
from typing import Any, TypeVar, get_args

from lightning_upsa.augment.containers import unpacked
from lightning_upsa.augment.drafting import Drafter, Drafts
from lightning_upsa.augment.formats.columns import Columns
from lightning_upsa.augment.formats.records import Records
from lightning_upsa.augment.growing import Growth, grow
from lightning_upsa.config import Config
from lightning_upsa.config.efforts import Effort
from lightning_upsa.config.loading import Layer, read_layer
from lightning_upsa.config.search import LONGEST_TEXT, MOST_RESULTS, GuideKind
from lightning_upsa.config.tasks import Dialect, Length, SummaryStyle, Task, Tone
from lightning_upsa.errors import Unavailable, Untrained, UpsaError
from lightning_upsa.models.loading.cache import ModelCache
from lightning_upsa.models.loading.models import Models
from lightning_upsa.storage.runs.configuring import configure, requested
from lightning_upsa.storage.runs.default import CRITIC, WRITER
from lightning_upsa.storage.runs.run import Run
from lightning_upsa.tasks.pipeline.pipeline import Pipeline
from lightning_upsa.tasks.pipeline.results import Result
from lightning_upsa.tasks.pipeline.shards import shards

__all__ = ["Result", "Rewriter", "load"]

log = logging.getLogger(__name__)

T = TypeVar("T")
Texts = str | Iterable[str | None]


class Rewriter:
    """A run or the pretrained models, ready to use. `load` makes one.

    Each method gives a list of up to `n` distinct `Result`s, best first, for one string, and a list of such lists for
    several. With nothing to offer, the text itself comes back, and `skipped` says why. The terms in `keep` stay as they
    are, and a missing text, None or NaN, counts as an empty one. Threads may share it.
    """

    def __init__(self, run: Run | None, layers: Sequence[Layer]) -> None:
        self._run, self._layers = run, [*map(read_layer, layers)]
        self._model_cache, self._turn = ModelCache(run), threading.Lock()
        self._config = cache(partial(configure, run, self._layers))
        self._config()
        self._fitted = self._state()

    def paraphrase(
        self,
        texts: Texts,
        n: int = 1,
        seed: int | None = None,
        keep: Iterable[str] = (),
        variety: float | None = None,
        *,
        effort: Effort | None = None,
        min_confidence: float | None = None,
        tone: Tone | None = None,
        length: Length | None = None,
    ) -> list[Any]:
        """`variety` runs from 0, the closest, to 1, the most changed."""
        settings = {"paraphrase.variety": variety, "effort": effort, "critic.min_confidence": min_confidence}
        steering = {"paraphrase.tone": tone, "paraphrase.length": length}
        return self._rewrite("paraphrase", texts, n, seed, keep, settings | steering)

    def summarize(
        self,
        texts: Texts,
        n: int = 1,
        seed: int | None = None,
        keep: Iterable[str] = (),
        words: int | str | None = None,
        *,
        effort: Effort | None = None,
        style: SummaryStyle | None = None,
    ) -> list[Any]:
        """`words` is a number, or a share of each text such as "50%". A text may be a document of several pages."""
        settings = {"summarize.words": words, "summarize.style": style, "effort": effort}
        return self._rewrite("summarize", texts, n, seed, keep, settings)

    def simplify(
        self,
        texts: Texts,
        n: int = 1,
        seed: int | None = None,
        keep: Iterable[str] = (),
        *,
        effort: Effort | None = None,
        grade: float | None = None,
        allow_omissions: bool | None = None,
    ) -> list[Any]:
        """`grade` is the school grade to aim at."""
        settings = {"simplify.grade": grade, "simplify.allow_omissions": allow_omissions, "effort": effort}
        return self._rewrite("simplify", texts, n, seed, keep, settings)

    def correct(
        self,
        texts: Texts,
        n: int = 1,
        seed: int | None = None,
        keep: Iterable[str] = (),
        *,
        effort: Effort | None = None,
        dialect: Dialect | None = None,
        min_confidence: float | None = None,
    ) -> list[Any]:
        """Each of a result's `edits` has its offsets, its `type` and its `confidence`."""
        settings = {"correct.dialect": dialect, "critic.min_confidence": min_confidence, "effort": effort}
        return self._rewrite("correct", texts, n, seed, keep, settings)

    def compose(
        self,
        texts: Texts,
        n: int = 1,
        seed: int | None = None,
        keep: Iterable[str] = (),
        *,
        effort: Effort | None = None,
        ordered: bool | None = None,
        exact: bool | None = None,
    ) -> list[Any]:
        """Each text holds the keywords of one sentence, between commas or else between spaces."""
        settings = {"compose.ordered": ordered, "compose.exact": exact, "effort": effort}
        return self._rewrite("compose", texts, n, seed, keep, settings)

    def augment(
        self,
        data: Any,
        n: int | None = None,
        seed: int | None = None,
        keep: Iterable[str] = (),
        *,
        per_label: int | None = None,
        effort: Effort | None = None,
        min_confidence: float | None = None,
        swap_entities: bool = False,
        noise: bool = False,
        exclude: Any = (),
        column: str | None = None,
        label_column: str | None = None,
        keep_column: str | None = None,
        copy_column: Iterable[str] = (),
        tag_names: Sequence[str] = (),
        offsets: str | None = None,
        provenance: bool = True,
    ) -> Any:
        """A table of the same kind, with each original and then up to `n` new rows: 2, unless `per_label` is given.

        `data` and `exclude` are DataFrames, Datasets, or lists of dicts, of (text, label) pairs or of texts.
        """
        (rows, back, classes), excluded = unpacked(data), unpacked(exclude).records
        if not rows:
            return data
        copied = [copy_column] if isinstance(copy_column, str) else list(copy_column)
        names = tag_names.split(",") if isinstance(tag_names, str) else tag_names
        columns = Columns(column, label_column, keep_column, copied=copied, tag_names=names, offsets=offsets)
        records = Records(rows, columns, "the data", "index {}".format, classes)
        own = column if excluded and column in excluded[0] else None
        others = excluded and Records(excluded, Columns(own, labelled=False), "exclude", "index {}".format).examples
        growth = Growth(n, per_label, swap_entities, noise, others)
        settings = {"seed": seed, "effort": effort, "critic.min_confidence": min_confidence}
        config = requested(self._config("paraphrase"), 1, [keep] if isinstance(keep, str) else keep, settings)
        models = Models(self._model_cache, config)

        def draft(orders: list[str], most: int) -> list[Drafts]:
            drafter = self._trained(config, lambda: Drafter(models, most))
            return [drafts for shard in shards(orders, len(orders), config) for drafts in drafter(shard)]

        with self._turn:
            return back(list(records.grown(grow(records, growth, models, draft), provenance)))

    def _rewrite(
        self, task: Task, texts: Texts, n: int, seed: int | None, keep: Iterable[str], settings: dict[str, Any]
    ) -> list[Any]:
        if isinstance(texts, str):
            return self._rewrite(task, [texts], n, seed, keep, settings)[0]
        if not 1 <= n <= MOST_RESULTS:
            raise UpsaError(f"n is {n}: ask for 1 to {MOST_RESULTS} results")
        strings, found = _strings(texts), list[Any]()
        config = requested(self._config(task), n, [keep] if isinstance(keep, str) else keep, settings | {"seed": seed})
        with self._turn:
            pipeline = self._trained(config, lambda: Pipeline(Models(self._model_cache, config), n))
        for shard in shards(strings, len(strings), config):
            with self._turn:  # one search has all the cores, and the models are not for two at once
                found += pipeline.rewrite(shard)
        return found

    def _trained(self, config: Config, make: Callable[[], T]) -> T:
        while True:
            try:
                return make()
            except Untrained as lack:
                assert self._run is not None
                _train_apart(self._run, config, lack.part)

    def _state(self) -> list[Any]:
        run = self._run
        if run is None:
            return []
        kinds = (*get_args(GuideKind), "learned", "distill", "vae", WRITER, CRITIC)
        return [run.settings, run.lm.id, *((stage := run.current(kind)) and stage.id for kind in kinds)]

    def __reduce__(self) -> tuple[Any, ...]:
        """`Dataset.map` pickles its function, to key its cache and to reach workers, which load the run again."""
        return _reload, (self._run and self._run.path.resolve(), self._layers, self._fitted)


def load(run: str | Path | None = None, config: Layer | Sequence[Layer] = (), progress: bool | None = None) -> Rewriter:
    """Open a run, or with none, use pretrained models.

    `config` changes the settings: shipped names, YAML files or dicts such as {"search.steps": 50}.
    `progress` says whether long work shows a bar on standard error, as `trainer.progress` does.
    """
    layers = [config] if isinstance(config, str | Path | Mapping | Config) else list(config)
    asked = [] if progress is None else [{"trainer.progress": progress}]
    return Rewriter(None if run is None else Run(run), [{"trainer.progress": False}, *layers, *asked])


def _strings(texts: Iterable[Any]) -> list[str]:
    columns = isinstance(texts, Mapping) and any(isinstance(value, list) for value in texts.values())
    if columns or hasattr(texts, "columns") or hasattr(texts, "column_names"):
        raise UpsaError(f'a {type(texts).__name__} is a table: give its column of texts, such as table["text"]')
    strings = ["" if _is_missing(text) else text for text in texts]
    for row, text in enumerate(strings):
        if not isinstance(text, str):
            raise UpsaError(f"text {row} is a {type(text).__name__}: give strings, and None for a missing one")
        if len(text) > LONGEST_TEXT:
            raise UpsaError(f"text {row} has over {LONGEST_TEXT:,} characters: split it")
    return strings


def _is_missing(text: object) -> bool:
    return text is None or type(text).__name__ == "NAType" or (isinstance(text, Real) and math.isnan(text))


def _train_apart(run: Run, config: Config, part: str) -> None:
    """In a process of its own, since training takes over signals, logging, random state and W&B."""
    log.warning("%s has no %s model yet, so another process trains it first.", run.path, part)
    command = [sys.executable, "-m", "lightning_upsa.training.untrained", str(run.path), part]
    done = subprocess.run(command, input=json.dumps(read_layer(config)), stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise Unavailable(done.stdout.strip() or f"training the {part} model failed: see the messages above")


def _reload(run: Path | None, layers: list[Layer], fitted: list[Any]) -> Rewriter:
    rewriter = load(run, layers)
    if any(old and old != new for old, new in zip(fitted, rewriter._fitted, strict=False)):
        raise UpsaError(f"{run} has been fitted again since it was loaded: load it again")
    return rewriter

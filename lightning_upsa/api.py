"""The Python interface."""

import json
import logging
import math
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from inspect import Parameter, Signature, cleandoc
from numbers import Real
from pathlib import Path
from types import MethodType
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, get_args, overload

from lightning_upsa.augment.containers import unpack_table
from lightning_upsa.augment.drafting import Drafter, Drafts
from lightning_upsa.augment.formats.columns import Columns
from lightning_upsa.augment.formats.records import Records
from lightning_upsa.augment.growing import Growth, grow
from lightning_upsa.config import Config
from lightning_upsa.config.efforts import Effort
from lightning_upsa.config.loading import Layer, read_layer
from lightning_upsa.config.search import LONGEST_TEXT, MOST_RESULTS, GuideKind
from lightning_upsa.config.tasks import built_in_tasks
from lightning_upsa.errors import Unavailable, Untrained, UpsaError
from lightning_upsa.extras import explaining_imports, require
from lightning_upsa.models.loading.cache import ModelCache
from lightning_upsa.models.loading.models import Models
from lightning_upsa.storage.runs.configuring import configure, configure_request
from lightning_upsa.storage.runs.default import CRITIC, WRITER
from lightning_upsa.storage.runs.run import Run
from lightning_upsa.tasks.base import Task
from lightning_upsa.tasks.pipeline.pipeline import Pipeline
from lightning_upsa.tasks.pipeline.results import Result
from lightning_upsa.tasks.pipeline.shards import shards

__all__ = ["Result", "Rewriter", "load"]

log = logging.getLogger(__name__)

T = TypeVar("T")
Texts = str | Iterable[str | None]


class TaskMethod(Protocol):
    """The signature of a task's method on a `Rewriter`. `help` on the method lists the task's own options."""

    @overload
    def __call__(  # type: ignore[overload-overlap]  # a string is also an iterable of strings
        self, texts: str, n: int = 1, seed: int | None = None, keep: Iterable[str] = (), *first: Any, **options: Any
    ) -> list[Result]: ...

    @overload
    def __call__(
        self, texts: Texts, n: int = 1, seed: int | None = None, keep: Iterable[str] = (), *first: Any, **options: Any
    ) -> list[list[Result]]: ...


class Rewriter:
    """Rewrites texts with a run or with the pretrained models. `load` makes one.

    Each task is a method. It gives a list of up to `n` distinct `Result`s, best first, for one string, and a list of
    such lists for several. With nothing to offer, the text itself comes back, and `skipped` says why. The terms in
    `keep` stay as they are, and a missing text, None or NaN, counts as an empty one. Threads may share it.
    """

    if TYPE_CHECKING:  # the methods are made from the tasks, below

        def __getattr__(self, task: str) -> "TaskMethod": ...

    def __init__(self, run: Run | None, layers: Sequence[Layer]) -> None:
        self._run, self._layers = run, [*map(read_layer, layers)]
        self._model_cache, self._lock = ModelCache(run), threading.Lock()
        self._config = cache(partial(configure, run, self._layers))
        for name, task in self._config().task_classes.items():
            if name not in built_in_tasks():
                setattr(self, name, MethodType(_method_for(task), self))
        self._fitted = self._fitted_state()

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
        """Return a table of the same kind, with each original and up to `n` new rows: 2, unless `per_label` is given.

        `data` and `exclude` are DataFrames, Datasets, or lists of dicts, of (text, label) pairs or of texts.
        """
        (rows, repack, classes), excluded = unpack_table(data), unpack_table(exclude).records
        if not rows:
            return data
        copied = [copy_column] if isinstance(copy_column, str) else list(copy_column)
        names = tag_names.split(",") if isinstance(tag_names, str) else tag_names
        columns = Columns(column, label_column, keep_column, copied=copied, tag_names=names, offsets=offsets)
        records = Records(rows, columns, "the data", "index {}".format, classes)
        exclude_column = column if excluded and column in excluded[0] else None
        others = (
            excluded
            and Records(excluded, Columns(exclude_column, labelled=False), "exclude", "index {}".format).examples
        )
        growth = Growth(n, per_label, swap_entities, noise, others)
        settings = {"seed": seed, "effort": effort, "critic.min_confidence": min_confidence}
        config = configure_request(self._config("paraphrase"), 1, [keep] if isinstance(keep, str) else keep, settings)
        models = Models(self._model_cache, config)

        def draft(orders: list[str], most: int) -> list[Drafts]:
            drafter = self._build_or_train(config, lambda: Drafter(models, most))
            return [drafts for shard in shards(orders, len(orders), config) for drafts in drafter(shard)]

        with self._lock:
            return repack(list(records.grown(grow(records, growth, models, draft), provenance)))

    def _rewrite(
        self, task: str, texts: Texts, n: int, seed: int | None, keep: Iterable[str], settings: dict[str, Any]
    ) -> list[Any]:
        if isinstance(texts, str):
            return self._rewrite(task, [texts], n, seed, keep, settings)[0]
        if not 1 <= n <= MOST_RESULTS:
            raise UpsaError(f"n is {n}: ask for 1 to {MOST_RESULTS} results")
        strings, found = _strings(texts), list[Any]()
        config = configure_request(
            self._config(task), n, [keep] if isinstance(keep, str) else keep, settings | {"seed": seed}
        )
        with self._lock:
            pipeline = self._build_or_train(config, lambda: Pipeline(Models(self._model_cache, config), n))
        for shard in shards(strings, len(strings), config):
            with self._lock:  # one search uses all the cores, and the models are not thread-safe
                found += pipeline.rewrite(shard)
        return found

    def _build_or_train(self, config: Config, make: Callable[[], T]) -> T:
        """Return `make()`, after training in a subprocess each model that it needs and the run lacks."""
        while True:
            try:
                with explaining_imports(f"the {config.method} method"):
                    return make()
            except Untrained as missing:
                assert self._run is not None
                _train_in_subprocess(self._run, config, missing.part)

    def _fitted_state(self) -> list[Any]:
        """Return the run's settings and its current models' ids, which show whether it was fitted again."""
        run = self._run
        if run is None:
            return []
        kinds = (*get_args(GuideKind), "learned", "distill", "vae", WRITER, CRITIC)
        return [run.settings, run.lm.id, *((stage := run.current(kind)) and stage.id for kind in kinds)]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the run's path and the settings, so that unpickling loads the run again.

        `Dataset.map` pickles its function, to key its cache and to send it to workers.
        """
        return _reload, (self._run and self._run.path.resolve(), self._layers, self._fitted)


def _method_for(task: type[Task]) -> Callable[..., list[Any]]:
    """Return a task's method. Its first option may be given by position."""
    options = task.Options.arguments()
    either, keyword = Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY
    task_parameters = [
        Parameter(name, keyword if at else either, default=None, annotation=(field.annotation or Any) | None)
        for at, (name, field) in enumerate(options.items())
    ]
    parameters = [
        Parameter("self", either),
        Parameter("texts", either, annotation=Texts),
        Parameter("n", either, default=1, annotation=int),
        Parameter("seed", either, default=None, annotation=int | None),
        Parameter("keep", either, default=(), annotation=Iterable[str]),
        *task_parameters,
        Parameter("effort", keyword, default=None, annotation=Effort | None),
        Parameter("min_confidence", keyword, default=None, annotation=float | None),
    ]
    signature = Signature(parameters, return_annotation=list[Result] | list[list[Result]])

    def method(*positional: Any, **named: Any) -> list[Any]:
        (call := signature.bind(*positional, **named)).apply_defaults()
        given = call.arguments
        settings = {f"{task.name}.{name}": given[name] for name in options}
        settings |= {"effort": given["effort"], "critic.min_confidence": given["min_confidence"]}
        return given["self"]._rewrite(task.name, given["texts"], given["n"], given["seed"], given["keep"], settings)

    described = (f"{name}: {field.description}" for name, field in options.items() if field.description)
    method.__name__, method.__qualname__ = task.name, f"Rewriter.{task.name}"
    method.__doc__ = "\n".join([cleandoc(task.__doc__ or ""), "", *described]).strip()
    method.__signature__ = signature  # type: ignore[attr-defined]
    return method


for _task in built_in_tasks().values():
    setattr(Rewriter, _task.name, _method_for(_task))


def load(run: str | Path | None = None, config: Layer | Sequence[Layer] = (), progress: bool | None = None) -> Rewriter:
    """Return the `Rewriter` of a run, or with none, of the pretrained models.

    `config` changes the settings: shipped names, YAML files or dicts such as {"search.steps": 50}.
    `progress` says whether long work shows a bar on standard error, as `trainer.progress` does.
    """
    layers = [config] if isinstance(config, str | Path | Mapping | Config) else list(config)
    asked = [] if progress is None else [{"trainer.progress": progress}]
    return Rewriter(None if run is None else Run(run), [{"trainer.progress": False}, *layers, *asked])


def _strings(texts: Iterable[Any]) -> list[str]:
    """Return the texts as a list of strings, with "" for a missing one. Refuse a table or a text that is too long."""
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


def _train_in_subprocess(run: Run, config: Config, part: str) -> None:
    """Train a model in its own process, since training takes over signals, logging, random state and W&B."""
    require("train", f"training the {part} model")
    log.warning("%s has no %s model yet, so another process trains it first.", run.path, part)
    command = [sys.executable, "-m", "lightning_upsa.training.untrained", str(run.path), part]
    done = subprocess.run(command, input=json.dumps(read_layer(config)), stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise Unavailable(done.stdout.strip() or f"training the {part} model failed: see the messages above")


def _reload(run: Path | None, layers: list[Layer], fitted: list[Any]) -> Rewriter:
    """Return an unpickled `Rewriter`, unless its run has been fitted again since."""
    rewriter = load(run, layers)
    if any(old and old != new for old, new in zip(fitted, rewriter._fitted, strict=False)):
        raise UpsaError(f"{run} has been fitted again since it was loaded: load it again")
    return rewriter

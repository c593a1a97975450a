"""Open a run directory and its stages. A run is the unit of work, and can be moved or copied."""

import hashlib
import json
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from lightning_upsa.config import Config
from lightning_upsa.config.imports import import_object
from lightning_upsa.config.limits import is_too_deep
from lightning_upsa.config.loading import Layer, known_settings, read_layer
from lightning_upsa.config.yamls import read_yaml
from lightning_upsa.errors import Unavailable, UpsaError
from lightning_upsa.storage.atomic import write_json, write_text
from lightning_upsa.storage.runs import migration
from lightning_upsa.storage.runs.lock import lock_folder

log = logging.getLogger(__name__)

FORMAT = 2
_warn_once = cache(log.warning)
# Uploading, sending text, the device and permission to run code are never inherited from a run.
ASKED_EACH_TIME = {"trainer", "endpoint", "allow"}


def fingerprint(value: Any) -> str:
    """Return a 12-digit hexadecimal hash of a value that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


@cache
def code_version(*folders: str) -> str:
    """Return a fingerprint of the package's code and tables, or of some of its folders.

    A cached result includes it, so that it does not outlive the code that made it.
    """
    package = Path(__file__).parents[2]
    files = (path for folder in folders or [""] for path in (package / folder).rglob("*"))
    return fingerprint([path.read_text("utf-8") for path in sorted(files) if path.suffix in (".py", ".txt", ".json")])


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report any unexpected error in the block as a missing or damaged file at `path`."""
    try:
        yield
    except (UpsaError, MemoryError):
        raise
    except Exception:
        raise Unavailable(f"{path} is missing or damaged: restore it, or delete its folder and make it again") from None


def read_json(path: Path) -> Any:
    """Return the content of a stored JSON file, or raise `Unavailable` if it is missing or damaged."""
    with reading(path):
        if is_too_deep(value := json.loads(path.read_bytes())):
            raise ValueError
        return value


@dataclass(frozen=True)
class Stage:
    """One result, in a folder named after the fingerprint of what produced it."""

    path: Path

    @property
    def id(self) -> str:
        """Return the fingerprint of the stage's inputs, which is its folder's name."""
        return self.path.name

    @property
    def done(self) -> bool:
        """Return whether the stage has finished."""
        return (self.path / "summary.json").exists()

    @property
    def inputs(self) -> dict[str, Any]:
        """Return the settings and the earlier stages that this one was made from."""
        with reading(path := self.path / "inputs.json"):
            return migration.inputs(read_json(path))

    @property
    def summary(self) -> dict[str, Any]:
        """Return the figures that the stage stored when it finished."""
        with reading(path := self.path / "summary.json"):
            return migration.summary(read_json(path))

    def finish(self, **summary: Any) -> None:
        """Store the summary, which marks the stage as done."""
        write_json(self.path / "summary.json", summary)

    def make_current(self) -> None:
        """Make this the current stage of its kind, which later stages build on."""
        write_json(self.path.parent / "current.json", self.id)


class Run:
    """A run directory, which holds its settings and a folder of stages for each kind of result."""

    def __init__(self, path: str | Path, create: bool = False) -> None:
        self.path = Path(path)
        marker = self.path / "run.json"
        if not marker.exists():
            if not create:
                raise UpsaError(
                    f"{path} is not a run with a language model: make one with `upsa fit CORPUS --run {path}`"
                )
            write_json(marker, {"format": FORMAT})
        with reading(marker):
            newer = read_json(marker)["format"] > FORMAT
        if newer:
            raise UpsaError(f"{path} was written by a newer lightning_upsa: upgrade this one to open it")

    @property
    def settings(self) -> list[Layer]:
        """Return the config that the run was fitted with, as a layer. It lacks `tasks`, which would run code."""
        stored = self._stored()
        settings, unknown = known_settings(stored, {*ASKED_EACH_TIME, "tasks"}, stored["task"])
        if unknown:
            path = self.path / "config.yaml"
            _warn_once(f"{path} has settings that this version lacks, which are ignored: {', '.join(unknown)}.")
        return [settings]

    @property
    def tasks(self) -> list[str]:
        """Return the import path of the user's task that the run was fitted for, if there is one."""
        with reading(self.path / "config.yaml"):
            return [str(path) for path in self._stored()["tasks"]]

    def _stored(self) -> Mapping[str, Any]:
        """Return the content of config.yaml in today's form."""
        with reading(path := self.path / "config.yaml"):
            try:
                stored = migration.settings(read_yaml(path))
            except UpsaError as error:  # the program wrote it, so it is damage and not a user's mistake
                raise ValueError from error
            return {"tasks": [], **stored, "task": str(stored["task"])}

    def remember(self, config: Config) -> None:
        """Store the settings that the run is fitted with. Of a user's tasks, it keeps only the one in use."""
        unused = {
            import_object(path).name: path for path in config.tasks if import_object(path) is not config.task_class
        }
        stored = {key: value for key, value in read_layer(config).items() if key not in {*ASKED_EACH_TIME, *unused}}
        stored["tasks"] = [path for path in config.tasks if path not in unused.values()]
        write_text(self.path / "config.yaml", yaml.safe_dump(stored, sort_keys=False))
        write_json(self.path / "run.json", read_json(self.path / "run.json") | {"format": FORMAT})

    @property
    def benchmark(self) -> str:
        """Return the name of the benchmark that `upsa search` was last given."""
        return read_json(self.path / "run.json").get("benchmark", "quora")

    def remember_benchmark(self, name: str) -> None:
        """Store the name of the benchmark that is being searched."""
        write_json(self.path / "run.json", read_json(self.path / "run.json") | {"benchmark": name})

    def stage(self, kind: str, **inputs: Any) -> Stage:
        """Return the stage of a kind for these inputs, and create its folder if it is new."""
        stage = Stage(self.path / kind / fingerprint(inputs))
        if not (stage.path / "inputs.json").exists():
            write_json(stage.path / "inputs.json", inputs)
        return stage

    @contextmanager
    def derived_stage(self, kind: str, **inputs: Any) -> Iterator[Stage]:
        """Yield a stage that is computed from the corpus on first use, by one process while any others wait.

        If the run is read-only, the stage goes in the user's cache.
        """
        if (stage := Stage(self.path / kind / fingerprint(inputs))).done:
            yield stage
            return
        stage = (self if os.access(self.path, os.W_OK) else cache_run("derived")).stage(kind, **inputs)
        with lock_folder(stage.path, wait=True):
            yield stage

    def current(self, kind: str) -> Stage | None:
        """Return the current stage of a kind, or None if there is none."""
        pointer = self.path / kind / "current.json"
        with reading(pointer):
            return Stage(self.path / kind / Path(read_json(pointer)).name) if pointer.exists() else None

    @property
    def lm(self) -> Stage:
        """Return the current language model's stage, or raise an error if there is none."""
        stage = self.current("lm")
        if stage is None:
            raise UpsaError(f"{self.path} has no language model yet: run `upsa train-lm CORPUS --run {self.path}`")
        return stage


def cache_run(name: str) -> Run:
    """Return a run in the user's cache, for results that have no run, or none that can be written to."""
    return Run(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "lightning_upsa", name), create=True)

"""The run directory: the unit of work, which can be moved or copied."""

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
from lightning_upsa.storage.runs.lock import locked

log = logging.getLogger(__name__)

FORMAT = 2
_warn_once = cache(log.warning)
# Uploading, sending text, the device and leave to run code are never inherited from a run.
ASKED_EACH_TIME = {"trainer", "endpoint", "allow"}


def fingerprint(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


@cache
def code_version(*folders: str) -> str:
    """Of the package's code and tables, or some folders of them, so that no result outlives what made it."""
    package = Path(__file__).parents[2]
    files = (path for folder in folders or [""] for path in (package / folder).rglob("*"))
    return fingerprint([path.read_text("utf-8") for path in sorted(files) if path.suffix in (".py", ".txt", ".json")])


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever goes wrong while a stored file is read means that it is damaged."""
    try:
        yield
    except (UpsaError, MemoryError):
        raise
    except Exception:
        raise Unavailable(f"{path} is missing or damaged: restore it, or delete its folder and make it again") from None


def read_json(path: Path) -> Any:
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
        return self.path.name

    @property
    def done(self) -> bool:
        return (self.path / "summary.json").exists()

    @property
    def inputs(self) -> dict[str, Any]:
        with reading(path := self.path / "inputs.json"):
            return migration.inputs(read_json(path))

    @property
    def summary(self) -> dict[str, Any]:
        with reading(path := self.path / "summary.json"):
            return migration.summary(read_json(path))

    def finish(self, **summary: Any) -> None:
        write_json(self.path / "summary.json", summary)

    def make_current(self) -> None:
        """Later stages build on the current result of each kind."""
        write_json(self.path.parent / "current.json", self.id)


class Run:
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
        with reading(path := self.path / "config.yaml"):
            try:
                stored = migration.settings(read_yaml(path))
            except UpsaError as error:  # the program wrote it, so it is no user's slip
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
        """The name of the pairs that `upsa search` was last given."""
        return read_json(self.path / "run.json").get("benchmark", "quora")

    def remember_benchmark(self, name: str) -> None:
        write_json(self.path / "run.json", read_json(self.path / "run.json") | {"benchmark": name})

    def stage(self, kind: str, **inputs: Any) -> Stage:
        stage = Stage(self.path / kind / fingerprint(inputs))
        if not (stage.path / "inputs.json").exists():
            write_json(stage.path / "inputs.json", inputs)
        return stage

    @contextmanager
    def derived(self, kind: str, **inputs: Any) -> Iterator[Stage]:
        """A stage that is worked out from the corpus on first use, by one process while any others wait."""
        if (stage := Stage(self.path / kind / fingerprint(inputs))).done:
            yield stage
            return
        stage = (self if os.access(self.path, os.W_OK) else cached("derived")).stage(kind, **inputs)
        with locked(stage.path, wait=True):
            yield stage

    def current(self, kind: str) -> Stage | None:
        pointer = self.path / kind / "current.json"
        with reading(pointer):
            return Stage(self.path / kind / Path(read_json(pointer)).name) if pointer.exists() else None

    @property
    def lm(self) -> Stage:
        stage = self.current("lm")
        if stage is None:
            raise UpsaError(f"{self.path} has no language model yet: run `upsa train-lm CORPUS --run {self.path}`")
        return stage


def cached(name: str) -> Run:
    """Where results go that have no run, or none that can be written to."""
    return Run(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "lightning_upsa", name), create=True)

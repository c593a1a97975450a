"""The run directory: the unit of work, which can be moved or copied."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from lightning_upsa.config import Config, resolve
from lightning_upsa.config.loading import Layer, read_layer
from lightning_upsa.config.tasks import Task
from lightning_upsa.files.atomic import write_json, write_text
from lightning_upsa.errors import UpsaError

FORMAT = 1
ASKED_EACH_TIME = {"trainer", "allow"}  # uploading, the device and leave to run code are never inherited from a run


def fingerprint(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever goes wrong while a stored file is read means that it is damaged."""
    try:
        yield
    except (UpsaError, MemoryError):
        raise
    except Exception:
        raise UpsaError(f"{path} is missing or damaged: restore it, or delete its folder and make it again") from None


def read_json(path: Path) -> Any:
    with reading(path):
        return json.loads(path.read_bytes())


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
        return read_json(self.path / "inputs.json")

    @property
    def summary(self) -> dict[str, Any]:
        return read_json(self.path / "summary.json")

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
        """The config that the run was fitted with, as a layer."""
        stored = read_layer(path) if (path := self.path / "config.yaml").exists() else {}
        return [{key: value for key, value in stored.items() if key in Config.model_fields.keys() - ASKED_EACH_TIME}]

    def remember(self, config: Config) -> None:
        write_text(
            self.path / "config.yaml", yaml.safe_dump(config.model_dump(exclude=ASKED_EACH_TIME), sort_keys=False)
        )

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


def configure(run: Run | None, layers: Sequence[Layer], task: Task | None = None) -> Config:
    """The user's `layers` on top of a run's settings, or of those for no run, with a recipe for `task`."""
    base = run.settings if run else ["pretrained", "paraphrase"]
    config = resolve(*base, *layers)
    if task and config.task != task:
        config = resolve(*base, task, *layers)
        if config.task != task:
            raise UpsaError(f"the config's recipe is for `upsa {config.task}`: use that verb, or leave the recipe out")
    if unknown := sorted(config.code - resolve(*layers).code - set(config.allow)):
        raise UpsaError(
            f"the run's settings would run code from {unknown[0]}: "
            f"if you trust it, add --set 'allow=[{', '.join(unknown)}]'"
        )
    return config

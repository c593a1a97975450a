"""A run's stored searches, of any release: what each searched and how, and which is its unguided baseline."""

import shlex
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lightning_upsa.config import resolve
from lightning_upsa.config.search import DECODER
from lightning_upsa.config.tasks import built_in_tasks
from lightning_upsa.evaluation.report.recipes import recipe_flags, recipe_name
from lightning_upsa.evaluation.report.thesis import Result
from lightning_upsa.storage.corpora.stored import find_benchmark
from lightning_upsa.storage.runs.run import Run, Stage
from lightning_upsa.storage.tables import Benchmark, read_lines

GUIDE_INPUTS = ("guide", "start")  # all that a guide adds to a search's inputs
GUIDED_UPSA = ("adversarial", "direct")  # methods that are `upsa` once their guide is taken away
SPLIT_NAMES = {"test": "test split", "valid": "validation split"}


def newest_first(run: Run, kind: str) -> list[Stage]:
    """Return the run's finished stages of one kind."""
    paths = sorted(run.path.glob(f"{kind}/*/summary.json"), key=lambda path: (-path.stat().st_mtime, path))
    return [Stage(path.parent) for path in paths]


@dataclass
class StoredSearch:
    """One finished search."""

    run: Run
    stage: Stage

    @cached_property
    def inputs(self) -> dict[str, Any]:
        """Return all that decided its results."""
        return self.stage.inputs

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Return its scores, its statistics and its first trajectories."""
        return self.stage.summary

    @property
    def rows(self) -> int:
        """Return how many rows it searched."""
        return self.summary["scores"]["rows"]

    @property
    def guide_kind(self) -> str | None:
        """Return the kind of guide that steered or started it, or None for an unguided search."""
        if "guide" in self.inputs:
            return self.inputs["guide"]["kind"]
        return self._starter

    @property
    def _starter(self) -> str | None:
        return self.inputs["start"].get("kind", DECODER) if "start" in self.inputs else None

    @property
    def guide_was_replaced(self) -> bool:
        """Return whether the run's current guide of its kind is another than the one that it used."""
        current = self.run.current(self.guide_kind) if self.guide_kind else None
        return bool(
            current and all(self.inputs[key]["model"] != current.id for key in self.inputs.keys() & GUIDE_INPUTS)
        )

    @property
    def is_direct(self) -> bool:
        """Return whether its outputs were decoded from the guide, with no search."""
        return "start" in self.inputs and not self.inputs["search"]["steps"]

    @property
    def guidance(self) -> str:
        """Return the guide's part in words, such as `value guide at k = 0.2`."""
        if self.is_direct:
            return f"{self._starter} guide, decoding directly,"
        weight = f" at k = {self.inputs['guide']['k']:g}" if "guide" in self.inputs else ""
        start = f", starting from the {self._starter} guide's beams," if self._starter else ""
        return f"{self.guide_kind} guide{weight}{start}"

    @cached_property
    def recipe(self) -> str:
        """Return its recipe's name, with any changed settings."""
        return recipe_name(self._unguided_inputs)

    @cached_property
    def benchmark(self) -> Benchmark | None:
        """Return the rows that it searched, if they can still be found."""
        return find_benchmark(self.run, self.inputs["benchmark"], self.rows)

    @property
    def benchmark_name(self) -> str | None:
        """Return the name that the command line gave its benchmark, if that is known."""
        if self.benchmark:
            return self.benchmark.name or None
        latest = self.run.current("searches")  # the run remembers this one's name
        return self.run.benchmark if latest and latest.inputs["benchmark"] == self.inputs["benchmark"] else None

    @property
    def benchmark_label(self) -> str:
        """Return the benchmark's name and part, for a reader."""
        name = self.benchmark_name or f"{self.inputs['benchmark']} (its name was not stored)"
        split = self.benchmark.split if self.benchmark else ""
        return f"{name}, {SPLIT_NAMES.get(split, split)}" if split else name

    @cached_property
    def baseline(self) -> "StoredSearch | None":
        """Return the search that differs from this one only in having no guide: same recipe, models, rows and seed."""
        if not self.guide_kind:
            return None
        wanted = self._shared_inputs(self.inputs)
        for stage in newest_first(self.run, "searches"):
            inputs = stage.inputs
            if inputs.keys().isdisjoint(GUIDE_INPUTS) and self._shared_inputs(inputs) == wanted:
                return StoredSearch(self.run, stage)
        return None

    @cached_property
    def paired(self) -> Result | None:
        """Return its scores with their paired difference from the baseline's, if the rows can be scored again."""
        if not (self.baseline and self.benchmark):
            return None
        scores = self.summary["scores"]
        # A report loads no pretrained model, which perplexity takes, and runs none of a user's code.
        if "perplexity" in scores or self.inputs["task"] not in built_in_tasks():
            return None

        from lightning_upsa.evaluation.evaluate import evaluate  # late, since the metrics load torch

        ours, theirs = (read_lines(one.stage.path / "outputs.txt") for one in (self, self.baseline))
        found = evaluate(self.benchmark, ours, theirs, config=resolve({"task": self.inputs["task"]}))
        return {**scores, "against": self.baseline.summary["scores"], "difference": found["difference"]}

    @property
    def baseline_command(self) -> str:
        """Return the command that stores its unguided baseline."""
        flags = [*recipe_flags(self._unguided_inputs, self.run), "--k", "0", "--run", str(self.run.path)]
        return shlex.join(["upsa", "search", *self._row_arguments, *flags])

    @property
    def pairing_command(self) -> str:
        """Return the command that prints its paired difference from the baseline."""
        assert self.baseline
        ours, theirs = (str(one.stage.path / "outputs.txt") for one in (self, self.baseline))
        flags = ["--task", self.inputs["task"], "--outputs", ours, "--against", theirs]
        return shlex.join(["upsa", "evaluate", *self._row_arguments, *flags])

    @property
    def _row_arguments(self) -> list[str]:
        split = ["--split", "valid"] if self.benchmark and self.benchmark.split == "valid" else []
        return [self.benchmark_name or "BENCHMARK", *split, "--rows", str(self.rows)]

    @property
    def _unguided_inputs(self) -> dict[str, Any]:
        return self.baseline.inputs if self.baseline else self._shared_inputs(self.inputs)

    def _shared_inputs(self, inputs: dict[str, Any]) -> dict[str, Any]:
        """Return the inputs that this search shares with its baseline."""
        shared = {key: value for key, value in inputs.items() if key not in GUIDE_INPUTS}
        if shared["method"] in GUIDED_UPSA:
            shared["method"] = "upsa"
        if self.is_direct:  # decoding takes the place of the steps
            shared["search"] = {key: value for key, value in shared["search"].items() if key != "steps"}
        return shared


def search_by_id(run: Run, key: str) -> StoredSearch | None:
    """Return the search that another stage names, unless it was deleted."""
    stage = Stage(run.path / "searches" / key)
    return StoredSearch(run, stage) if stage.done else None

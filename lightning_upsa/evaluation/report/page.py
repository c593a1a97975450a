"""A run's results as one HTML page, with no script and nothing to fetch."""

import shlex
from collections.abc import Iterator
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from lightning_upsa.evaluation.report import examples, panels, plots, series, tables, thesis
from lightning_upsa.storage.runs.run import Run, Stage


def page(run: Run) -> str:
    templates = Environment(
        loader=PackageLoader("lightning_upsa.evaluation.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    further = {kind: stages for kind in panels.FURTHER_TRAINING if (stages := list(_lineage(run.current(kind))))}
    return templates.get_template("page.html").render(
        name=run.path.resolve().name,
        path=shlex.quote(str(run.path)),
        lm=run.current("lm"),
        models={kind: list(_lineage(run.current(kind))) for kind in panels.TRAINING} | further,
        search=run.current("searches"),
        sweep=run.current("sweeps"),
        rounds=_newest_first(run, "rounds"),
        comparisons=_newest_first(run, "comparisons"),
        examples=examples,
        panels=panels,
        plots=plots,
        series=series,
        tables=tables,
        thesis=thesis,
    )


def _newest_first(run: Run, kind: str) -> list[dict[str, Any]]:
    paths = sorted(run.path.glob(f"{kind}/*/summary.json"), key=lambda path: -path.stat().st_mtime)
    return [Stage(path.parent).summary for path in paths]


def _lineage(stage: Stage | None) -> Iterator[Stage]:
    """A model, after those that earlier rounds trained it from."""
    if stage and stage.done and "seconds" in stage.summary:  # an LSTM is not trained until it is needed
        if parent := stage.inputs.get("parent"):
            yield from _lineage(Stage(stage.path.with_name(parent)))
        yield stage

"""A run's results as one HTML page, with no script and nothing to fetch."""

import shlex
from collections.abc import Iterator

from jinja2 import Environment, PackageLoader, StrictUndefined

from lightning_upsa.reporting import examples, panels, plots, series, tables, thesis
from lightning_upsa.runs.run import Run, Stage


def page(run: Run) -> str:
    templates = Environment(
        loader=PackageLoader("lightning_upsa.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    rounds = sorted(run.path.glob("rounds/*/summary.json"), key=lambda path: -path.stat().st_mtime)
    return templates.get_template("page.html").render(
        name=run.path.resolve().name,
        path=shlex.quote(str(run.path)),
        lm=run.current("lm"),
        models={kind: list(_lineage(run.current(kind))) for kind in panels.TRAINING},
        search=run.current("searches"),
        sweep=run.current("sweeps"),
        rounds=[Stage(path.parent).summary for path in rounds],
        examples=examples,
        panels=panels,
        plots=plots,
        series=series,
        tables=tables,
        thesis=thesis,
    )


def _lineage(stage: Stage | None) -> Iterator[Stage]:
    """A model, after those that earlier rounds trained it from."""
    if stage and stage.done and "seconds" in stage.summary:  # an LSTM is not trained until it is needed
        if parent := stage.inputs.get("parent"):
            yield from _lineage(Stage(stage.path.with_name(parent)))
        yield stage

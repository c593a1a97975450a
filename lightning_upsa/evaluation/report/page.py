"""A run's results as one HTML page, with no script and nothing to fetch."""

import shlex
from collections.abc import Iterator
from functools import partial

from jinja2 import Environment, PackageLoader, StrictUndefined

from lightning_upsa.config.search import GUIDES
from lightning_upsa.evaluation.report import examples, panels, plots, series, thesis, unguided
from lightning_upsa.evaluation.report.glossary import Glossary
from lightning_upsa.evaluation.report.searches import StoredSearch, newest_first, search_by_id
from lightning_upsa.evaluation.report.verdicts import verdicts
from lightning_upsa.storage.runs.run import Run, Stage


def page(run: Run) -> str:
    """Return the run's report as HTML."""
    templates = Environment(
        loader=PackageLoader("lightning_upsa.evaluation.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    further = {kind: stages for kind in panels.FURTHER_TRAINING if (stages := list(_lineage(run.current(kind))))}
    latest = StoredSearch(run, stage) if (stage := run.current("searches")) else None
    judged = verdicts(run, latest)
    return templates.get_template("page.html").render(
        name=run.path.resolve().name,
        path=shlex.quote(str(run.path)),
        lm=run.current("lm"),
        models={kind: list(_lineage(run.current(kind))) for kind in panels.TRAINING} | further,
        verdicts=judged,
        untried=[kind for kind in GUIDES if run.current(kind) and all(one.kind != kind for one in judged)],
        search=latest,
        sweep=run.current("sweeps"),
        rounds=newest_first(run, "rounds"),
        comparisons=newest_first(run, "comparisons"),
        search_by_id=partial(search_by_id, run),
        glossary=Glossary(),
        examples=examples,
        panels=panels,
        plots=plots,
        series=series,
        thesis=thesis,
        unguided=unguided,
    )


def _lineage(stage: Stage | None) -> Iterator[Stage]:
    """Yield a model, after those that earlier rounds trained it from."""
    if stage and stage.done and "seconds" in stage.summary:  # an LSTM is not trained until it is needed
        if parent := stage.inputs.get("parent"):
            yield from _lineage(Stage(stage.path.with_name(parent)))
        yield stage

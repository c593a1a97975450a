"""Add the unguided search to each of the page's plots and tables that would lack it."""

from collections.abc import Sequence
from dataclasses import replace

from lightning_upsa.evaluation.report import panels, series
from lightning_upsa.evaluation.report.panels import Panel
from lightning_upsa.evaluation.report.plots import Plot, line_plots
from lightning_upsa.evaluation.report.searches import StoredSearch
from lightning_upsa.evaluation.report.tables import baselines, estimate, metric_names
from lightning_upsa.evaluation.report.thesis import Result, Table

UNGUIDED = "unguided"


def scores_table(search: StoredSearch) -> Table:
    """Return a search's scores beside its baseline's, their paired difference, and the trivial baseline's."""
    scores = search.summary["scores"]
    metrics, trivial = metric_names(scores), baselines(scores)[0]
    columns = {"outputs": [estimate(scores, metric) for metric in metrics]}
    if search.baseline:
        columns[UNGUIDED] = [estimate(search.baseline.summary["scores"], metric) for metric in metrics]
    if search.paired:
        columns["gain"] = [estimate(search.paired["difference"], metric, signed=True) for metric in metrics]
    columns[trivial] = [f"{scores[trivial][metric]:z.2f}" for metric in metrics]
    rows = [[metrics[metric], *cells] for metric, *cells in zip(metrics, *columns.values(), strict=True)]
    return Table(f"Scores ({search.rows:,} rows; 95% intervals)", ["metric", *columns], rows)


def outputs_by_input(baseline: StoredSearch | None) -> dict[str, str]:
    """Return the baseline's output for each sentence whose trajectory it kept."""
    kept = baseline.summary["trajectories"] if baseline else []
    return {shown["visits"][0]["text"]: shown["output"] for shown in kept}


def search_plots(search: StoredSearch) -> list[Plot]:
    """Return the plots by step, each with the baseline's curve."""
    rows = series.search_rows(search.summary)
    if not search.baseline:
        return line_plots(panels.SEARCH, rows)
    for row in series.search_rows(search.baseline.summary):
        rows.append({key if key == "search/step" else f"{UNGUIDED}/{key}": value for key, value in row.items()})
    keys = [_first_key(panel) for panel in panels.SEARCH]
    both = [
        replace(panel, lines={"guided": key, UNGUIDED: f"{UNGUIDED}/{key}"})
        for panel, key in zip(panels.SEARCH, keys, strict=True)
    ]
    return line_plots(both, rows)


def sweep_plots(shown: Sequence[Panel], sweep: Result) -> list[Plot]:
    """Return plots by k, each with a level line at its value for k = 0, where every guide's search is the unguided."""
    rows = series.sweep_rows(sweep)
    levels, shown = {}, [panels.with_guides(panel, sweep["guides"]) for panel in shown]
    for panel in shown:
        if key := next((key for key in panel.lines.values() if key in rows[0]), None):
            levels[f"{UNGUIDED}/{panel.title}"] = rows[0][key]
    lined = [_with_line(panel, f"{UNGUIDED}/{panel.title}") for panel in shown]
    return line_plots(lined, [row | levels for row in rows])


def rounds_plots(rounds: Result) -> list[Plot]:
    """Return the plots by round. The unguided search's merit is None where it was not stored."""
    merit = rounds["rounds"][0]["search"]["against"]["merit"]
    level = {} if merit is None else {f"{UNGUIDED}/merit": merit}
    lined = [panel if UNGUIDED in panel.lines else _with_line(panel, f"{UNGUIDED}/merit") for panel in panels.ROUNDS]
    return line_plots(lined, [row | level for row in series.rounds_rows(rounds)])


def _first_key(panel: Panel) -> str:
    return next(iter(panel.lines.values()))


def _with_line(panel: Panel, key: str) -> Panel:
    return replace(panel, lines=panel.lines | {UNGUIDED: key})

"""The W&B workspace, as code."""

import os

import wandb
import wandb_workspaces.reports.v2 as wr
import wandb_workspaces.workspaces as ws

from lightning_upsa.errors import UpsaError
from lightning_upsa.evaluation.report import panels
from lightning_upsa.evaluation.report.tables import METRIC_NAMES

MAX_RUNS = 100  # a sweep alone logs some dozens of searches, and W&B draws 10 runs unless told


def workspace(entity: str, project: str) -> ws.Workspace:
    """Return the workspace with all its panels. Building it needs no account and no network."""
    sections = {
        "Training": _lines(*(panel for model in panels.TRAINING.values() for panel in model)),
        "Progress": [
            *_lines(*panels.PROGRESS),
            _by_step("Acceptance ratio by step, so far", "step_acceptance"),
            _by_step("Mean score by step, so far", "step_score"),
            _table("progress/examples"),
        ],
        "Search": [
            *_lines(*panels.SEARCH),
            _bars("Scores", "scores/bleu", "scores/ibleu", "scores/ibleu_08"),
            _bars("Copying", "scores/self_bleu", "scores/unchanged"),
            _bars("Correlation of the objective with BLEU and iBLEU", "search/spearman_bleu", "search/spearman_ibleu"),
            _bars("Escapes in 100 steps", "search/escapes_per_100_steps"),
        ],
        "Examples": [_table("search/examples"), _table("search/trajectories")],
        "Sweep": [
            _table("sweep/test"),
            *_lines(*panels.QUALITY, *panels.DYNAMICS),
            *(_scatter(kind, metric) for metric in ("bleu", "ibleu") for kind in panels.GUIDES),
        ],
        "Rounds": [_table("rounds/scores"), *_lines(*panels.ROUNDS)],
        "Comparisons": [_table("compare/scores")],
        "Further models": _lines(*(panel for model in panels.FURTHER_TRAINING.values() for panel in model)),
    }
    return ws.Workspace(
        entity=entity,
        project=project,
        name="UPSA",
        sections=[ws.Section(name=name, panels=shown, is_open=True) for name, shown in sections.items()],
        settings=ws.WorkspaceSettings(max_runs=MAX_RUNS),
        # Grouping the run set would average a run directory's searches into one line, so the group is a column.
        runset_settings=ws.RunsetSettings(pinned_columns=["run:group", "run:jobType"]),
    )


def describe(panel: object) -> tuple[str, list[str]]:
    """Return a panel's title, and the logged keys that it reads."""
    match panel:
        case wr.LinePlot(title=title, x=x, y=y):
            return title, [x, *y]
        case wr.BarPlot(title=title, metrics=metrics):
            return title, metrics
        case wr.CustomChart(chart_strings=strings, query=query):
            return strings["title"], [query["summaryTable"]["tableKey"]]
        case wr.WeavePanelSummaryTable(table_name=key):
            return "Table", [key]
    raise TypeError(panel)


def outline(built: ws.Workspace) -> str:
    """Return the workspace's sections and panels as text."""
    lines = []
    for section in built.sections:
        lines += [section.name, *(f"  {title} ({', '.join(keys)})" for title, keys in map(describe, section.panels))]
    return "\n".join([*lines, f"\nNothing was uploaded. To save it to the project {built.project}, add --entity NAME."])


def save(built: ws.Workspace) -> str:
    """Save the workspace to the user's W&B account, and return its URL."""
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    try:
        if wandb.login(prompt=False):
            return built.save().url
    except Exception as error:  # W&B's failures share no base class
        raise UpsaError(
            f"W&B did not save the dashboard ({error}): check that you can open {built.entity}/{built.project}"
        ) from None
    raise UpsaError("you are not logged in to W&B: run `wandb login`, or leave out --entity")


def _lines(*shown: panels.Panel) -> list[wr.LinePlot]:
    return [wr.LinePlot(title=p.title, x=p.x, y=list(p.lines.values()), title_x=panels.AXES[p.x]) for p in shown]


def _bars(title: str, *keys: str) -> wr.BarPlot:
    return wr.BarPlot(title=title, metrics=list(keys))


def _table(key: str) -> wr.WeavePanelSummaryTable:
    return wr.WeavePanelSummaryTable(table_name=key)


def _by_step(title: str, column: str) -> wr.CustomChart:
    return wr.CustomChart(
        query={"summaryTable": {"tableKey": "progress/by_step"}},
        chart_name="wandb/line/v0",
        chart_fields={"x": "step", "y": column},
        chart_strings={"title": title},
    )


def _scatter(kind: str, metric: str) -> wr.CustomChart:
    return wr.CustomChart(
        query={"summaryTable": {"tableKey": f"sweep/{kind}/states"}},
        chart_name="wandb/scatter/v0",
        chart_fields={"x": metric, "y": "mixed"},
        chart_strings={"title": f"Figure 4.2: the score with the {kind} guide, against {METRIC_NAMES[metric]}"},
    )

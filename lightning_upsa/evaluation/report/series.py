"""A stage's results as rows of the keys that the panels name."""

import csv
from collections.abc import Mapping

from lightning_upsa.evaluation.report.panels import TRAINING_STEP
from lightning_upsa.evaluation.report.thesis import Result
from lightning_upsa.storage.runs.run import Stage

Row = dict[str, float]


def training_rows(stage: Stage) -> list[Row]:
    """Return the metrics that a training logged. Resumed training adds a file, so the oldest is read first."""
    rows = []
    for path in sorted(stage.path.glob("history/version_*/metrics.csv"), key=lambda path: (len(str(path)), path)):
        for cells in csv.DictReader(path.read_text(encoding="utf-8").splitlines()):
            rows.append({TRAINING_STEP if key == "step" else key: float(cell) for key, cell in cells.items() if cell})
    return rows


def search_rows(search: Result) -> list[Row]:
    """Return a row of figures for each step of a search."""
    return [_add_prefix("search", row) for row in search["by_step"]]


def sweep_rows(sweep: Result) -> list[Row]:
    """Return a row for each k, with every guide's figures on the validation pairs."""
    rows: dict[float, Row] = {}
    for kind, guide in sweep["guides"].items():
        for point in guide["valid"]:
            dynamics = {
                "spearman_bleu": point["spearman_bleu"],
                "spearman_ibleu": point["spearman_ibleu"],
                "changes": 100 * point["search"]["acceptance"],
                "escapes": point["search"]["escapes_per_100_steps"],
            }
            row = rows.setdefault(point["k"], {"k": point["k"], **_add_prefix("copy", _quality(point["copy"]))})
            row |= _add_prefix(kind, _quality(point) | dynamics)
    return [_add_prefix("sweep", row) for row in rows.values()]


def rounds_rows(rounds: Result) -> list[Row]:
    """Return a row for each round, with every system's scores."""
    rows = []
    for result in rounds["rounds"]:
        systems = {mode: result[mode] for mode in ("search", "direct") if mode in result}
        systems |= {"unguided": result["search"]["against"], "copy": result["search"]["copy"]}
        row = {"rounds/round": result["round"]}
        for name, scores in systems.items():
            row |= _add_prefix(f"rounds/{name}", _quality(scores))
        rows.append(row | _add_prefix("rounds/search", {"merit": result["search"]["merit"]}))
    return rows


def _quality(scores: Result) -> Row:
    """Return the BLEU metrics' means, and the ends of their intervals."""
    row: Row = {}
    for metric in ("bleu", "ibleu", "ibleu_08", "self_bleu"):
        low, high = scores["intervals"][metric]
        row |= {metric: scores[metric], f"{metric}_low": low, f"{metric}_high": high}
    return row


def _add_prefix(prefix: str, figures: Mapping[str, float | None]) -> Row:
    return {f"{prefix}/{name}": value for name, value in figures.items() if value is not None}

"""Log a finished stage's summary to its W&B run, which has had the `progress/` curves while the stage ran.

A stage is one W&B run, in a group named after the run directory. Keys that end in `_low` and `_high` bound a 95%
interval. W&B keeps a second copy of each table in WANDB_DATA_DIR, so sync on the machine that logged them.
"""

from typing import TYPE_CHECKING

from lightning_upsa.evaluation.report.examples import examples_table, trajectories_table
from lightning_upsa.evaluation.report.series import Row, rounds_rows, sweep_rows
from lightning_upsa.evaluation.report.thesis import Result, Table, rounds_table, sweep_tables, variants_table

if TYPE_CHECKING:
    from pytorch_lightning.loggers import WandbLogger


def log_search(logger: "WandbLogger", search: Result) -> None:
    """Log a search's statistics, scores, examples and trajectories."""
    for figures in (*search["by_step"], search["search"]):
        logger.log_metrics({f"search/{name}": value for name, value in figures.items()})
    logger.log_metrics({f"scores/{key}": value for key, value in search["scores"].items() if isinstance(value, float)})
    _table(logger, "search/examples", examples_table(search))
    _table(logger, "search/trajectories", trajectories_table(search))


def log_sweep(logger: "WandbLogger", sweep: Result) -> None:
    """Log a sweep's curves by k, its test table and each guide's sampled states."""
    _curves(logger, "sweep/k", sweep_rows(sweep))
    _table(logger, "sweep/test", sweep_tables(sweep)[0])
    for kind, guide in sweep["guides"].items():
        columns = guide["scatter"]
        logger.log_table(f"sweep/{kind}/states", list(columns), [*map(list, zip(*columns.values(), strict=True))])


def log_rounds(logger: "WandbLogger", rounds: Result) -> None:
    """Log the curves by round, and their table."""
    _curves(logger, "rounds/round", rounds_rows(rounds))
    _table(logger, "rounds/scores", rounds_table(rounds))


def log_comparison(logger: "WandbLogger", comparison: Result) -> None:
    """Log the table of a comparison's variants."""
    _table(logger, "compare/scores", variants_table(comparison))


def _curves(logger: "WandbLogger", x: str, rows: list[Row]) -> None:
    logger.experiment.define_metric("*", step_metric=x)  # for the panels that W&B makes by itself
    for row in rows:
        logger.log_metrics(row)


def _table(logger: "WandbLogger", key: str, table: Table) -> None:
    # W&B wants each column's name to be its own, and "gain" follows both iBLEUs.
    names = [
        f"{table.header[i - 1]} {name}" if table.header.count(name) > 1 else name for i, name in enumerate(table.header)
    ]
    logger.log_table(key, names, table.rows)

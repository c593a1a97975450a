"""Send a long search's figures so far to W&B, after each batch."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from copy import deepcopy

from pytorch_lightning.loggers import WandbLogger

from lightning_upsa.search.proposers.pool import Pool
from lightning_upsa.search.statistics import Statistics
from lightning_upsa.storage.runs.run import Run, Stage
from lightning_upsa.tasks.pipeline.pipeline import Pipeline
from lightning_upsa.training.trainers import wandb_logger

EXAMPLES = 20
TABLE_SECONDS = 30  # between two versions of a table, since W&B keeps each as a file


class Curves:
    """Logs a search's progress. With several processes, the figures are those of the leader's shards."""

    def __init__(self, logger: WandbLogger, pipeline: Pipeline) -> None:
        self.logger, self.pipeline = logger, pipeline
        self.earlier = Statistics(pipeline.config.search.steps)  # of the finished shards
        self.sentences, self.tables_logged = 0, -math.inf
        self.examples: list[list[str]] = []
        logger.experiment.define_metric("progress/*", step_metric="progress/sentences")

    def add_batch(self, pools: Sequence[Pool], shard: Statistics) -> None:
        """Log the stage so far. `shard` counts these pools, and the earlier ones of their shard."""
        so_far = deepcopy(self.earlier)
        so_far.merge(vars(shard))
        self.sentences += len(pools)
        self.examples = [[pool.source, self.pipeline.select(pool)[0].hypothesis.text] for pool in pools[:EXAMPLES]]
        figures = so_far.summary() | {"objective": so_far.objective, "sentences": self.sentences}
        self.logger.log_metrics({f"progress/{name}": value for name, value in figures.items()})
        if time.monotonic() - self.tables_logged > TABLE_SECONDS:
            self.log_tables(so_far)

    def log_tables(self, statistics: Statistics) -> None:
        """Log the examples and the curves by step as tables, which are replaced where a line's points would pile up."""
        rows = statistics.by_step()
        self.logger.log_table("progress/by_step", list(rows[0]), [list(row.values()) for row in rows])
        self.logger.log_table("progress/examples", ["input", "output"], self.examples)
        self.tables_logged = time.monotonic()


@contextmanager
def live_curves(run: Run, pipeline: Pipeline, job: str, stage: Stage) -> Iterator[Curves | None]:
    """Yield the curves of a stage's W&B run, or None if the stage is done or this process logs nothing."""
    with nullcontext() if stage.done else wandb_logger(run, pipeline.config, job, f"{job}-{stage.id}") as logger:
        curves = Curves(logger, pipeline) if logger else None
        yield curves
        if curves and curves.sentences:
            curves.log_tables(curves.earlier)

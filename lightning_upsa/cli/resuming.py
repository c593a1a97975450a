"""Rewrite a user's table, a shard at a time, so that memory does not grow with it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lightning_upsa.storage.atomic import write_json
from lightning_upsa.storage.runs.run import read_json
from lightning_upsa.storage.tables import Spool
from lightning_upsa.tasks.pipeline.pipeline import Pipeline
from lightning_upsa.tasks.pipeline.results import Result
from lightning_upsa.tasks.pipeline.shards import shards
from lightning_upsa.training.ranks import ranks
from lightning_upsa.training.shards import write_shards


@contextmanager
def rewrite_in_shards(pipeline: Pipeline, texts: Spool[str], output: Path | None) -> Iterator[Iterator[list[Result]]]:
    """Yield each text's results. Beside an `output`, finished shards are kept until the block has succeeded."""
    parts = shards(texts, len(texts), pipeline.config, ranks.leads)
    if output is None:
        yield (found for part in parts for found in pipeline.rewrite(part))
        return

    def work(part: list[str], first: int, path: Path) -> None:
        write_json(path, [[{"text": r, **vars(r)} for r in found] for found in pipeline.rewrite(part)])

    folder = output.with_name(f"{output.name}.upsa-partial")
    with ranks.writing(folder):
        paths = write_shards(parts, folder / "shard.json", work, [pipeline.inputs, pipeline.n])
        yield ([Result(**result) for result in found] for path in paths for found in read_json(path))
    if ranks.leads:
        shutil.rmtree(folder, ignore_errors=True)

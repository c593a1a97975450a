"""Rewrite a user's table, a shard at a time, so that memory does not grow with it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lightning_upsa.files import Table
from lightning_upsa.files.atomic import write_json
from lightning_upsa.rewriting.engine import Engine
from lightning_upsa.rewriting.results import Result
from lightning_upsa.runs.run import read_json
from lightning_upsa.training.ranks import ranks
from lightning_upsa.training.shards import shards, stored


@contextmanager
def rewritten(engine: Engine, table: Table, n: int, output: Path | None) -> Iterator[Iterator[list[Result]]]:
    """Each row's results. Beside an `output`, finished shards are kept until the block has succeeded."""
    parts = shards(map(table.text, table.rows), len(table.rows), engine.config)
    if output is None:
        yield (found for texts in parts for found in engine.rewrite(texts, n))
        return

    def work(texts: list[str], first: int, path: Path) -> None:
        write_json(path, [[(r, r.score, r.changed) for r in found] for found in engine.rewrite(texts, n)])

    folder, settings = output.with_name(f"{output.name}.upsa-partial"), [engine.inputs, n]
    with ranks.writing(folder):
        paths = stored(parts, folder / "shard.json", work, settings)
        yield ([Result(*result) for result in found] for path in paths for found in read_json(path))
    if ranks.leads:
        shutil.rmtree(folder, ignore_errors=True)

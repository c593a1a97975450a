"""Rewrite a user's table, a shard at a time, so that memory does not grow with it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lightning_upsa.files import Spool, Table
from lightning_upsa.files.atomic import write_json
from lightning_upsa.files.documents import Document
from lightning_upsa.rewriting.documents import blocks, spliced
from lightning_upsa.rewriting.pipeline import Pipeline
from lightning_upsa.rewriting.results import Result, by_line
from lightning_upsa.rewriting.shards import shards
from lightning_upsa.runs.run import read_json
from lightning_upsa.text.layout import passages
from lightning_upsa.training.ranks import ranks
from lightning_upsa.training.shards import stored


@contextmanager
def rewritten(
    pipeline: Pipeline, table: Table, document: Document | None, output: Path | None
) -> Iterator[Iterator[list[Result]]]:
    """Each row's results. The lines of a text file are rewritten together where they make one paragraph."""
    if document:
        pieces = blocks(document, task := pipeline.config.task)
        with _rewritten(pipeline, Spool(piece.text for piece in pieces), output) as results:
            yield ([spliced(document, task, pieces, results)] for _ in table.rows)
        return
    if not (table.plain and pipeline.config.search.by_sentence):
        with _rewritten(pipeline, Spool(map(table.text, table.rows)), output) as results:
            yield results
        return
    texts = Spool(map("\n".join, passages(row[table.column] for row in table.rows)))
    with _rewritten(pipeline, texts, output) as results:
        yield (line for text, found in zip(texts, results, strict=True) for line in by_line(text, found))


@contextmanager
def _rewritten(pipeline: Pipeline, texts: Spool[str], output: Path | None) -> Iterator[Iterator[list[Result]]]:
    """Beside an `output`, finished shards are kept until the block has succeeded."""
    parts = shards(texts, len(texts), pipeline.config, ranks.leads)
    if output is None:
        yield (found for part in parts for found in pipeline.rewrite(part))
        return

    def work(part: list[str], first: int, path: Path) -> None:
        write_json(path, [[{"text": r, **vars(r)} for r in found] for found in pipeline.rewrite(part)])

    folder = output.with_name(f"{output.name}.upsa-partial")
    with ranks.writing(folder):
        paths = stored(parts, folder / "shard.json", work, [pipeline.inputs, pipeline.n])
        yield ([Result(**result) for result in found] for path in paths for found in read_json(path))
    if ranks.leads:
        shutil.rmtree(folder, ignore_errors=True)

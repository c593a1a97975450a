"""Read a benchmark: source sentences with their references."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from lightning_upsa.errors import UpsaError

from .columns import as_text, same_name
from .reading import Reading
from .table import read_rows


@dataclass(frozen=True)
class Benchmark:
    sources: list[str]
    references: list[list[str]]  # one or more for each source
    name: str = field(default="", compare=False)  # as the command line gave it
    split: str = field(default="", compare=False)  # which part of that, if not the whole

    def head(self, n: int | None) -> "Benchmark":
        """Return the first `n` rows, or all of them for None."""
        return replace(self, sources=self.sources[:n], references=self.references[:n])


def read_benchmark(path: Path, reading: Reading | None = None) -> Benchmark:
    """Read a table whose columns are `source`, then `reference` or `reference_1`, `reference_2`..."""
    # A benchmark TSV has no quoting, and a score must not rest on a guess about that.
    columns, rows, _ = read_rows(path, replace(reading or Reading(), column="source"), literal=True)
    source = next((column for column in columns if same_name(column, "source")), None)
    keys = [column for column in columns if re.fullmatch(r"reference(_\d+)?", column, re.IGNORECASE)]
    if source is None or not keys:
        raise UpsaError(f"{path} is not a benchmark: give a TSV with the header source, reference (or reference_1...).")
    sources = [as_text(row[source]) for row in rows]
    references = [[text for key in keys if (text := as_text(row[key])).strip()] for row in rows]
    if [] in references:
        raise UpsaError(f"{path}: row {references.index([]) + 1} below the header has no reference: add one.")
    return Benchmark(sources, references)

"""Any supported file as rows with one text column."""

import logging
import re
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO

from lightning_upsa.config.search import LONGEST_TEXT
from lightning_upsa.errors import UpsaError

from .columns import Row, as_text, choose_column
from .decoding import blocks, first_bytes, opened, split_lines
from .delimited import parse_delimited
from .formats import parse_json, parse_parquet, parse_xlsx
from .formulas import unescape
from .header import name_rows
from .spool import Spool

log = logging.getLogger(__name__)

SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
FENCED = re.compile(r"\s*```\w*\r?\n(.*\n)```\s*", re.DOTALL)  # as copied from Markdown


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: Spool[Row]
    column: str  # the one that holds the text

    def text(self, row: Row) -> str:
        """An empty cell or a blank line is an empty string."""
        return text if (text := as_text(row[self.column])).strip() else ""

    @property
    def texts(self) -> list[str]:
        return [*map(self.text, self.rows)]


def read_table(path: Path | None, column: str | None = None) -> Table:
    """Read a corpus or an input. With no path, read lines of plain text from standard input."""
    name = str(path or "standard input")
    columns, rows = read_rows(path, column)
    table = Table(columns, rows, choose_column(columns, rows, column, name))
    empty = 0
    for number, row in enumerate(rows, 1):
        if isinstance(row[table.column], list | dict):
            raise UpsaError(
                f"{name}: {table.column!r} holds lists or objects: pass --column with a column of plain text."
            )
        if len(text := table.text(row)) > LONGEST_TEXT:
            raise UpsaError(f"{name}: the text of row {number} has over {LONGEST_TEXT:,} characters: split it.")
        empty += not text
    if len(columns) > 1 and empty:
        log.warning("%s: %d of %d rows have nothing in the column %r.", name, empty, len(rows), table.column)
    return table


def read_rows(path: Path | None, column: str | None) -> tuple[list[str], Spool[Row]]:
    """The columns and rows of a file. Knowing one column's name helps to find the header."""
    name = str(path or "standard input")
    suffix = "" if path is None else Path(path.name.lower().removesuffix(".gz")).suffix
    with opened(path) as file:
        columns, rows = _parse(file, suffix, column, name)
    if not rows or not columns:
        cause = "has a header but no rows" if columns not in ([], ["text"]) else "is empty"
        raise UpsaError(f"{name} {cause}: give at least one sentence.")
    return columns, rows


def _parse(file: IO[bytes], suffix: str, column: str | None, name: str) -> tuple[list[str], Spool[Row]]:
    start = first_bytes(file, 5)
    if not start:
        return [], Spool([])
    if suffix == ".parquet" or start == b"PAR1\x15":
        return parse_parquet(file, name)
    if suffix == ".xlsx" or start.startswith(b"PK\x03\x04"):
        return name_rows(parse_xlsx(file, name), column, name)
    texts = blocks(file, name, 1 << 30 if suffix == ".json" else LONGEST_TEXT)  # an array may be one line
    if suffix not in (*SEPARATORS, ".jsonl", ".ndjson", ".json"):
        return ["text"], Spool({"text": line} for text in texts for line in split_lines(text))
    first = next(texts, "")
    texts = chain([fenced[1] if (fenced := FENCED.fullmatch(first)) else first], texts)
    if suffix in SEPARATORS:
        return name_rows(unescape(parse_delimited(texts, SEPARATORS[suffix], column, name), name), column, name)
    return parse_json(texts, name)

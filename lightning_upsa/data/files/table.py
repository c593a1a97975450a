"""Any supported file as rows with one text column."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lightning_upsa.errors import UpsaError

from .columns import Row, as_text, choose_column
from .decoding import decode, read_bytes, split_lines
from .delimited import parse_delimited
from .formats import parse_json, parse_parquet, parse_xlsx
from .formulas import unescape
from .header import name_rows

log = logging.getLogger(__name__)

SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
FENCED = re.compile(r"\s*```\w*\r?\n(.*\n)```\s*", re.DOTALL)  # as copied from Markdown


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[dict[str, Any]]
    column: str  # the one that holds the text

    @property
    def texts(self) -> list[str]:
        """One text a row; an empty cell or a blank line is an empty string."""
        return [text if (text := as_text(row[self.column])).strip() else "" for row in self.rows]


def read_table(path: Path | None, column: str | None = None) -> Table:
    """Read a corpus or an input. With no path, read lines of plain text from standard input."""
    name = str(path or "standard input")
    columns, rows = read_rows(path, column)
    table = Table(columns, rows, choose_column(columns, rows, column, name))
    if any(isinstance(row[table.column], list | dict) for row in rows):
        raise UpsaError(f"{name}: {table.column!r} holds lists or objects: pass --column with a column of plain text.")
    if len(columns) > 1 and (empty := table.texts.count("")):
        log.warning("%s: %d of %d rows have nothing in the column %r.", name, empty, len(rows), table.column)
    return table


def read_rows(path: Path | None, column: str | None) -> tuple[list[str], list[Row]]:
    """The columns and rows of a file. Knowing one column's name helps to find the header."""
    name = str(path or "standard input")
    suffix = "" if path is None else Path(path.name.lower().removesuffix(".gz")).suffix
    data = read_bytes(path)
    columns, rows = _parse(data, suffix, column, name) if data else ([], [])
    if not rows or not columns:
        cause = "has a header but no rows" if data and columns not in ([], ["text"]) else "is empty"
        raise UpsaError(f"{name} {cause}: give at least one sentence.")
    return columns, rows


def _parse(data: bytes, suffix: str, column: str | None, name: str) -> tuple[list[str], list[Row]]:
    if suffix == ".parquet" or data[:4] == data[-4:] == b"PAR1":
        return parse_parquet(data, name)
    if suffix == ".xlsx" or data.startswith(b"PK\x03\x04"):
        return name_rows(parse_xlsx(data, name), column, name)
    text = decode(data, name)
    if suffix not in (*SEPARATORS, ".jsonl", ".ndjson", ".json"):
        return ["text"], [{"text": line} for line in split_lines(text)]
    if fenced := FENCED.fullmatch(text):
        text = fenced[1]
    if suffix in SEPARATORS:
        return name_rows(unescape(parse_delimited(text, SEPARATORS[suffix], column, name), name), column, name)
    return parse_json(text, name)

"""Read any supported file as rows with one text column."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from lightning_upsa.config.limits import ExpansionLimit
from lightning_upsa.config.search import LONGEST_TEXT
from lightning_upsa.errors import UpsaError
from lightning_upsa.extras import require

from .columns import Row, as_text, choose_column, keyword_columns
from .decoding import decode, first_bytes, open_with_limit, suffix_of
from .delimited import find_dialect, split_rows
from .formulas import unescape
from .header import name_rows
from .jsons import parse_json
from .parquet import parse_parquet
from .reading import Reading
from .spool import Spool
from .workbooks import parse_xlsx

log = logging.getLogger(__name__)

DELIMITERS = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
JSON = (".jsonl", ".ndjson", ".json")
# Rewriting these line by line would change their keys, tags and code.
STRUCTURED = re.compile(
    r"\.(ya?ml|xml|svg|xliff?|xlf|tmx|plist|resx|toml|ini|cfg|conf|properties|env|pot?|strings|json[5c]|conllu?|arff|"
    r"srt|vtt|ass|ssa|sbv|ttml|ipynb|docx?|pptx?|xlsb?|od[tsp]|rtf|pdf|epub|zip|tar|eml|ics|bib|sty|cls|"
    r"py|[jt]sx?|java|kt|swift|[ch](pp)?|cc|cs|go|rs|rb|php|pl|lua|r|sh|ps1|bat|sql|s?css)"
)
FENCE = re.compile(r"```\w*\s*")  # as copied from Markdown


@dataclass(frozen=True)
class Table:
    """A file's rows, and the column that holds their text."""

    columns: list[str]
    rows: Spool[Row]
    column: str  # the one that holds the text
    plain: bool = False  # the rows are the lines of a text file

    def text(self, row: Row) -> str:
        """Return a row's text, which is an empty string for an empty cell or a blank line."""
        return text if (text := as_text(row[self.column])).strip() else ""

    @property
    def texts(self) -> list[str]:
        """Return the text of each row."""
        return [*map(self.text, self.rows)]


def read_table(path: Path | None, reading: Reading | str | None = None) -> Table:
    """Read a corpus or an input. A string names the text column. With no path, read standard input."""
    name, reading = str(path or "standard input"), reading if isinstance(reading, Reading) else Reading(reading)
    columns, rows, plain = read_rows(path, reading)
    parts = keyword_columns(columns, rows) if reading.keywords and reading.column is None else []
    column = parts[0] if parts else choose_column(columns, rows, reading.column, name)
    if len(parts) > 1:
        log.warning("%s: took each row's keywords from %s. To use one, pass --column.", name, ", ".join(parts))
        column = "keywords"
        while column in columns:
            column = f"all_{column}"
        rows = Spool(row | {column: ", ".join(filter(None, (as_text(row[p]).strip() for p in parts)))} for row in rows)
        columns = [*columns, column]
    table, empty = Table(columns, rows, column, plain), 0
    for number, row in enumerate(rows, 1):
        if any(isinstance(row[key], list | dict) for key in parts or [column]):
            raise UpsaError(f"{name}: {column!r} holds lists or objects: pass --column with a column of plain text.")
        if len(text := table.text(row)) > LONGEST_TEXT:
            raise UpsaError(f"{name}: the text of row {number} has over {LONGEST_TEXT:,} characters: split it.")
        empty += not text
    if len(columns) > 1 and empty:
        log.warning("%s: %d of %d rows have nothing in the column %r.", name, empty, len(rows), column)
    return table


def read_rows(path: Path | None, reading: Reading, literal: bool = False) -> tuple[list[str], Spool[Row], bool]:
    """Return the columns and the rows of a file, and whether the rows are plain lines."""
    name = str(path or "standard input")
    suffix = "" if path is None else suffix_of(path)
    with open_with_limit(path) as (file, room):
        columns, rows, plain = _parse(file, room, suffix, reading, literal, name)
    check_filled(columns, len(rows), name)
    return columns, rows, plain


def check_filled(columns: list[str], count: int, name: str) -> None:
    """Raise an error if a table has no columns, or its `count` of rows is 0."""
    if not count or not columns:
        cause = "has a header but no rows" if columns not in ([], ["text"]) else "is empty"
        raise UpsaError(f"{name} {cause}: give at least one sentence.")


def table_format(file: IO[bytes], suffix: str, reading: Reading, name: str) -> str:
    """Return the format of a table: xlsx, parquet, json, delimited or lines."""
    start = first_bytes(file, 5)
    if STRUCTURED.fullmatch(suffix) or start in (b"%PDF-", b"{\\rtf"):
        raise UpsaError(
            f"{name} is a structured file that rewriting would break: copy its texts to a .txt or .csv file."
        )
    if not start:
        return "lines"
    if suffix == ".xlsx" or start.startswith(b"PK\x03\x04"):
        require("tables", name)
        return "xlsx"
    if reading.sheet is not None:
        raise UpsaError(f"{name} is not an xlsx workbook: leave out --sheet.")
    if suffix == ".parquet" or start == b"PAR1\x15":
        require("tables", name)
        return "parquet"
    if suffix in JSON:
        return "json"
    return "delimited" if suffix in DELIMITERS or reading.delimiter is not None or reading.header else "lines"


def strip_fences(lines: Spool[str] | list[str]) -> Iterator[str]:
    """Return the lines, less a first or last one that is a Markdown fence."""
    return (line for i, line in enumerate(lines, 1) if i not in (1, len(lines)) or not FENCE.fullmatch(line))


def _parse(
    file: IO[bytes], room: ExpansionLimit, suffix: str, reading: Reading, literal: bool, name: str
) -> tuple[list[str], Spool[Row], bool]:
    """Return what `read_rows` does, for an open file."""
    if (kind := table_format(file, suffix, reading, name)) == "xlsx":
        return *name_rows(parse_xlsx(file, reading.sheet, room, name).grid, reading, name), False
    if kind == "parquet":
        return *parse_parquet(file, room, name), False
    lines = Spool(decode(file, reading, name, 1 << 30 if suffix == ".json" else LONGEST_TEXT))  # an array may be a line
    if kind == "json":
        return *parse_json(strip_fences(lines), room, name), False
    if kind == "delimited":
        body = Spool(strip_fences(lines))
        rows = split_rows(body, find_dialect(body, DELIMITERS.get(suffix, ","), reading, name, literal), name)
        return *name_rows(unescape((cells for cells, _ in rows), name), reading, name), False
    return ["text"], Spool({"text": line.rstrip("\r\n")} for line in lines), True

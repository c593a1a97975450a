"""Write results in the format that the extension names."""

import csv
import io
import json
import logging
import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from lightning_upsa.errors import UpsaError
from lightning_upsa.extras import require
from lightning_upsa.storage.atomic import atomic
from lightning_upsa.storage.documents import format_of

from .columns import Row, as_text
from .decoding import one_line
from .formulas import escape
from .spool import Spool, chunks

log = logging.getLogger(__name__)

EXTENSIONS = (".txt", ".csv", ".tsv", ".jsonl")


def check_output(path: Path, input: Path | None = None, document: bool = False) -> None:
    """Raise an error unless results can be written to `path`. `document` says that the result is a document."""
    if format_of(path) and not document:
        raise UpsaError(f"{path} is a document: that needs an input of its kind and -n 1, or else a .txt output.")
    check_place(path, [input] if input else [], () if document else EXTENSIONS)


def check_place(path: Path, inputs: Iterable[Path], suffixes: Sequence[str]) -> None:
    """Refuse an output path before any time is spent on filling it. With no `suffixes`, any will do."""
    try:
        if path.is_dir():
            raise UpsaError(f"{path} is a directory: give --output a file name, such as {path / 'results.csv'}.")
        if path.exists() and not path.is_file():
            raise _unwritable_error(path, "not a regular file")
        if suffixes and path.suffix.lower() not in suffixes:
            raise UpsaError(f"{path} has no known output format: end its name with one of {', '.join(suffixes)}.")
        if path.suffix.lower() in (".xlsx", ".parquet"):
            require("tables", str(path))
        if any(path.exists() and input.exists() and path.samefile(input) for input in inputs):
            raise UpsaError(f"{path} is also the input: give --output another name.")
        folder = next(parent for parent in Path(os.path.realpath(path)).parents if parent.exists())
    except OSError as error:
        raise _unwritable_error(path, error.strerror) from None
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise _unwritable_error(path, f"{folder} is not a writable directory")


def write_records(path: Path, records: Iterable[Row], text_key: str, guard: bool = True) -> None:
    """Write all of each record, or only its `text_key` to a .txt file. The file is written whole or not at all.

    With `guard`, a cell that a spreadsheet would run gets an apostrophe.
    """
    check_output(path)
    match path.suffix.lower():
        case ".txt":
            texts: Iterable[str] = (one_line(as_text(record[text_key])) + "\n" for record in records)
        case ".jsonl":
            texts = (json_line(record) + "\n" for record in records)
        case suffix:
            texts = _format_delimited(Spool(records), text_key, "," if suffix == ".csv" else "\t", guard)
    nul = False  # it would make the file binary to most readers
    try:
        with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            for text in texts:
                nul |= "\0" in text
                file.write(text.replace("\0", "\ufffd"))
    except OSError as error:
        raise _unwritable_error(path, error.strerror) from None
    if nul:
        log.warning("%s: wrote each NUL character as U+FFFD.", path)


def write_typed(path: Path, records: Sequence[Row]) -> None:
    """Write records as Parquet or xlsx, whose cells keep their types."""
    import pyarrow as pa
    import pyarrow.parquet as pq
    from openpyxl import Workbook
    from openpyxl.utils.exceptions import IllegalCharacterError

    columns = {key: [record.get(key) for record in records] for key in {k: None for one in records for k in one}}
    try:
        with atomic(path) as scratch:
            if path.suffix.lower() == ".parquet":
                pq.write_table(pa.table(columns), scratch)
                return
            sheet = (book := Workbook()).active
            for row in (columns, *zip(*columns.values(), strict=True)):
                sheet.append([as_text(cell) if isinstance(cell, list | dict) else cell for cell in row])
            for cell in (cell for row in sheet.iter_rows() for cell in row if isinstance(cell.value, str)):
                cell.data_type = "s"  # and never a formula
            book.save(scratch)
    except (pa.ArrowException, IllegalCharacterError, TypeError):
        raise _unwritable_error(path, "it cannot hold some of the values, which .jsonl can") from None


def _unwritable_error(path: Path, cause: str | None) -> UpsaError:
    return UpsaError(f"{path} cannot be written ({cause}): choose another --output.")


def json_line(record: Any) -> str:
    """Return a record as one line of valid JSON, with no line end."""
    line = json.dumps(_replace_non_finite(record), ensure_ascii=False, default=str)
    return re.sub("[\x85\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", line)  # some readers split at these


def _replace_non_finite(value: Any) -> Any:
    """Return the value with None for each NaN or infinity, which JSON lacks."""
    if isinstance(value, dict):
        return {key: _replace_non_finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_replace_non_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _format_delimited(records: Spool[Row], text_key: str, separator: str, guard: bool) -> Iterator[str]:
    """Yield the text of a CSV or TSV file in chunks, starting with its header."""
    columns = list(dict.fromkeys(key for record in records for key in record)) or [text_key]
    rows = chain([columns], ([as_text(record.get(column)) for column in columns] for record in records))
    grid = Spool([escape(cell) if guard else cell for cell in row] for row in rows)
    # A quoted header tells readers that a TSV's quotes are syntax. In a CSV, quotes keep a spreadsheet that splits
    # at semicolons from finding a formula in the middle of a cell. A lone column has no separator to go by.
    risk = r"[\t\r\n]" if separator == "\t" else r"[;\t]\s*[=+\-@]"
    quote_all = len(columns) == 1 or any(re.search(risk, cell) for row in grid for cell in row)
    for chunk in chunks(grid, 256):
        out = io.StringIO()
        csv.writer(out, delimiter=separator, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL).writerows(chunk)
        yield out.getvalue()

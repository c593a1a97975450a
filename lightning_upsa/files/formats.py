"""The formats whose cells have types: JSON Lines, Parquet and xlsx."""

import json
import logging
import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from lightning_upsa.errors import UpsaError

from .columns import Row, same_name
from .spool import Spool

log = logging.getLogger(__name__)

NEXT_VALUE = re.compile(r"\S")


def parse_json(lines: Iterator[str], name: str) -> tuple[list[str], Spool[Row]]:
    """One object or string a line, or one array of them. A key that a record lacks is None."""
    values = json_records(lines, name)
    columns: dict[str, Any] = {}
    for number, record in enumerate(map(_record, values), 1):
        if not isinstance(record, dict):
            raise UpsaError(f'{name}: record {number} is not an object: write each as {{"text": "..."}}.')
        try:
            json.dumps(record, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise UpsaError(f"{name}: record {number} has half of a \\u surrogate pair: remove that escape.") from None
        columns |= dict.fromkeys(record)
    return list(columns), Spool(columns | _record(value) for value in values)


def json_records(lines: Iterator[str], name: str) -> Spool[Any]:
    values = Spool(_values(lines, name))
    array = next(iter(values)) if len(values) == 1 else None
    return Spool(array) if isinstance(array, list) and [*map(type, array)] != [str, dict] else values


def _record(value: Any) -> Any:
    return {"text": value} if isinstance(value, str) else value


def _values(lines: Iterator[str], name: str) -> Iterator[Any]:
    text, decoder, passed, more = "", json.JSONDecoder(), 0, True
    while more:
        block = "".join(islice(lines, 256 + text.count("\n")))  # an unfinished value doubles what is held
        text, end, more = text + block.replace("\r\n", "\n").replace("\r", "\n"), 0, bool(block)
        try:
            while start := NEXT_VALUE.search(text, end):
                value, end = decoder.raw_decode(text, start.start())
                yield value
        except (ValueError, RecursionError) as error:
            if (at := getattr(error, "pos", end)) < len(text) or not more:
                line = passed + text.count("\n", 0, at) + 1
                raise UpsaError(f"{name} is not valid JSON near line {line}: write one whole object a line.") from None
        text, passed = text[end:], passed + text.count("\n", 0, end)


def parse_parquet(file: IO[bytes], name: str) -> tuple[list[str], Spool[Row]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        table = pq.ParquetFile(file)
        batches = table.iter_batches(1024, use_threads=False)
        return table.schema_arrow.names, Spool(row for batch in batches for row in batch.to_pylist())
    except (pa.ArrowException, OSError, ValueError):
        raise UpsaError(f"{name} is damaged or is not Parquet: export it again.") from None


def parse_xlsx(file: IO[bytes], wanted: str | None, name: str) -> list[list[Any]]:
    """The sheet asked for, or the first visible one that holds anything. A formula gives its saved value."""
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(file, data_only=True)
    except Exception:  # openpyxl passes on whatever its zip and XML parsers raise
        raise UpsaError(f"{name} is damaged or is not an xlsx workbook: save it again as .xlsx or .csv.") from None
    sheets = [sheet for sheet in book.worksheets if any(cell is not None for row in sheet.values for cell in row)]
    titles = ", ".join(repr(sheet.title) for sheet in sheets)
    if not sheets:
        return []
    if wanted is not None and not (sheets := [sheet for sheet in sheets if same_name(sheet.title, wanted)]):
        raise UpsaError(f"{name} has no filled sheet {wanted!r}: pass --sheet with one of {titles}.")
    sheet = min(sheets, key=lambda sheet: sheet.sheet_state != "visible")
    if len(sheets) > 1:
        log.warning("%s: read only the sheet %r. Pass --sheet to choose among %s.", name, sheet.title, titles)
    return [[_shown(cell.value, cell.number_format) for cell in row] for row in sheet.iter_rows()]


def _shown(value: object, number_format: str) -> object:
    from openpyxl.utils.escape import unescape

    if isinstance(value, int) and re.fullmatch("00+", number_format):  # a code such as 007
        return str(value).zfill(len(number_format))
    if isinstance(value, str):
        return unescape(value)  # Excel stores a carriage return as _x000D_
    return "" if value is None else value

"""The formats whose cells have types: JSON Lines, Parquet and xlsx."""

import json
import logging
import re
import warnings
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

from lightning_upsa.errors import UpsaError

from .columns import Row
from .decoding import line_number
from .header import Grid
from .spool import Spool

log = logging.getLogger(__name__)

NEXT_VALUE = re.compile(r"\S")


def parse_json(blocks: Iterator[str], name: str) -> tuple[list[str], Spool[Row]]:
    """One object or string a line, or one array of them. A key that a record lacks is None."""
    values = Spool(_values(blocks, name))
    if len(values) == 1 and isinstance(array := next(iter(values)), list):
        values = Spool(array)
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


def _record(value: Any) -> Any:
    return {"text": value} if isinstance(value, str) else value


def _values(blocks: Iterator[str], name: str) -> Iterator[Any]:
    text, decoder, passed = "", json.JSONDecoder(), 0
    for block in chain(blocks, [""]):
        text, end = text + block, 0
        if text.lstrip().startswith("["):  # an array is one value
            text += "".join(blocks)
        try:
            while start := NEXT_VALUE.search(text, end):
                value, end = decoder.raw_decode(text, start.start())
                yield value
        except (ValueError, RecursionError) as error:
            if not block or getattr(error, "pos", 0) < len(text):  # otherwise it goes on in the next block
                line = passed + line_number(text, getattr(error, "pos", end))
                raise UpsaError(
                    f"{name} is not valid JSON near line {line}: write one complete object a line."
                ) from None
        text, passed = text[end:], passed + line_number(text, end) - 1


def parse_parquet(file: IO[bytes], name: str) -> tuple[list[str], Spool[Row]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        table = pq.ParquetFile(file)
        batches = table.iter_batches(1024, use_threads=False)
        return table.schema_arrow.names, Spool(row for batch in batches for row in batch.to_pylist())
    except (pa.ArrowException, OSError, ValueError):
        raise UpsaError(f"{name} is damaged or is not Parquet: export it again.") from None


def parse_xlsx(file: IO[bytes], name: str) -> Grid:
    """The first visible sheet that holds anything. A formula gives the value last saved with it."""
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(file, data_only=True)
    except Exception:  # openpyxl passes on whatever its zip and XML parsers raise
        raise UpsaError(f"{name} is damaged or is not an xlsx workbook: save it again as .xlsx or .csv.") from None
    sheets = [sheet for sheet in book.worksheets if any(cell is not None for row in sheet.values for cell in row)]
    if not sheets:
        return []
    sheet = min(sheets, key=lambda sheet: sheet.sheet_state != "visible")
    if others := [repr(other.title) for other in sheets if other is not sheet]:
        log.warning("%s: read the sheet %r and skipped %s.", name, sheet.title, ", ".join(others))
    return [[_shown(cell.value, cell.number_format) for cell in row] for row in sheet.iter_rows()]


def _shown(value: object, number_format: str) -> object:
    from openpyxl.utils.escape import unescape

    if isinstance(value, int) and re.fullmatch("00+", number_format):  # a code such as 007
        return str(value).zfill(len(number_format))
    if isinstance(value, str):
        return unescape(value)  # Excel stores a carriage return as _x000D_
    return "" if value is None else value

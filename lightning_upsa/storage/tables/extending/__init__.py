"""Write a table again with more rows, while all that it held stays as it was."""

from pathlib import Path

from lightning_upsa.storage.tables.decoding import open_with_limit, suffix_of
from lightning_upsa.storage.tables.reading import Reading
from lightning_upsa.storage.tables.table import table_format

from .base import Extensible, NewRow
from .delimited import DelimitedFile
from .jsons import JsonFile
from .parquet import ParquetFile
from .text import TextFile
from .workbooks import WorkbookFile

__all__ = ["DelimitedFile", "Extensible", "NewRow", "TextFile", "open_extensible"]


def open_extensible(path: Path, reading: Reading) -> Extensible:
    """Return any table that `read_table` reads, with its cells as they are stored."""
    with open_with_limit(path) as (file, room):
        match table_format(file, suffix_of(path), reading, str(path)):
            case "xlsx":
                return WorkbookFile(file, room, reading, str(path))
            case "parquet":
                return ParquetFile(file, room, str(path))
            case "json":
                return JsonFile(TextFile(file, reading, str(path), 1 << 30), suffix_of(path))  # an array may be a line
            case kind:
                return DelimitedFile(TextFile(file, reading, str(path)), suffix_of(path), reading, kind == "lines")

"""Convert cells to text, and choose the column that holds a table's text."""

import json
import math
import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

from lightning_upsa.errors import UpsaError

CONVENTIONAL = re.compile(r"(text|sentence|question|source|utterance|query|input)s?", re.IGNORECASE)
KEYWORDS = re.compile(r"(keyword|kw|word|concept|term)s?[ _-]?\d*", re.IGNORECASE)

Row = dict[str, Any]


def as_text(cell: Any) -> str:
    """Return a cell as a string: JSON for a list or an object, and an empty one for None or NaN."""
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    if isinstance(cell, bytes):  # older Parquet writers store text this way
        return cell.decode("utf-8", "backslashreplace")
    return "" if cell is None or (isinstance(cell, float) and math.isnan(cell)) else str(cell)


def same_name(a: str, b: str) -> bool:
    """Return whether two names are equal apart from case and outer spaces."""
    return a.strip().casefold() == b.strip().casefold()


def count_words(text: str) -> int:
    """Return the number of words that have a letter, within the first 500 characters."""
    return len(re.findall(r"\S*[^\W\d_]\S*", text[:500]))


def choose_column(columns: list[str], rows: Iterable[Row], wanted: str | None, name: str) -> str:
    """Return the column that was asked for, or else the only one that can be meant."""
    choices = ", ".join(map(repr, columns))
    if wanted is not None:
        found = [wanted] if wanted in columns else [column for column in columns if same_name(column, wanted)]
        if len(found) != 1:
            raise UpsaError(f"{name} has no column {wanted!r}: pass --column with one of {choices}.")
        return found[0]

    prose = [column for column in columns if is_prose(row[column] for row in rows)]
    named = [column for column in columns if CONVENTIONAL.fullmatch(column.strip())]
    # A name alone is weak evidence: a column called "source" often holds "web" or "email".
    found = [column for column in named if column in prose] or prose or named or columns
    if len(found) != 1:
        raise UpsaError(f"{name} has no single obvious text column: pass --column with one of {choices}.")
    if found[0] not in named and any(same_name(column, "text") for column in named):
        raise UpsaError(f"{name} has a text column with no sentences: pass --column with one of {choices}.")
    return found[0]


def keyword_columns(columns: list[str], rows: Iterable[Row]) -> list[str]:
    """Return the columns that together hold each row's keywords, or none if the table has a text column."""
    columns = [column for column in columns if any(count_words(as_text(row[column])) for row in rows)]
    if named := [column for column in columns if KEYWORDS.fullmatch(column.strip())]:
        return named
    prose = [column for column in columns if is_prose((row[column] for row in rows), 2.5)]  # "ice cream" is a keyword
    return [] if len(prose) == 1 or any(CONVENTIONAL.fullmatch(column.strip()) for column in columns) else columns


def is_prose(cells: Iterable[Any], words: float = 2) -> bool:
    """Return whether the filled text cells, up to the first 1,000, average at least `words` words."""
    sample = list(islice((cell for cell in cells if isinstance(cell, str) and cell.strip()), 1000))
    return sum(map(count_words, sample)) >= words * len(sample) > 0

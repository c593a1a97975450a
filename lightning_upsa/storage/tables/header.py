"""Turn a grid of cells into named rows, by finding the header if there is one."""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from statistics import multimode
from typing import Any

from lightning_upsa.errors import UpsaError

from .columns import CONVENTIONAL, KEYWORDS, Row, as_text, count_words, is_prose, same_name
from .reading import Reading
from .spool import Spool

log = logging.getLogger(__name__)

TOP = 20  # how far down a header may be
COMMON = re.compile(
    r"(\w*_)?(id|label|intent|category|class|tag|title|body|content|message|comment|review|feedback|tweet|answer|"
    r"response|description|summary|note|prompt|phrase|example|reference|target|name|text|sentence|question|"
    r"premise|hypothesis)s?(_?\d+)?",
    re.IGNORECASE,
)


def has_usual_name(cells: list[str], reading: Reading) -> bool:
    """Return whether any cell is the column that was asked for, or what columns are often called."""
    return any(
        pattern.fullmatch(cell.strip()) or (reading.column is not None and same_name(cell, reading.column))
        for cell in cells
        for pattern in (CONVENTIONAL, KEYWORDS, COMMON)
    )


def is_names(cells: list[str]) -> bool:
    """Return whether each filled cell could name a column: it has one to three words, and is no sentence."""
    filled = (cell.strip() for cell in cells if cell.strip())
    return all(1 <= count_words(cell) <= 3 and not cell.endswith(tuple(".?!。？！")) for cell in filled)


def name_rows(cells: Iterable[list[Any]], reading: Reading, name: str) -> tuple[list[str], Spool[Row]]:
    """Return the columns of a grid, and its rows."""
    columns, _, rows = index_rows(Spool(cells), reading, name)
    return columns, Spool(row for _, row in rows)


def index_rows(
    whole: Spool[list[Any]] | list[list[Any]], reading: Reading, name: str
) -> tuple[list[str], int | None, Iterator[tuple[int, Row]]]:
    """Return the columns, the header's index in the grid if there is one, and each row with its index."""
    filled = ((i, [*map(as_text, row[: _extent(row)])]) for i, row in enumerate(whole) if _extent(row))
    if not (head := dict(islice(filled, 200))):
        return [], None, iter([])
    top, named = (0, False) if reading.header is False else _find_table(head, reading, name)
    start, width = top + named, max(map(_extent, islice(whole, top, None)))
    header = (
        [*map(as_text, next(islice(whole, top, None))[:width])] if named else [""] * width if width > 1 else ["text"]
    )
    if reading.keywords and KEYWORDS.fullmatch(header[-1].strip()):  # some rows have more keywords than others
        header += [f"keyword_{position + 1}" for position in range(len(header), width)]
    if width > len(header):
        number = next(i for i, row in enumerate(whole, 1) if i > start and _extent(row) > len(header))
        raise UpsaError(
            f"{name}: row {number} has more cells than the header's {len(header)}: "
            "put quotes around cells that hold the delimiter, name every column, or pass --delimiter."
        )
    if titles := [" ".join(row) for i, row in head.items() if i < top]:
        log.warning("%s: skipped %d title row(s) above the table, starting with %r.", name, len(titles), titles[0])
    columns = _unique(header, name)
    return columns, top if named else None, _body(whole, start, width, columns, name)


def _body(
    whole: Spool[list[Any]] | list[list[Any]], start: int, width: int, columns: list[str], name: str
) -> Iterator[tuple[int, Row]]:
    """Yield the rows, less blank lines and the empty rows that spreadsheets append. Other empty rows stay."""
    stop, count = max(i for i, row in enumerate(whole, 1) if _extent(row)) if width > 1 else None, 0
    for place, row in islice(enumerate(whole), start, stop):
        if width == 1 or len(row) > 1 or _extent(row):
            count += 1
            yield place, dict(zip_longest(columns, row[:width], fillvalue=""))
    if skipped := len(whole) - start - count:
        log.warning("%s: skipped %d blank line(s) or final empty row(s).", name, skipped)


def _extent(cells: list[Any]) -> int:
    """Return the number of cells up to the last filled one."""
    return next((i for i in range(len(cells), 0, -1) if as_text(cells[i - 1]).strip()), 0)


def _find_table(head: dict[int, list[str]], reading: Reading, name: str) -> tuple[int, bool]:
    """Return where the table starts, and whether with a header. Where the file does not show it, ask for a flag."""
    places, rows = list(head), list(head.values())
    width = max(multimode(map(len, rows)))
    first = next((at for at, row in enumerate(rows) if len(row) >= width and not row[0].startswith("# ")), 0)
    # A title may be as wide as the table, and a header may leave the last cells unnamed.
    for at in (*range(first, min(first + TOP, len(rows))), *(at for at in range(first) if len(rows[at]) > 1)):
        short_titles = all(map(is_names, rows[first:at]))
        set_off = places[at] - 1 not in head
        under_titles = set_off or short_titles if width > 1 else set_off and short_titles
        if (at <= first or under_titles) and _is_header(rows[at], rows[at + 1 :], reading):
            return places[at], True
    if reading.header:
        return places[first], True
    columns, shown = _columns(rows[first], rows[first + 1 :]), ", ".join(rows[first])
    # A word above a column of numbers is a name, however long its neighbours are: surveys use whole questions.
    if any(cell and is_names([cell]) and below and not any(map(count_words, below)) for cell, below in columns):
        log.warning("%s: took %r as the header. If it is data, pass --no-header.", name, shown)
        return places[first], True
    if not reading.keywords:
        if is_names(rows[first]) and not any(cell in below for cell, below in columns):
            raise UpsaError(f"{name}: {shown!r} may be a header or data: pass --header or --no-header.")
        if first and places[first] - 1 in head and not rows[first - 1][0].startswith("# "):
            raise UpsaError(f"{name}: {', '.join(rows[0])!r} may be a title or data: delete it, or pass --no-header.")
    log.warning("%s: found no header, so read its first row as data. If not, pass --header or --delimiter.", name)
    return places[first] if first and not reading.keywords else 0, False


def _columns(row: list[str], below: list[list[str]]) -> list[tuple[str, list[str]]]:
    """Return each cell of a row, with the filled cells under it."""
    return [(cell, [other[i] for other in below if i < len(other) and other[i].strip()]) for i, cell in enumerate(row)]


def _is_header(row: list[str], below: list[list[str]], reading: Reading) -> bool:
    """Return whether most names are usual ones, or the text column's is. Any one is too little: a label may be one."""
    usual = [(cell, column) for cell, column in _columns(row, below) if has_usual_name([cell], reading)]
    wanted = reading.column or ("keywords" if reading.keywords else "text")
    names_text = any(same_name(cell, wanted) or is_prose(column) for cell, column in usual if cell not in column)
    return names_text or 2 * len(usual) > len(row)


def _unique(header: list[str], name: str) -> list[str]:
    """Return the names, with its position added to each blank or repeated one, so that no column hides another."""
    given, columns = [" ".join(cell.split()) for cell in header], list[str]()
    for position, column in enumerate(given, 1):
        unique = column
        while not unique or unique in columns or (unique != column and unique in given):
            unique = f"{unique or 'column'}_{position}"
        if column and unique != column:
            log.warning("%s: the repeated column %r is now %r.", name, column, unique)
        columns.append(unique)
    return columns

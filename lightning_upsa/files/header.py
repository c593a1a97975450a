"""From a grid of cells to named rows: find the header, if there is one."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from typing import Any

from lightning_upsa.errors import UpsaError

from .columns import Row, as_text, count_words, is_conventional, same_name
from .spool import Spool

log = logging.getLogger(__name__)

Grid = list[list[Any]]
SAMPLE = 300  # the rows by which the header is found
TOP = 20  # how far down a header may be


def names_text(cells: list[Any], wanted: str | None) -> bool:
    """Whether these cells include the name of a text column."""
    names = map(as_text, cells)
    return any(is_conventional(name) or (wanted is not None and same_name(name, wanted)) for name in names)


def looks_like_name(cell: str) -> bool:
    return 1 <= count_words(cell) <= 3 and not cell.rstrip().endswith((".", "?", "!", "。", "？", "！"))


def name_rows(cells: Iterable[list[Any]], wanted: str | None, name: str) -> tuple[list[str], Spool[Row]]:
    whole = Spool(cells)
    filled = list(islice((i for i, row in enumerate(whole) if _extent(row)), SAMPLE))
    if not filled:
        return [], Spool([])
    grid = list(islice(whole, filled[-1] + 1))
    extents = [*map(_extent, grid)]
    top = _first_row(grid, extents, wanted)
    if titles := [cells for cells in grid[:top] if _extent(cells)]:
        first = " ".join(map(as_text, titles[0])).strip()
        log.warning("%s: skipped %d title row(s) above the table, starting with %r.", name, len(titles), first)
    width = max(map(_extent, islice(whole, top, None)))

    if _is_header(grid[top][: extents[top]], grid[top + 1 : top + 100], wanted):
        header, start = grid[top][:width], top + 1
        if width > len(header):
            number = next(i for i, row in enumerate(whole, 1) if i > top and _extent(row) > len(header))
            raise UpsaError(
                f"{name}: row {number} has more cells than the header's {len(header)}: "
                "put quotes around cells that hold the separator, or name every column."
            )
        if not names_text(header, wanted) and width == 1:
            log.warning("%s: took %r as the header. If it is not, save the sentences as .txt.", name, header[0])
    else:
        header, start = (["text"] if width == 1 else [""] * width), (0 if width == 1 and not titles else top)
        log.warning("%s seems to have no header, so its first row was read as data.", name)

    columns = _unique(header, name)
    body = islice(whole, start, None) if width == 1 else _without_padding(whole, start, name)
    return columns, Spool(dict(zip_longest(columns, row[:width], fillvalue="")) for row in body)


def _extent(cells: list[Any]) -> int:
    """The number of cells up to the last filled one."""
    return next((i for i in range(len(cells), 0, -1) if as_text(cells[i - 1]).strip()), 0)


def _first_row(grid: Grid, extents: list[int], wanted: str | None) -> int:
    """Where the table starts: at a header that stands out, or else at the first row of the usual width."""
    filled = [i for i, extent in enumerate(extents) if extent][:200]
    counts = Counter(extents[i] for i in filled)
    usual = max(counts, key=lambda extent: (counts[extent], extent))
    for i in filled[:TOP]:
        above = [grid[j] for j in filled if j < i]
        named = names_text(grid[i], wanted) and extents[i] >= usual
        if named and extents[i] > max(extents[:i], default=0):
            return i
        # What follows titles as wide as the table must look like a header, and they must not look like sentences.
        if above and _all_names(grid[i]) and all(_all_names(cells) or _is_comment(cells) for cells in above):
            set_off = not extents[i - 1] or _is_comment(above[-1])
            grouped = len(above) == 1 and len(set(above[0]) - {""}) < extents[i]  # group names span several columns
            if named and (set_off or grouped):
                return i
            if (
                usual == 1
                and set_off
                and not _is_comment(grid[i])
                and _is_header(grid[i], grid[i + 1 : i + 100], wanted)
            ):
                return i
    first = next(i for i in filled if extents[i] >= usual)
    if not _all_names(grid[first]):  # data, so a narrower row above it may be a header that leaves cells unnamed
        return next((i for i in reversed(range(first)) if extents[i] > 1 and names_text(grid[i], wanted)), first)
    return first


def _is_comment(cells: list[Any]) -> bool:
    return as_text(cells[0]).startswith("# ")


def _is_header(first: list[Any], below: Grid, wanted: str | None) -> bool:
    cells = [as_text(cell) for cell in first]
    columns = [[text for row in below if i < len(row) and (text := as_text(row[i]).strip())] for i in range(len(cells))]
    labels = [cell for cell, column in zip(cells, columns, strict=True) if cell in column]  # "question" may be one
    if names_text(cells, wanted) and (_all_names(cells) or not names_text(labels, None)):
        return True
    if len(cells) == 1:  # a header only if it is unlike what follows
        return looks_like_name(cells[0]) and 2 * sum(map(looks_like_name, columns[0])) < len(columns[0])
    # A word above a column of numbers is a header, however long its neighbours are: surveys use whole questions.
    if any(
        looks_like_name(cell) and column and not any(map(count_words, column))
        for cell, column in zip(cells, columns, strict=True)
    ):
        return True
    return _all_names(first)


def _all_names(cells: list[Any]) -> bool:
    return all(looks_like_name(text) for text in map(as_text, cells) if text.strip())


def _unique(header: list[Any], name: str) -> list[str]:
    """Give blank and repeated names their position, so that no column hides another."""
    given = [re.sub(r"\s+", " ", as_text(cell)).strip() for cell in header]
    columns: list[str] = []
    for position, column in enumerate(given, 1):
        unique = column
        while not unique or unique in columns or (unique != column and unique in given):
            unique = f"{unique or 'column'}_{position}"
        if column and unique != column:
            log.warning("%s: the repeated column %r is now %r.", name, column, unique)
        columns.append(unique)
    return columns


def _without_padding(grid: Spool[list[Any]], start: int, name: str) -> Iterator[list[Any]]:
    """Drop blank lines and the empty rows that spreadsheets append. Other empty rows keep their place."""
    stop, skipped = max(i for i, cells in enumerate(grid, 1) if _extent(cells)), len(grid) - start
    for cells in islice(grid, start, stop):
        if len(cells) > 1 or _extent(cells):
            skipped -= 1
            yield cells
    if skipped:
        log.warning("%s: skipped %d blank line(s) or final empty row(s).", name, skipped)

"""Detect the dialect of a CSV or TSV file, and split its lines into rows of cells."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from lightning_upsa.config.search import LONGEST_TEXT
from lightning_upsa.errors import UpsaError

from .header import TOP, has_usual_name, is_names
from .reading import Reading

log = logging.getLogger(__name__)


class Dialect(NamedTuple):
    """How a delimited file separates and quotes its cells."""

    delimiter: str  # NUL, which no line holds, if each row is one cell
    quoted: bool  # whether quotes are syntax
    spaced: bool = False  # whether a space follows each delimiter
    skipped: int = 0  # the lines above the rows


def find_dialect(lines: Iterable[str], usual: str, reading: Reading, name: str, literal: bool = False) -> Dialect:
    """Return the dialect of a file's lines.

    `usual` is the delimiter that the extension promises. `literal` says that a TSV's quotes are probably text.
    """
    csv.field_size_limit(max(csv.field_size_limit(), 8 * LONGEST_TEXT))
    head = list(islice(lines, 200))
    hint = re.fullmatch(r"sep=(.)[\r\n]+", "".join(head[:1]))  # Excel's own way to name the delimiter
    skipped = int(bool(hint))
    if reading.delimiter is not None:
        delimiter = reading.delimiter
    elif hint:
        delimiter = hint[1]
    elif usual == "\t" and "\t" in "".join(head):
        delimiter = "\t"
    else:
        delimiter = _detect_delimiter(head, reading, name)
    if reading.delimiter == "" or (delimiter == "\t" and not _is_quoted(head[:1] if literal else lines)):
        return Dialect(delimiter or "\0", False, skipped=skipped)
    # A typed file has a space after every delimiter; elsewhere a leading space is part of the cell.
    first = next((line for line in head[skipped:] if delimiter in line), "")
    spaced = '"' not in first and 0 < first.count(delimiter) == first.count(delimiter + " ")
    return Dialect(delimiter, True, spaced, skipped)


def split_rows(lines: Iterable[str], dialect: Dialect, name: str) -> Iterator[tuple[list[str], int]]:
    """Yield each row's cells, and the number of its last line."""
    delimiter, quoted, spaced, skipped = dialect
    body = islice(lines, skipped, None)
    if not quoted:
        yield from ((line.rstrip("\r\n").split(delimiter), number) for number, line in enumerate(body, skipped + 1))
        return
    reader, done, joined = csv.reader(body, delimiter=delimiter, strict=True, skipinitialspace=spaced), 0, False
    try:
        for cells in reader:
            yield cells, skipped + reader.line_num
            done, joined = reader.line_num, joined or reader.line_num > done + 1
    except csv.Error:
        raise UpsaError(
            f"{name}: the row on line {skipped + done + 1} has an unbalanced quote: put quotes around the whole cell "
            'and double those inside it (""), or pass --delimiter (none, if each line is one text).'
        ) from None
    if joined and delimiter == "\0":
        log.warning("%s: read lines between quotes as one row. To keep them apart, pass --delimiter none.", name)


def _detect_delimiter(head: list[str], reading: Reading, name: str) -> str:
    """Return the delimiter that the header or the rows bear out, or NUL for a single column."""
    from clevercsv import Detector

    dialect = Detector().detect("".join(head)[:20_000], delimiters=",;\t|")
    delimiter = (dialect and dialect.delimiter) or ","
    rows = [cells for cells in csv.reader(head, delimiter=delimiter) if cells]
    # There may be two, since a title can have a usual name too.
    if headers := [cells for cells in rows[:TOP] if is_names(cells) and has_usual_name(cells, reading)][:2]:
        return delimiter if max(map(len, headers)) > 1 else "\0"
    separated = sum(not _is_sentence(cells) for cells in rows)
    if 2 * separated > len(rows):
        return delimiter
    in_every_row = len(rows) > 1 and min(map(len, rows)) == max(map(len, rows)) > 1
    if not separated and (reading.keywords or not in_every_row):
        return "\0"
    shown = "tab" if delimiter == "\t" else f"'{delimiter}'"
    raise UpsaError(
        f"{name}: {delimiter!r} may separate columns or be part of the text: "
        f"pass --delimiter {shown}, or --delimiter none if each line is one text."
    )


def _is_sentence(cells: list[str]) -> bool:
    """Return whether each split is where a sentence has a comma: before a space, or in a number such as 1,000."""
    return all(
        right.startswith(" ") or (re.search(r"(\s\S*\d|^\d{3})$", left[-20:]) and re.match(r"\d{3}\b", right))
        for left, right in pairwise(cells)
    )


def _is_quoted(lines: Iterable[str]) -> bool:
    """Return whether a TSV's quotes are syntax, as a spreadsheet's are. No sample can tell, so it reads every line."""
    widths, unpaired, needed = set(), 0, False
    for number, line in enumerate(lines):
        cells = line.rstrip("\r\n").split("\t")
        widths.add(len(cells))
        for cell in (cell for cell in cells if '"' in cell):
            if not re.fullmatch(r'"?(?:[^"]|"")*"?', cell):
                return False
            unpaired += cell.count('"') % 2
            needed |= cell[0] == cell[-1] == '"' and (number == 0 or bool(re.search('[",;]', cell[1:-1])))
    # A cell that spans lines leaves rows of other widths. Two stray quotes in whole rows do not.
    return unpaired % 2 == 0 and (len(widths) > 1 or widths == {1} if unpaired else needed)

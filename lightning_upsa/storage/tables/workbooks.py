"""Read the cells of an xlsx workbook."""

import logging
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import IO, Any, NamedTuple

from lightning_upsa.config.limits import ExpansionLimit
from lightning_upsa.errors import UpsaError

from .columns import same_name

log = logging.getLogger(__name__)

SPARSEST = 100  # cells for each filled one, in a sheet that is over either of these sizes:
ANY_CELLS, ANY_COLUMNS = 100_000, 1000
ANY_BLANKS = 5_000_000  # the cells that are passed over in search of a filled one


class Sheet(NamedTuple):
    """One worksheet's rows of cells, and where in the workbook they came from."""

    grid: Iterator[list[Any]]
    part: str  # its file in the archive
    rivals: list[str]  # the titles of the sheets among which it was a guess


def parse_xlsx(file: IO[bytes], wanted: str | None, room: ExpansionLimit, name: str) -> Sheet:
    """Return the sheet asked for, or the first visible one with any rows. A formula gives its saved value."""
    import openpyxl

    try:
        with zipfile.ZipFile(file) as archive:  # which gives no more of a part than is declared
            room.check(sum(part.file_size for part in archive.infolist()))
        with (
            warnings.catch_warnings(action="ignore"),  # about styles and extensions, which are not read
            closing(openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book,
        ):
            sheet, rivals = _choose_sheet(book, wanted, name)
            rows = dict(_filled_rows(sheet, name)) if sheet else {}
    except (UpsaError, MemoryError):
        raise
    except Exception:  # openpyxl passes on whatever its zip and XML parsers raise
        raise UpsaError(f"{name} is damaged or is not an xlsx workbook: save it again as .xlsx or .csv.") from None
    height, width = max(rows, default=0), max(map(max, rows.values()), default=0)
    if (height * width > ANY_CELLS or width > ANY_COLUMNS) and height * width > SPARSEST * sum(map(len, rows.values())):
        raise _stray_cells_error(name, height, width)
    grid = ([rows.get(row, {}).get(column, "") for column in range(1, width + 1)] for row in range(1, height + 1))
    return Sheet(grid, sheet._worksheet_path if sheet else "", rivals)


def _choose_sheet(book: Any, wanted: str | None, name: str) -> tuple[Any, list[str]]:
    """Return the sheet, and the titles of those that could be meant if there are several."""
    sheets = [sheet for sheet in book.worksheets if any(_filled_rows(sheet, name))]
    titles = ", ".join(repr(sheet.title) for sheet in sheets)
    if not sheets:
        return None, []
    if wanted is not None and not (sheets := [sheet for sheet in sheets if same_name(sheet.title, wanted)]):
        raise UpsaError(f"{name} has no filled sheet {wanted!r}: pass --sheet with one of {titles}.")
    sheet = min(sheets, key=lambda sheet: sheet.sheet_state != "visible")
    if len(sheets) > 1:
        log.warning("%s: read only the sheet %r. Pass --sheet to choose among %s.", name, sheet.title, titles)
    return sheet, [one.title for one in sheets if len(sheets) > 1]


def _filled_rows(sheet: Any, name: str) -> Iterator[tuple[int, dict[int, object]]]:
    """Yield the number of each row that holds anything, and its values by column."""
    sheet.reset_dimensions()  # or each row is padded to the size that the file claims
    passed = filled = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        if values := {
            cell.column: _displayed_value(cell.value, cell.number_format) for cell in row if cell.value is not None
        }:
            yield number, values
        passed, filled = passed + (len(row) or 1), filled + len(values)
        if passed > ANY_BLANKS + SPARSEST * filled:
            raise _stray_cells_error(name, number, len(row) or 1)


def _stray_cells_error(name: str, row: int, column: int) -> UpsaError:
    """Return the error for a sheet that stray cells make huge but nearly empty."""
    from openpyxl.utils import get_column_letter

    return UpsaError(
        f"{name} reaches to row {row:,} and column {get_column_letter(column)}, but is nearly empty: "
        "delete the stray cells, or copy the table to a new workbook."
    )


def _displayed_value(value: object, number_format: str) -> object:
    """Return a cell's value with the leading zeros that Excel shows, and without its escapes."""
    from openpyxl.utils.escape import unescape

    if isinstance(value, int) and re.fullmatch("00+", number_format):  # a code such as 007
        return str(value).zfill(len(number_format))
    return unescape(value) if isinstance(value, str) else value  # Excel stores a carriage return as _x000D_

"""Add rows to an xlsx workbook, by editing one sheet's XML and copying every other part.

Saving with openpyxl would lose the values of formulas, and charts. New rows go below the table, since rows that moved
would break whatever refers to them.
"""

import io
import re
import zipfile
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import IO, Any

from lightning_upsa.config.limits import ExpansionLimit
from lightning_upsa.storage.atomic import atomic
from lightning_upsa.storage.tables.columns import as_text
from lightning_upsa.storage.tables.decoding import first_bytes
from lightning_upsa.storage.tables.header import index_rows
from lightning_upsa.storage.tables.reading import Reading
from lightning_upsa.storage.tables.table import check_filled
from lightning_upsa.storage.tables.workbooks import parse_xlsx

from .base import Extensible, NewRow

LONGEST_CELL = 32_767
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]")


class WorkbookFile(Extensible):
    """One sheet of a workbook, whose new rows go below its table."""

    suffixes = (".xlsx",)

    def __init__(self, file: IO[bytes], room: ExpansionLimit, reading: Reading, name: str) -> None:
        self.data = first_bytes(file, -1)
        grid, self.part, self.rivals = parse_xlsx(file, reading.sheet, room, name)
        self.columns, self.header, rows = index_rows(list(grid), reading, name)
        placed = dict(rows)
        self.places, self.rows, self.takes_columns = list(placed), list(placed.values()), self.header is not None
        check_filled(self.columns, len(self.rows), name)

    def where(self, at: int) -> str:
        return f"row {self.places[at] + 1}"

    def fits(self, text: str) -> bool:
        return len(text) <= LONGEST_CELL

    def write(self, path: Path, new: Sequence[NewRow], extra: Sequence[str]) -> None:
        from lxml import etree

        with zipfile.ZipFile(io.BytesIO(self.data)) as old, atomic(path) as scratch:
            sheet = etree.fromstring(old.read(self.part), etree.XMLParser(resolve_entities=False))
            self._extend(sheet, new, extra)
            changed = etree.tostring(sheet, xml_declaration=True, encoding="UTF-8", standalone=True)
            with zipfile.ZipFile(scratch, "w") as archive:
                for part in old.infolist():
                    archive.writestr(part, changed if part.filename == self.part else old.read(part))

    def _extend(self, sheet: Any, new: Sequence[NewRow], extra: Sequence[str]) -> None:
        """Add the new rows and the `extra` columns to a sheet's XML, in place."""
        data, rows, number = sheet.find("{*}sheetData"), {}, 0
        for row in data.iterfind("{*}row"):
            rows[number := int(row.get("r", number + 1))] = row
        filled = [(at, place) for at, row in rows.items() for place, cell in _cells(row).items() if len(cell)]
        last, width = map(max, zip(*filled, strict=True))
        if self.header is not None:
            for place, name in enumerate(extra, width + 1):
                _set_cell(rows[self.header + 1], self.header + 1, place, name)
        for number, one in enumerate(new, last + 1):
            row, old = _copy_row(rows[self.places[one.source] + 1], number), self.rows[one.source]
            for place, column in enumerate(self.columns, 1):
                if one.record.get(column) is not old[column]:
                    _set_cell(row, number, place, as_text(one.record.get(column)))
            for place, cell in enumerate(one.extra, width + 1):
                _set_cell(row, number, place, cell)
            if number in rows:  # it has nothing but a format
                data.remove(rows[number])
            rows[number - 1].addnext(row)
            rows[number] = row
        if (size := sheet.find("{*}dimension")) is not None:
            size.set("ref", f"A1:{_address(width + len(extra), last + len(new))}")


def _address(column: int, row: int) -> str:
    """Return a cell's address, such as B3."""
    from openpyxl.utils import get_column_letter

    return f"{get_column_letter(column)}{row}"


def _cells(row: Any) -> dict[int, Any]:
    """Return the cells by their column. One with no address follows the one before it."""
    from openpyxl.utils import coordinate_to_tuple

    cells, place = {}, 0
    for cell in row.iterfind("{*}c"):
        cells[place := coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else place + 1] = cell
    return cells


def _copy_row(source: Any, number: int) -> Any:
    """Return a copy of a row for another place, with the saved value of each formula."""
    row = deepcopy(source)
    row.set("r", str(number))
    for place, cell in _cells(row).items():
        cell.set("r", _address(place, number))
        for formula in cell.findall("{*}f"):
            cell.remove(formula)
            cell.attrib.pop("cm", None)  # which marks an array formula
    return row


def _set_cell(row: Any, number: int, place: int, value: str | float) -> None:
    """Set a cell, which keeps its style. A string is stored as one, so it is never a formula."""
    from lxml.etree import SubElement

    cells, space = _cells(row), row.tag.removesuffix("row")
    if (cell := cells.get(place)) is None:
        row.insert(sum(at < place for at in cells), cell := SubElement(row, f"{space}c", r=_address(place, number)))
        row.attrib.pop("spans", None)  # the columns that it had
    cell[:] = []
    cell.set("t", "inlineStr" if isinstance(value, str) else "n")
    if isinstance(value, str):
        text = SubElement(SubElement(cell, f"{space}is"), f"{space}t")
        text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
        text.text = _CONTROLS.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
    else:
        SubElement(cell, f"{space}v").text = str(value)

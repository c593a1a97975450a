"""Keep spreadsheets from running cells as formulas, in a way that reading undoes."""

import logging
import re
from collections.abc import Iterable, Iterator

log = logging.getLogger(__name__)

FORMULA = re.compile(r"'*\s*[=+\-@]")  # apostrophes too, so that a cell's own are told from ours
NUMBER = re.compile(r"\s*[+-]?(\d[\d., ]*|\.\d+)([eE][+-]?\d+)?%?\s*")


def escape(cell: str) -> str:
    """Return the cell with a leading apostrophe, which marks it as text, if a spreadsheet would run it."""
    return f"'{cell}" if FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell


def formula_start(cell: str) -> str:
    """Return the first word of a cell that a spreadsheet would run, and otherwise nothing."""
    return cell.split()[0] if FORMULA.match(cell) and cell[0] != "'" else ""


def unescape(grid: Iterable[list[str]], name: str) -> Iterator[list[str]]:
    """Yield the rows without the apostrophes that `escape` adds."""
    guarded = False
    for row in grid:
        plain = [cell[1:] if cell[:1] == "'" and escape(cell[1:]) == cell else cell for cell in row]
        guarded |= plain != row
        yield plain
    if guarded:
        log.warning("%s: removed the apostrophe that guards cells starting with =, +, - or @.", name)

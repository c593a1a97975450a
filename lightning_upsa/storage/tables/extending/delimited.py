"""Add rows to CSV, TSV and plain lines. A new row is its source's own text, with the changed cells put in."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from lightning_upsa.storage.tables.columns import as_text
from lightning_upsa.storage.tables.delimited import Dialect, find_dialect, split_rows
from lightning_upsa.storage.tables.header import index_rows
from lightning_upsa.storage.tables.reading import Reading
from lightning_upsa.storage.tables.table import DELIMITERS, FENCE, check_filled, strip_fences

from .base import Extensible, NewRow
from .text import TextFile

# The last is for a spreadsheet that splits at another delimiter, and would find a formula inside the cell.
NEEDS_QUOTES = re.compile(r'["\r\n]|[,;\t]\s*[=+\-@]')


class DelimitedFile(Extensible):
    """A CSV, TSV or plain text file, whose new rows go below their sources."""

    def __init__(self, file: TextFile, suffix: str, reading: Reading, plain: bool) -> None:
        self.file, self.suffixes = file, (suffix,)
        lines, usual = file.lines if plain else list(strip_fences(file.lines)), DELIMITERS.get(suffix, ",")
        self.dialect = Dialect("\0", False) if plain else find_dialect(lines, usual, reading, file.name)
        above, self.grid = int(bool(lines and not plain and FENCE.fullmatch(file.lines[0]))), list[list[str]]()
        self.firsts = [above + self.dialect.skipped]  # the line on which each row of the grid begins
        for cells, last in split_rows(lines, self.dialect, file.name):
            self.grid.append(cells)
            self.firsts.append(above + last)
        self.columns, self.header, rows = index_rows(self.grid, Reading(header=False) if plain else reading, file.name)
        placed = dict(rows)
        self.places, self.rows = list(placed), list(placed.values())
        check_filled(self.columns, len(self.rows), file.name)
        self.delimiter = self.dialect.delimiter
        if self.delimiter == "\0" and self.dialect.quoted:  # one column, which may be a table like any other
            bare = (cell for at in self.places for cell in self._written(at) if not cell.startswith('"'))
            self.delimiter = "\0" if any(usual in cell for cell in bare) else usual
        self.takes_columns = self.header is not None and self.delimiter != "\0"
        self.has_quotes = self.dialect.quoted or any(cell[:1] == '"' for row in self.grid for cell in row)

    def where(self, at: int) -> str:
        return f"line {self.firsts[self.places[at]] + 1}"

    def fits(self, text: str) -> bool:
        # Where no cell begins with a quote, other readers may well take one for syntax.
        bare = not re.search(f"[{re.escape(self.delimiter)}\r\n]", text) and (self.has_quotes or text[:1] != '"')
        return self.file.fits(text) and (self.dialect.quoted or bare)

    def write(self, path: Path, new: Sequence[NewRow], extra: Sequence[str]) -> None:
        self.file.write(path, self._insertions(new, extra))

    def _insertions(self, new: Sequence[NewRow], extra: Sequence[str]) -> Iterator[tuple[int, str]]:
        """Yield the offset and the text of each insertion: the added columns, and then the new rows."""
        width, space = 0, " " * self.dialect.spaced
        if extra and self.header is not None:
            width = max(len(self.grid[at]) for at in (self.header, *self.places))
            names = [self._cell(name, self._written(self.header)[-1]) for name in extra]
            for at in (self.header, *self.places):
                if self.grid[at]:
                    cells = [""] * (width - len(self.grid[at])) + (names if at == self.header else [""] * len(extra))
                    yield self.file.end(self.firsts[at + 1] - 1), self.delimiter.join(["", *cells])
        for one in new:
            cells, old = self._written(at := self.places[one.source]), self.rows[one.source]
            cells += [""] * (width - len(cells))
            for place, column in enumerate(self.columns[: len(cells)]):
                if one.record.get(column) is not old[column]:
                    cells[place] = self._cell(as_text(one.record.get(column)), cells[place])
            line = self.delimiter.join([*cells, *(space + as_text(cell) for cell in one.extra)])
            yield self.file.below(self.firsts[at + 1] - 1, [line])

    def _written(self, at: int) -> list[str]:
        """Return a row's cells as they stand in the file, with their quotes."""
        text, start, cells = self.file.text, self.file.starts[self.firsts[at]], []
        for cell in self.grid[at]:
            stop = start
            while self.dialect.spaced and text[stop : stop + 1] == " ":
                stop += 1
            stop += len(cell) + (cell.count('"') + 2 if self.dialect.quoted and text[stop : stop + 1] == '"' else 0)
            cells.append(text[start:stop])
            start = stop + 1
        return cells

    def _cell(self, text: str, like: str) -> str:
        """Return a cell that is quoted if it must be, or if the one that it replaces was."""
        bare = like.lstrip(" ") if self.dialect.spaced else like
        if self.dialect.quoted and (bare[:1] == '"' or self.delimiter in text or NEEDS_QUOTES.search(text)):
            text = '"' + text.replace('"', '""') + '"'
        return like[: len(like) - len(bare)] + text

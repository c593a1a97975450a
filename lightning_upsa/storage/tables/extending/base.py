"""The interface of a table that can gain rows and columns."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple


class NewRow(NamedTuple):
    """A row to add to a table."""

    source: int  # the index of the row that it was made from
    record: Any  # a cell that did not change is the source's own object
    extra: tuple[Any, ...] = ()  # its cells in the added columns


class Extensible(ABC):
    """A table file that can be written again with more rows and columns."""

    rows: list[Any]
    suffixes: tuple[str, ...]  # the file extensions of its format
    classes: Mapping[str, list[str]] = MappingProxyType({})  # the names that a column's numbers stand for
    takes_columns = True  # whether it has a place to name further columns
    rivals: Sequence[str] = ()  # the sheets among which this one was a guess

    def where(self, at: int) -> str:
        """Return the place of a row, for a message."""
        return f"row {at + 1}"

    def fits(self, text: str) -> bool:
        """Return whether a cell can hold this text."""
        return True

    @abstractmethod
    def write(self, path: Path, new: Sequence[NewRow], extra: Sequence[str]) -> None:
        """Write the table with new rows, and with `extra` last columns that are empty in its own rows."""

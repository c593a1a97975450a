"""What every kind of table offers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple


class NewRow(NamedTuple):
    source: int  # the place of the row that it was made from
    record: Any  # a cell that did not change is the source's own object
    extra: tuple[Any, ...] = ()  # its cells in the added columns


class Extensible(ABC):
    rows: list[Any]
    suffixes: tuple[str, ...]  # those that its format goes by
    classes: Mapping[str, list[str]] = MappingProxyType({})  # the names that a column's numbers stand for
    takes_columns = True  # whether it has a place for the names of more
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

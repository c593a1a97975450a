"""Read and write labelled files. Each format gives its examples, and writes itself again with new rows among them."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from lightning_upsa.augment.examples import Added, Example
from lightning_upsa.augment.formats.columns import Columns
from lightning_upsa.augment.formats.conll import Conll
from lightning_upsa.augment.formats.rasa import Rasa
from lightning_upsa.augment.formats.table import TableFile
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.tables import Reading, read_lines
from lightning_upsa.storage.tables.decoding import suffix_of

KINDS: dict[str, type[Rasa | Conll]] = dict.fromkeys(Rasa.suffixes, Rasa) | dict.fromkeys(Conll.suffixes, Conll)


class Labelled(Protocol):
    """A labelled data set, in a file or in memory."""

    @property
    def examples(self) -> list[Example]: ...

    def typed(self, example: Example) -> Example:
        """Return a new example as this data set would hold it, such as in its own kind of tokens."""

    def fits(self, example: Example) -> bool:
        """Return whether this data set can hold a new example, such as in its encoding."""


class LabelledFile(Labelled, Protocol):
    """A labelled data set that can be written again with new rows."""

    @property
    def suffixes(self) -> tuple[str, ...]:
        """Return the extensions of the files that it can be written as."""

    def write(self, path: Path, added: Sequence[Added]) -> None: ...


def read_labelled(path: Path, reading: Reading, columns: Columns, provenance: bool = True) -> LabelledFile:
    """Return a file's examples. With `provenance`, a table is written with each new row's source and confidence."""
    kind = KINDS.get(suffix_of(path)) if reading.delimiter is None and not reading.header else None
    if kind and columns.keep:
        raise UpsaError(f"{path} has no named columns: leave out --keep-column, or name terms with --keep")
    data: LabelledFile
    if kind:
        data = Rasa(path, reading) if kind is Rasa else Conll(path, reading, columns.tag_names)
    else:
        data = TableFile(path, reading, columns, provenance)
    if not any(example.usable for example in data.examples):
        raise UpsaError(f"{path} has no examples, or only rejected ones: give at least one")
    return data


def read_unlabelled(path: Path, reading: Reading) -> list[Example]:
    """Return the rows of a file to exclude. A text file may hold CoNLL or plain lines, and a table needs no label."""
    if suffix_of(path) != ".txt":
        return read_labelled(path, reading, Columns(reading.column, labelled=False)).examples
    lines = [*map(Example, read_lines(path, reading.encoding))]
    with suppress(UpsaError):
        lines += Conll(path, reading).examples
    return lines

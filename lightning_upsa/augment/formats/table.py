"""Read and extend records in a file: any table that the other verbs read, or JSON as annotation tools export it."""

from collections.abc import Sequence
from pathlib import Path

from lightning_upsa.augment.examples import Added, Example
from lightning_upsa.augment.formats.columns import Columns
from lightning_upsa.augment.formats.records import Records
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.atomic import write_text
from lightning_upsa.storage.tables import Reading, write_records
from lightning_upsa.storage.tables.extending import DelimitedFile, open_extensible
from lightning_upsa.storage.tables.table import JSON
from lightning_upsa.storage.tables.writing import json_line, write_typed

TYPED = (".xlsx", ".parquet")


class TableFile(Records):
    """The records of a table or a JSON file, as a `LabelledFile`."""

    def __init__(self, path: Path, reading: Reading, columns: Columns, provenance: bool) -> None:
        self.file, self.marks = open_extensible(path, reading), provenance
        super().__init__(self.file.rows, columns, str(path), self.file.where, self.file.classes)
        if not any(map(str.strip, self.texts)):
            raise UpsaError(f"{path} has nothing in the column {self.text!r}: pass --column with that of the texts")
        if self.file.rivals and columns.labelled and not any(one.label or one.spans for one in self.examples):
            raise UpsaError(f"{path} has no labels on its first sheet: pass --sheet with one of {self.file.rivals}")
        tables = (".csv", ".tsv", *TYPED) if all(type(row) is dict for row in self.records) else ()
        self.suffixes = tuple(dict.fromkeys((*self.file.suffixes, *JSON, *tables)))

    def fits(self, example: Example) -> bool:
        return self.file.fits(example.text) and super().fits(example)

    def write(self, path: Path, added: Sequence[Added]) -> None:
        """Write the file itself with the new rows, or only its records if `path` names another format."""
        rows, suffix = self.grown(added, self.marks), path.suffix.lower()
        if suffix in self.file.suffixes:
            marks = self.marks and self.file.takes_columns
            self.file.write(path, self.new_rows(added, marks), self.provenance(marks))
        elif suffix == ".json":
            write_text(path, "[\n" + ",\n".join(map(json_line, rows)) + "\n]\n")
        elif suffix in JSON:
            write_text(path, "".join(f"{json_line(row)}\n" for row in rows))
        elif suffix in TYPED:
            write_typed(path, list(rows))
        else:  # a cell that was safe in another format must not become a formula
            write_records(path, rows, self.text, guard=not isinstance(self.file, DelimitedFile))

"""Records in a file: any table that the other verbs read, or JSON as annotation tools export it."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lightning_upsa.augment.examples import Added
from lightning_upsa.augment.formats.records import Columns, Records
from lightning_upsa.errors import UpsaError
from lightning_upsa.files import Reading, write_records
from lightning_upsa.files.atomic import write_text
from lightning_upsa.files.decoding import decode, opened, suffix_of
from lightning_upsa.files.jsons import json_records
from lightning_upsa.files.table import read_rows
from lightning_upsa.files.writing import json_line, write_typed

JSON, TYPED = (".jsonl", ".ndjson", ".json"), (".xlsx", ".parquet")


class TableFile(Records):
    def __init__(self, path: Path, reading: Reading, columns: Columns) -> None:
        self.path, self.reading = path, reading
        if suffix_of(path) in JSON:  # as they are, with no keys filled in
            self.rows: list[Any] = list(json_records(iter(self._lines()), str(path)))
        else:
            self.rows = list(read_rows(path, reading, literal=True)[1])
        if not self.rows:
            raise UpsaError(f"{path} is empty: give at least one example")
        super().__init__(self.rows, columns, str(path), self._where)
        self.suffixes = (*JSON, *((".csv", ".tsv", *TYPED) if all(type(row) is dict for row in self.rows) else ()))

    def write(self, path: Path, added: Sequence[Added]) -> None:
        rows, suffix = self.grown(added), path.suffix.lower()
        if suffix == ".json":
            write_text(path, "[\n" + ",\n".join(map(json_line, rows)) + "\n]\n")
        elif suffix in JSON:
            write_text(path, "".join(f"{json_line(row)}\n" for row in rows))
        elif suffix in TYPED:
            write_typed(path, list(rows))
        else:
            write_records(path, rows, self.text)

    def _lines(self) -> list[str]:
        with opened(self.path) as file:
            return list(decode(file, self.reading, str(self.path), 1 << 30))

    def _where(self, at: int) -> str:
        """Rows keep no line numbers, so each is looked for by its words, after the one before it."""
        lines, number = [] if suffix_of(self.path) in TYPED else self._lines(), 0
        for row in self.rows[: at + 1]:
            words = re.findall("[A-Za-z0-9]+", max(_strings(row), key=len, default="").partition("\n")[0])
            later = range(number + 1, len(lines) + 1)
            if not (number := next((n for n in later if lines[n - 1].strip() and _has(lines[n - 1], words)), 0)):
                return f"row {at + 1}"
        return f"line {number}"


def _has(line: str, words: list[str]) -> bool:
    return all(word in line for word in words)


def _strings(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [text for inner in (value.values() if isinstance(value, dict) else value) for text in _strings(inner)]
    return [value if isinstance(value, str) else json.dumps(value, default=str)]

"""Add records to JSON Lines, a JSON array, or Rasa's JSON. A new record is laid out as its source is."""

import json
import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.tables.jsons import json_records
from lightning_upsa.storage.tables.table import FENCE, check_filled, strip_fences

from .base import Extensible, NewRow
from .text import TextFile

RASA = ("rasa_nlu_data", "common_examples")
_GAP = re.compile(r"[\s,:]*")
_UNSAFE = re.compile("[\x85\u2028\u2029\ud800-\udfff]")  # some readers split lines at the first three


class JsonFile(Extensible):
    """A JSON or JSON Lines file, whose new records follow their sources."""

    def __init__(self, file: TextFile, suffix: str) -> None:
        self.file, self.suffixes, text = file, (suffix,), file.text
        self.rows = list(json_records(strip_fences(file.lines), file.name))
        check_filled(["text"], len(self.rows), file.name)
        self.extents = list(_extents(text, file.starts[1] if FENCE.fullmatch(file.lines[0]) else 0))
        start, whole = self.extents[0][0], self.rows[0]
        self.in_array = (
            len(self.extents) == 1 and text[start] == "[" and json.loads(text[slice(*self.extents[0])]) != whole
        )
        if len(self.rows) == 1 and not self.in_array and isinstance(whole, dict) and RASA[0] in whole:
            examples = whole[RASA[0]].get(RASA[1]) if isinstance(whole[RASA[0]], dict) else None
            if not (examples and isinstance(examples, list)):
                raise UpsaError(f"{file.name} has no {RASA[1]}: give Rasa's training data, with at least one example")
            self.rows, start = examples, _value(text, _value(text, start, RASA[0]), RASA[1])
            self.in_array, self.takes_columns = True, False
        if self.in_array:
            self.extents = list(_extents(text, start + 1))
        self.escaped = not file.encoding.startswith("utf") or (text.isascii() and "\\u" in text)

    def where(self, at: int) -> str:
        line = bisect(self.file.starts, self.extents[at][0])
        return f"record {at + 1}" if self.in_array and len(self.file.lines) < len(self.rows) else f"line {line}"

    def write(self, path: Path, new: Sequence[NewRow], extra: Sequence[str]) -> None:
        widened = (self._columns(at, extra) for at in range(len(self.rows) if extra else 0))
        self.file.write(path, [*widened, *(self._record(one, extra) for one in new)])

    def _columns(self, at: int, extra: Sequence[str]) -> tuple[int, str]:
        """Return the insertion that ends a record with empty fields."""
        start, stop = self.extents[at]
        body = self.file.text[start:stop].rpartition("}")[0].rstrip()
        comma, colon = self._separators(at)
        if lead := re.match(r"\{([\r\n]\s*)", body):
            comma = "," + lead[1]
        fields = comma.join(f"{json.dumps(name)}{colon}null" for name in extra)
        return start + len(body), fields if body.endswith("{") else comma + fields

    def _record(self, new: NewRow, extra: Sequence[str]) -> tuple[int, str]:
        """Return the insertion that puts a new record after its source."""
        (start, stop), text = self.extents[new.source], self.file.text
        line, more = bisect(self.file.starts, start) - 1, dict(zip(extra, new.extra, strict=True))
        lead, newline = text[max(self.file.starts[line], start - 200) : start], self.file.newline(line)
        margin, (comma, colon) = "" if lead.strip() else lead, self._separators(new.source)
        inner = re.match(r".[\r\n]+([ \t]*)", text[start:stop])
        record: Any = new.record | more if isinstance(new.record, dict) else [new.record[0], new.record[1] | more]
        written = json.dumps(
            record,
            ensure_ascii=self.escaped,
            indent=inner[1].removeprefix(margin) if inner else None,
            separators=("," if inner else comma, colon),
        )
        written = _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", written).replace("\n", newline + margin)
        gap = comma if self.in_array and lead.strip() else "," * self.in_array + newline + margin
        return stop, gap + written

    def _separators(self, at: int) -> tuple[str, str]:
        """Return the comma and the colon, with or without a space, as a record writes them."""
        colon = re.search(r'(?<!\\)":( ?)', self.file.text[slice(*self.extents[at])])
        return (",", ":") if colon and not colon[1] else (", ", ": ")


def _extents(text: str, at: int) -> Iterator[tuple[int, int]]:
    """Return where each key or value starts and stops, up to the end of what holds them. The JSON is valid."""
    decoder = json.JSONDecoder()
    while (gap := _GAP.match(text, at)) and text[gap.end() : gap.end() + 1] not in "]}`":
        at = decoder.raw_decode(text, gap.end())[1]
        yield gap.end(), at


def _value(text: str, start: int, key: str) -> int:
    """Return where a key's value starts, in the object at `start`."""
    parts = list(_extents(text, start + 1))
    return {json.loads(text[a:b]): value for (a, b), (value, _) in zip(parts[::2], parts[1::2], strict=True)}[key]

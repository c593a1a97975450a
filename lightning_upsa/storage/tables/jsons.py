"""Read the records of a JSON or JSON Lines file."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from lightning_upsa.config.limits import CELL, DEEPEST, TOO_DEEP, ExpansionLimit, is_too_deep
from lightning_upsa.errors import UpsaError

from .columns import Row
from .spool import Spool

NEXT_VALUE = re.compile(r"\S")


def parse_json(lines: Iterator[str], room: ExpansionLimit, name: str) -> tuple[list[str], Spool[Row]]:
    """Return the columns and the rows of a file with one object or string a line, or one array of them.

    A key that a record lacks is None.
    """
    values = json_records(lines, name)
    columns: dict[str, Any] = {}
    for number, record in enumerate(map(_record, values), 1):
        if not isinstance(record, dict):
            raise UpsaError(f'{name}: record {number} is not an object: write each as {{"text": "..."}}.')
        try:
            json.dumps(record, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise UpsaError(f"{name}: record {number} has half of a \\u surrogate pair: remove that escape.") from None
        columns |= dict.fromkeys(record)
    room.check(CELL * len(columns) * len(values))
    return list(columns), Spool(columns | _record(value) for value in values)


def json_records(lines: Iterator[str], name: str) -> Spool[Any]:
    """Return a file's top-level values, or the items of its only array. spaCy's [text, {...}] is one record."""
    values = Spool(_values(lines, name))
    array = next(iter(values)) if len(values) == 1 else None
    return Spool(array) if isinstance(array, list) and [*map(type, array)] != [str, dict] else values


def _record(value: Any) -> Any:
    return {"text": value} if isinstance(value, str) else value


def _values(lines: Iterator[str], name: str) -> Iterator[Any]:
    """Yield each top-level JSON value, reading the lines a block at a time."""
    text, decoder, passed, more = "", json.JSONDecoder(), 0, True
    while more:
        block = "".join(islice(lines, 256 + text.count("\n")))  # an unfinished value doubles what is held
        text, end, more = text + block.replace("\r\n", "\n").replace("\r", "\n"), 0, bool(block)
        try:
            while start := NEXT_VALUE.search(text, end):
                value, end = decoder.raw_decode(text, start.start())
                brackets = sum(text.count(mark, start.start(), end) for mark in "[{")
                if brackets > DEEPEST and is_too_deep(value):
                    raise RecursionError
                yield value
        except RecursionError:
            line = passed + text.count("\n", 0, start.start() if start else 0) + 1
            raise UpsaError(f"{name}: the value on line {line} {TOO_DEEP}.") from None
        except ValueError as error:
            if (at := getattr(error, "pos", end)) < len(text) or not more:
                line = passed + text.count("\n", 0, at) + 1
                raise UpsaError(f"{name} is not valid JSON near line {line}: write one whole object a line.") from None
        text, passed = text[end:], passed + text.count("\n", 0, end)

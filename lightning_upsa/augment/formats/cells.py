"""Decode and traverse the lists and objects inside a record, also where a CSV holds them as text."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from lightning_upsa.config.limits import is_too_deep
from lightning_upsa.storage.tables.columns import as_text

_STRING = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(\s+(?=['"]))?""")
_NUMBERS = re.compile(r"\[[\d\s]+\]")

Keys = tuple[Any, ...]
"""The path to a value inside a record."""


def decode_cell(cell: Any) -> Any:
    """Return the list or object that JSON, Python or NumPy saved as this text, or else the cell itself."""
    if not (isinstance(cell, str) and (text := cell.strip())[:1] + text[-1:] in ("[]", "{}")):
        return cell
    commas = _STRING.sub(lambda match: match[1] + "," * bool(match[2]), text)  # NumPy writes none
    commas = re.sub(r"(?<=\d)\s+", ",", text) if _NUMBERS.fullmatch(text) else commas
    for parse, source in ((json.loads, text), (ast.literal_eval, commas)):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = parse(source)
            return cell if is_too_deep(value) else json.loads(json.dumps(value))  # tuples become lists
    return cell


def encode_cell(value: Any, like: Any) -> Any:
    """Return a new value in the form of the cell that it replaces."""
    if not (isinstance(like, str) and isinstance(value, list | dict)):
        return value
    if decode_cell(like) is like:
        return " ".join(map(as_text, value))
    return repr(value) if re.match(r"""[^"]*['(]""", like) else as_text(value)


def items(cell: Any) -> list[str]:
    """Return the tokens or tags of a decoded cell."""
    return [*map(as_text, cell)] if isinstance(cell, list) else as_text(cell).split()


def members(value: Any) -> list[tuple[Any, Any]]:
    """Return the keys and values of an object, the indices and items of a list, and nothing for anything else."""
    return [*value.items()] if isinstance(value, dict) else [*enumerate(value)] if isinstance(value, list) else []


def walk(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """Yield a value and all that is inside it, each with the path to it."""
    yield keys, value
    for key, inner in members(value):
        yield from walk(inner, (*keys, key))


def value_at(value: Any, keys: Keys) -> Any:
    """Return the value at a path of keys."""
    for key in keys:
        value = value[key]
    return value


def words_of(name: Any) -> list[str]:
    """Return the words of a name such as start_char or BeginOffset, in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", str(name))]

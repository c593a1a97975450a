"""Detect fields that are not understood, but point into the text. A rewrite would make them wrong."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations
from typing import Any

from lightning_upsa.augment.formats.cells import Keys, members, walk, words_of
from lightning_upsa.augment.formats.offsets import TOKEN_ENDS, Place
from lightning_upsa.augment.formats.units import CLEAN, UNITS, RawSpan, length, misfit
from lightning_upsa.storage.tables.columns import Row

_POINTING = re.compile(r"(start|begin|end|stop|offset|span|char|pos|position|idx|index|head|child)s?|indices")
_OTHER_THINGS = re.compile(r"id|by|label|intent|class|row|turn|level|time|date|year|ms|page|count|total|project|n|num")
_RANGE = re.compile(r"(?<![\d:.-])(\d{1,6})\s?[:,–-]\s?(\d{1,6})(?![:.-]?\d)")
FEWEST = 3  # records, before a weak sign counts
MOST_NUMBERS = 6  # in one list or object that may hold a span


def find_pointer(
    views: Sequence[Row], texts: Sequence[str], places: Sequence[Sequence[Place]], columns: Collection[str]
) -> Keys | None:
    """Return the keys of a field that points into the text in every record that has it."""
    signs = defaultdict[tuple[Keys, str], list[Any]](list)
    for view, text, known in zip(views, texts, places, strict=True):
        own = {column: view[column] for column in columns if column in view}
        ends = {(*place.keys, key) for place in known for key in (place.first, place.last, *TOKEN_ENDS)}
        for keys, sign, holds in _signs(own, text, ends) if text.strip() else ():
            signs[tuple(key for key in keys if isinstance(key, str)), sign].append(holds)
    for (keys, sign), seen in signs.items():
        constant = len(seen) > 1 and isinstance(seen[0], tuple) and len({*seen}) == 1  # offsets would differ
        if all(seen) and not constant and len(seen) >= (FEWEST if sign.startswith("weak") else 1):
            return keys
    return None


def _signs(view: Row, text: str, known: set[Keys]) -> Iterator[tuple[Keys, str, Any]]:
    """Yield each way in which a field might point into the text, and whether it does here, or with which offsets."""
    words = re.findall(r"\w+", text.casefold())
    for keys, value in walk(view):
        if keys in known:
            continue
        if (number := _number(value)) is not None and number >= 0 and _is_pointing(keys):
            yield keys, "name", number <= length(text, "utf-8")
        elif isinstance(value, str) and value.strip():
            if len(words) > 2 and not any(keys[:-1] == end[:-1] for end in known):  # such as a marked-up copy
                yield keys, "copy", {*words} <= {*re.findall(r"\w+", value.casefold())}
            ranges = _RANGE.findall(value)
            yield keys, "range", bool(ranges) and all(_is_span(text, int(a), int(b)) for a, b in ranges)
        if isinstance(value, list) and value and not members(value[0]):
            yield keys, "weak: one for each word", len(value) == len(text.split()) > 1
        numbers = [
            (key, number)
            for key, inner in members(value)
            if (number := _number(inner)) is not None and (*keys, key) not in known and not _is_other(key)
        ]
        for (first, a), (last, b) in combinations(numbers if len(numbers) <= MOST_NUMBERS else [], 2):
            sign = f"from {first} to {last}" if keys else f"weak: to {last}"
            yield keys or (first,), sign, _is_span(text, min(a, b), max(a, b)) and (a, b)


def _number(value: Any) -> int | None:
    """Return the integer that a number or a string holds, or None."""
    if isinstance(value, str) and re.fullmatch(r"\s*\d{1,7}(\.0)?\s*", value):
        return int(float(value))
    return int(value) if type(value) is int or (type(value) is float and value.is_integer()) else None


def _is_other(key: Any) -> bool:
    """Return whether a key names a number that is no offset, such as an id or a date."""
    return any(map(_OTHER_THINGS.fullmatch, words_of(key)))


def _is_pointing(keys: Keys) -> bool:
    """Return whether a field's name suggests an offset into the text."""
    name = next(key for key in reversed(keys) if isinstance(key, str))
    counts_rows = len(keys) == 1 and words_of(name) in (["index"], ["idx"])
    return any(map(_POINTING.fullmatch, words_of(name))) and not _is_other(name) and not counts_rows


def _is_span(text: str, start: int, stop: int) -> bool:
    """Return whether these are the ends of whole words, with the last character counted in or not."""
    claims = (RawSpan(0, text, start, end) for end in (stop, stop + 1))
    return stop - start > 1 and any(misfit(claim, unit) == CLEAN for claim in claims for unit in UNITS)

"""Read as spans the fields that quote the text and give no offsets, such as {"slots": {"city": "Oslo"}}."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import regex

from lightning_upsa.augment.examples import Example, Span, role_of
from lightning_upsa.augment.formats.cells import Keys, value_at, walk, words_of
from lightning_upsa.augment.formats.columns import LABELS
from lightning_upsa.augment.formats.exports import ANNOTATION_KEYS, is_task
from lightning_upsa.augment.formats.offsets import KINDS, ONLY_SPANS, Place, find_key
from lightning_upsa.storage.tables.columns import Row

SLOTS = ONLY_SPANS | {"slots"}
_ABOUT_ALL = {*LABELS, "domain", "scenario", "options"} - {"target"}  # a word of the text is there by chance
_PART = regex.compile(r"\s*(?:([\w.-]+)\s*[:=]\s*)?(\S.*?)\s*")
Quote = tuple[Keys, Span]


def find_quotes(
    views: Sequence[Row], texts: Sequence[str], places: Sequence[Sequence[Place]], columns: Collection[str]
) -> list[list[Quote]]:
    """Return each record's quotes. Under a name that promises none, most of a field's values must be in their texts."""
    rows, tally = list[list[Quote]](), Counter[Keys]()
    columns = [column for column in columns if not {*words_of(column)} & _ABOUT_ALL]
    for view, text, known in zip(views, texts, places, strict=True):
        rows.append([])
        own = [column for column in columns if not (column in ANNOTATION_KEYS and is_task(view))]
        for keys, value in _values(view, own, {place.keys for place in known}):
            spans = _spans(view, keys, value, text)
            rows[-1] += [(keys, span) for span in spans]
            tally[_without_indices(keys)] += 1 if spans else -1
    return [[(keys, span) for keys, span in row if _is_slot(keys) or tally[_without_indices(keys)] > 0] for row in rows]


def move_quotes(view: Row, quotes: Sequence[Quote], old: Example, new: Example) -> None:
    """Set each value that was swapped. The quotes are the last spans of `new`."""
    for (keys, was), span in zip(quotes, new.spans[len(new.spans) - len(quotes) :], strict=True):
        if (value := new.of(span)) != old.of(was):
            cell = (holder := value_at(view, keys[:-1]))[keys[-1]]
            *_, last = regex.finditer(
                _word_pattern(old.of(was)), str(cell), regex.IGNORECASE
            )  # a name would stand first
            value = str(cell)[: last.start()] + value + str(cell)[last.end() :]
            holder[keys[-1]] = int(value) if isinstance(cell, int) and value.isdecimal() else value


def _is_slot(keys: Keys) -> bool:
    """Return whether its name promises a value from the text, and not the type of one."""
    return str(keys[0]).lower() in SLOTS and not (len(keys) > 2 and keys[-1] in (*KINDS, "role", "group"))


def _without_indices(keys: Keys) -> Keys:
    """Return a path without its list indices."""
    return tuple(key for key in keys if isinstance(key, str))


def _values(view: Row, columns: Collection[str], known: set[Keys]) -> Iterator[tuple[Keys, str]]:
    """Yield the path and the text of each value that could be a quote, outside the `known` spans."""
    for column in columns:
        for keys, value in walk(view.get(column), (column,)):
            quotable = (isinstance(value, str) and value.strip()) or (type(value) is int and _is_slot(keys))
            if quotable and not any(keys[:size] in known for size in range(1, len(keys))):
                yield keys, str(value).strip()


def _spans(view: Row, keys: Keys, value: str, text: str) -> list[Span]:
    """Return the value's span, or else the spans of its parts, as in "city=Oslo; day=Monday"."""
    holder, kind, role = value_at(view, keys[:-1]), _without_indices(keys)[-1], ""
    if len(keys) > 2 and isinstance(holder, dict):
        beside = {key: one for key, one in holder.items() if key != keys[-1]}
        kind, role = str(beside.get(find_key(beside, KINDS)) or kind), role_of(beside)
    elif len(keys) > 2 and isinstance(keys[-2], int) and len(holder) == 2:  # such as ["Oslo", "city"]
        kind = str(holder[1 - keys[-1]])
    if ends := _locate(value, text):
        return [Span(*ends, kind, role=role)]
    parts = [match for part in regex.split(r"[;|,]", value) if (match := _PART.fullmatch(part))]
    found = [Span(*ends, part[1] or kind) for part in parts if (ends := _locate(part[2], text))]
    return found if 2 * len(found) >= len(parts) else []


def _word_pattern(value: str) -> str:
    """Return the pattern of a value as whole words."""
    return rf"(?<!\w){regex.escape(value)}(?!\w)"


def _locate(value: str, text: str) -> tuple[int, int] | None:
    """Return the start and stop of a value as whole words of the text, preferably in the same case, or None."""
    if value.lower() not in text.lower():
        return None
    match = regex.search(_word_pattern(value), text) or regex.search(_word_pattern(value), text, regex.IGNORECASE)
    return match.span() if match else None

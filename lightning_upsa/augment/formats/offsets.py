"""Read and move the spans with offsets in a record, wherever spaCy, Prodigy, doccano, Label Studio or Rasa put them."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import regex

from lightning_upsa.augment.examples import Example, Malformed, Span, role_of
from lightning_upsa.augment.formats.cells import Keys, members, value_at, walk, words_of
from lightning_upsa.augment.formats.units import RawSpan, length, to_characters
from lightning_upsa.storage.tables.columns import Row

ONLY_SPANS = {"spans", "ents", "entities", "mentions"}
HOLDERS = ONLY_SPANS | {"annotations", "annotation", "label", "labels", "ner", "slots"}
UNREADABLE = 'has spans that cannot be read: write them as [[start, end, "TYPE"]]'
KINDS = ("label", "labels", "entity", "type", "tag", "entitytype", "entitygroup", "category", "slot", "kind", "name")
TOKEN_ENDS = ("token_start", "token_end")
_STARTS = ("start", "begin", "startoffset", "beginoffset", "startchar", "charstart", "startindex", "offset")
_STOPS = ("end", "stop", "endoffset", "endchar", "charend", "endindex", "exclusiveend", "length")
_TOKEN = regex.compile(r"\w+|\S")


class Place(NamedTuple):
    """Where a record has a span: the path to its dict or list, and the keys of its two ends."""

    keys: Keys
    first: Any
    last: Any


def find_key(own: dict[Any, Any], names: Sequence[str]) -> Any:
    """Return the key that is the first of these names, however it is spelled, and has a value."""
    keys = {"".join(words_of(key)): key for key, value in own.items() if value not in (None, "", [])}
    return next((keys[name] for name in names if name in keys), None)


def find_places(view: Row) -> list[Place]:
    """Return the places of a record's spans. Under a key not known to hold spans, they need integers and a type."""
    places = []
    for key, value in view.items():
        for place in () if key == "tokens" else _find_nested_places(value, (key,)):
            own = _fields(value_at(view, place.keys))
            whole = type(own.get(place.first)) is type(own.get(place.last)) is int and find_key(own, KINDS)
            if str(key).lower() in HOLDERS or (whole and (len(place.keys) > 1 or isinstance(value, dict))):
                places.append(place)
    return places


def _find_nested_places(value: Any, keys: Keys) -> Iterator[Place]:
    """Yield the place of each dict or list inside a value that is shaped like a span."""
    if isinstance(value, dict):
        first, last = find_key(value, _STARTS), find_key(value, _STOPS)
        if first and last and any(str(value[key]).lstrip("-").replace(".", "", 1).isdigit() for key in (first, last)):
            yield Place(keys, first, last)
            return
    elif isinstance(value, list) and [type(one) for one in value[:3]] in ([int, int, str], [float, float, str]):
        yield Place(keys, 0, 1)
        return
    for key, inner in members(value):
        yield from _find_nested_places(inner, (*keys, key))


def _fields(own: Any) -> dict[Any, Any]:
    """Return a span's fields as a dict, also if it is written as [start, end, label]."""
    return own if isinstance(own, dict) else {0: own[0], 1: own[1], "label": own[2]}


def _is_length(place: Place) -> bool:
    """Return whether a span gives its length in place of its end."""
    return words_of(place.last) == ["length"]


def is_garbled(key: str, cell: Any) -> bool:
    """Return whether a cell for spans begins as a list of them does, but could not be decoded."""
    return key.lower() in HOLDERS and isinstance(cell, str) and bool(regex.match(r"\s*\[\s*[\[({]", cell))


def read_raw_spans(view: Row, places: Sequence[Place], row: int, text: str) -> Iterator[RawSpan]:
    """Yield each of a record's spans as the file states it, or raise `Malformed` if one cannot be read."""
    for key, value in view.items():
        if is_garbled(key, value):
            raise Malformed(UNREADABLE, row)
        listed = members(value) if str(key).lower() in ONLY_SPANS else []
        unread = (item for at, item in listed if not any(place.keys[:2] in ((key,), (key, at)) for place in places))
        if any(keys and type(inner) is int for item in unread for keys, inner in walk(item)):
            raise Malformed(UNREADABLE, row)
    for place in places:
        own = _fields(value_at(view, place.keys))
        start, stop, quote = own[place.first], own[place.last], own.get(find_key(own, ["text"]))
        if not type(start) is type(stop) is int:
            raise Malformed(f"has a span from {start!r} to {stop!r}: give integers", row)
        yield RawSpan(row, text, start, stop + start * _is_length(place), quote if isinstance(quote, str) else None)


def read_span(view: Row, place: Place, claim: RawSpan, unit: str) -> Span:
    """Return a span, counted in characters."""
    own, text = _fields(value_at(view, place.keys)), claim.text
    if not (ends := to_characters(claim, unit)) or not (quote := text[ends[0] : ends[1]]).strip():
        raise Malformed(f"has a span from {claim.start} to {claim.stop}: put it on words within {len(text)} characters")
    if claim.quote not in (None, quote):
        raise Malformed(f"has the span {claim.quote!r}, but its offsets give {quote!r}: mend them")
    if (kind := own.get(find_key(own, KINDS))) is None:
        raise Malformed(f"has the span {quote!r} with no label: give it one")
    value = None if own.get("value") is None else json.dumps(own["value"], default=str)
    return Span(*ends, str(kind[0] if isinstance(kind, list) else kind), value, role_of(own))


def token_ends(example: Example) -> list[tuple[int, int]]:
    """Return where each word or mark starts and stops. No token crosses the end of a span."""
    return [match.span() for a, b, _ in example.segments() for match in _TOKEN.finditer(example.text, a, b)]


def has_token_objects(view: Row) -> bool:
    """Return whether a record lists its tokens as Prodigy and spaCy do."""
    return isinstance(tokens := view.get("tokens"), list) and bool(tokens) and isinstance(tokens[0], dict)


def move_spans(view: Row, places: Sequence[Place], old: Example, new: Example, unit: str) -> None:
    """Set a record's offsets to those of `new`, whose first spans are those of `places`."""

    def offset(at: int) -> int:
        return length(new.text[:at], unit)

    tokens = token_ends(new)
    for place, was, span in zip(places, old.spans, new.spans, strict=False):
        own = value_at(view, place.keys)
        own[place.first] = offset(span.start)
        own[place.last] = offset(span.stop) - offset(span.start) * _is_length(place)
        inside = [at for at, (start, _) in enumerate(tokens) if span.start <= start < span.stop]
        fresh: Row = dict(zip(TOKEN_ENDS, (inside[0], inside[-1]), strict=True))
        if old.of(was) != new.of(span):  # it was swapped
            fresh |= {key: new.of(span) for key, value in members(own) if value == old.of(was) != was.kind}
            fresh |= {"value": json.loads(span.value) if span.value else new.of(span), "kb_id": ""}
        for key in (key for key, value in members(own) if key in fresh and value is not None):
            own[key] = fresh[key]
    if has_token_objects(view):
        whole = (
            {"id": at, "start": offset(a), "end": offset(b), "text": new.text[a:b], "ws": new.text[b : b + 1] == " "}
            for at, (a, b) in enumerate(tokens)
        )
        view["tokens"] = [{key: token[key] for key in view["tokens"][0] if key in token} for token in whole]

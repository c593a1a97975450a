"""Character spans inside a record, wherever spaCy, Prodigy, doccano or Label Studio put them."""

import json
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import regex

from lightning_upsa.augment.examples import Example, Malformed, Span

ONLY_SPANS = {"spans", "ents", "entities"}
HOLDERS = ONLY_SPANS | {"annotations", "annotation", "label", "labels", "ner", "slots"}
_NO_SPANS = {"tokens", "predictions", "drafts"}
UNREADABLE = 'has spans that cannot be read: write them as [[start, end, "TYPE"]]'
_ENDS = (("start", "end"), ("start_offset", "end_offset"), ("start_char", "end_char"))
_KINDS = ("label", "labels", "entity", "type", "tag")
_TOKEN = regex.compile(r"\w+|\S")


def _found(value: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Each span's own dict or list, with the keys of its two ends."""
    if isinstance(value, dict):
        if ends := next((pair for pair in _ENDS if pair[0] in value or pair[1] in value), None):
            yield value, *ends
        else:
            yield from (one for key, inner in value.items() if "prediction" not in key for one in _found(inner))
    elif isinstance(value, list):
        if len(value) in (2, 3) and isinstance(value[-1], str) and not isinstance(value[0], str | list | dict):
            yield value, 0, 1
        else:
            yield from (one for inner in value for one in _found(inner))


def found(record: dict[str, Any]) -> list[tuple[Any, Any, Any]]:
    """Under a name that does not promise spans, only what has their whole shape counts."""
    named = [(str(key).lower(), value) for key, value in record.items()]
    return [
        one
        for key, value in named
        if key in HOLDERS or (key not in _NO_SPANS and isinstance(value, list))
        for one in _found(value)
        if key in HOLDERS or (one[0] is not value and _is_whole(*one))
    ]


def _fields(own: Any) -> dict[Any, Any]:
    return own if isinstance(own, dict) else {0: own[0], 1: own[1], "label": own[-1]}


def _is_whole(own: Any, first: Any, last: Any) -> bool:
    fields = _fields(own)
    return type(fields.get(first)) is type(fields.get(last)) is int and any(key in fields for key in _KINDS)


def read_spans(record: dict[str, Any], text: str) -> Iterator[Span]:
    lists = (value for key, value in record.items() if str(key).lower() in ONLY_SPANS and isinstance(value, list))
    if any(isinstance(item, list | dict) and not any(_found(item)) for items in lists for item in items):
        raise Malformed(UNREADABLE)
    for own, first, last in found(record):
        fields = _fields(own)
        start, stop = fields.get(first), fields.get(last)
        if not (type(start) is type(stop) is int and 0 <= start < stop <= len(text) and text[start:stop].strip()):
            raise Malformed(f"has a span from {start!r} to {stop!r}: give integers within its {len(text)} characters")
        if fields.get("text") not in (None, text[start:stop]):
            raise Malformed(f"has the span {fields['text']!r}, but its offsets give {text[start:stop]!r}: mend them")
        if not (kind := next((fields[key] for key in _KINDS if fields.get(key) not in (None, "", [])), None)):
            raise Malformed(f"has the span {text[start:stop]!r} with no label: give it one")
        value = None if fields.get("value") is None else json.dumps(fields["value"], default=str)
        yield Span(start, stop, str(kind[0] if isinstance(kind, list) else kind), value)


def with_spans(record: dict[str, Any], old: Example, new: Example) -> dict[str, Any]:
    """A copy with the new offsets. What a model said of the old text is left out."""
    record = deepcopy(record)
    cuts = [(start, stop) for start, stop, _ in new.stretches()]
    tokens = [match.span() for start, stop in cuts for match in _TOKEN.finditer(new.text, start, stop)]
    for (own, first, last), was, span in zip(found(record), old.spans, new.spans, strict=True):
        own[first], own[last] = span.start, span.stop
        if isinstance(own, dict):
            inside = [at for at, (start, _) in enumerate(tokens) if span.start <= start < span.stop]
            fresh = {"text": new.of(span), "token_start": inside[0], "token_end": inside[-1]}
            if old.of(was) != new.of(span):  # it was swapped
                fresh |= {"value": json.loads(span.value) if span.value else new.of(span), "kb_id": ""}
            own |= {key: value for key, value in fresh.items() if own.get(key) is not None}
    if isinstance(had := record.get("tokens"), list) and had and isinstance(had[0], dict):
        whole = (
            {"id": at, "start": a, "end": b, "text": new.text[a:b], "ws": new.text[b : b + 1] == " "}
            for at, (a, b) in enumerate(tokens)
        )
        record["tokens"] = [{key: value for key, value in token.items() if key in had[0]} for token in whole]
    return record | {key: [] for key in ("sents", "predictions", "drafts") if isinstance(record.get(key), list)}

"""Rows in memory: a text or tokens with tags, and perhaps a label, spans and terms to keep."""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from lightning_upsa.augment.examples import Added, Example, Malformed
from lightning_upsa.augment.formats.offsets import HOLDERS, UNREADABLE, found, read_spans, with_spans
from lightning_upsa.augment.formats.tags import Tokenizer, from_tags, to_tags
from lightning_upsa.config.limits import TOO_DEEP, is_too_deep
from lightning_upsa.config.search import LONGEST_TEXT
from lightning_upsa.errors import UpsaError
from lightning_upsa.files.columns import CONVENTIONAL, Row, as_text, choose_column, same_name

LABELS = ("intent", "label", "category", "class", "labels", "cats", "sentiment", "topic", "target", "tag", "y")
TOKENS, TAGS = ("tokens", "words"), ("tags", "ner_tags", "slots", "slot_tags", "bio")
_NESTED = re.compile(r"\[\s*[\[({]")
_STRING = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(\s+(?=['"]))?""")


@dataclass(frozen=True)
class Columns:
    """None means: work it out."""

    text: str | None = None
    label: str | None = None
    keep: str | None = None
    labelled: bool = True


class Records:
    def __init__(self, records: Sequence[Any], columns: Columns, name: str, where: Callable[[int], str]) -> None:
        """A record is a dict, or spaCy's [text, {...}]. `where` names the place of one, for a message."""
        self.records, self.name, self.views = records, name, list[Row]()
        for at, record in enumerate(records):
            if not (isinstance(record, dict) or (type(record) is list and [*map(type, record)] == [str, dict])):
                raise UpsaError(f'{name}: {where(at)} is no record: write each as {{"text": "...", "label": "..."}}')
            if is_too_deep(record):
                raise UpsaError(f"{name}: record {at + 1} {TOO_DEEP}")
            self.views.append(_view(record))
        self.columns = list(dict.fromkeys(key for view in self.views for key in view))
        tokens, named = self._named(TOKENS), self._named(TAGS)
        tagging = [key for key in self.columns if _is_tagging([view.get(key) for view in self.views[:20]])]
        self.tags = named if named in tagging or (tokens and not tagging) else next(reversed(tagging), None)
        self.text = tokens if tokens and self.tags else self._text(columns.text)
        self.keep = columns.keep and self._asked(columns.keep, "--keep-column")
        self.label = columns.label and self._asked(columns.label, "--label-column")
        self.label = self.label or (self._label() if columns.labelled else None)
        self.examples = []
        for at, view in enumerate(self.views):
            try:
                self.examples.append(self._example(view))
            except Malformed as error:
                raise UpsaError(f"{name}: {where(at)} {error}") from None
        self.typed: Callable[[Example], Example] = Tokenizer(self.examples) if self.tags else lambda example: example

    def grown(self, added: Sequence[Added]) -> Iterator[Any]:
        """Each original, and then its new rows."""
        following, names = defaultdict(list), ["source_row", "confidence"]
        for new in added:
            following[new.source].append(new)
        while {*names} & {*self.columns}:
            names = [f"new_{name}" for name in names]
        for at, record in enumerate(self.records):
            yield _updated(record, {}, dict.fromkeys(names))
            for new in following[at]:
                about = dict(zip(names, (at + 1, round(new.confidence, 3)), strict=True))
                yield _updated(record, self._changes(at, new.example), about)

    def _named(self, names: Sequence[str]) -> str | None:
        return next((column for name in names for column in self.columns if same_name(str(column), name)), None)

    def _asked(self, name: str, flag: str) -> str:
        if not (column := name if name in self.columns else self._named([name])):
            raise UpsaError(f"{self.name} has no column {name!r}: pass {flag} with one of {self.columns}")
        return column

    def _text(self, wanted: str | None) -> str:
        others = [column for column in self.columns if column != self.tags]
        if not wanted and any(CONVENTIONAL.fullmatch(column) for column in others):  # a label may be the wordier
            others = [column for column in others if column != self._named(LABELS)]
        return choose_column(
            others or self.columns, [dict.fromkeys(self.columns) | v for v in self.views], wanted, self.name
        )

    def _label(self) -> str | None:
        """Spans or tags need none."""
        spanned = {key for view in self.views for key in view if found({key: view[key]})}
        others = [column for column in self.columns if column not in (self.text, self.keep, self.tags, *spanned)]
        named = (column for name in LABELS for column in others if same_name(column, name))
        if (label := next(named, None)) or self.tags or spanned or not others:
            return label
        if any("annotations" in view for view in self.views):
            return None
        if len(others := [column for column in others if not same_name(column, "id")]) > 1:
            raise UpsaError(f"{self.name} has no obvious label column: pass --label-column with one of {others}")
        return others[0] if others else None

    def _example(self, view: Row) -> Example:
        label = _label(view.get(self.label) if self.label else [*_choices(view.get("annotations"))])
        if self.tags:
            if found(view):
                raise Malformed("has both tags and spans with offsets: remove one of the two columns")
            example = from_tags(_items(view.get(self.text)), _items(view.get(self.tags)), label)
        elif isinstance(view.get(self.text), list | dict):
            raise Malformed(f"has a list in {self.text!r}: give text there, or a column of tags beside its tokens")
        else:
            text = as_text(view.get(self.text))
            cells = {key.lower(): cell.strip() for key, cell in view.items() if isinstance(cell, str)}
            if any(_NESTED.match(cells[k]) if k == "label" else cells[k][:1] == "[" for k in HOLDERS & {*cells}):
                raise Malformed(UNREADABLE)
            example = Example(text, label, tuple(read_spans(view, text)))
        if len(example.text) > LONGEST_TEXT or re.search("[\ud800-\udfff]", example.text):
            raise Malformed(f"has over {LONGEST_TEXT:,} characters, or half of a \\u pair: mend its text")
        terms = _decoded(view.get(self.keep)) if self.keep else None
        terms = terms if isinstance(terms, list) else re.split(r"[;|\n]|,(?!\d)", as_text(terms))
        return replace(example, keep=tuple(filter(None, (as_text(term).strip() for term in terms))))

    def _changes(self, at: int, new: Example) -> Row:
        view = self.views[at]
        if not self.tags:
            changed = with_spans(view, self.examples[at], new)
            return {key: value for key, value in changed.items() if value != view[key]} | {self.text: new.text}
        # Another value for each token, such as its part of speech, is not known for new words.
        count = len(_items(view[self.text]))
        stale: Row = {key: None for key, value in view.items() if isinstance(value, list) and len(value) == count}
        stale = {key: None for key in stale if key not in (self.label, self.keep)}
        stale |= {column: new.text for column in [self._named(("text", "sentence", "utterance"))] if column}
        for column, items in zip((self.text, self.tags), to_tags(new), strict=True):
            old = view[column]
            stale[column] = items if isinstance(old, list) else str(items) if _decoded(old) != old else " ".join(items)
        return stale


def _view(record: Any) -> Row:
    """Flat, with Label Studio's `data` on top, and with spans that a CSV holds as text decoded."""
    if isinstance(record, list):
        return {"text": record[0]} | record[1]
    decoded = {key: _decoded(value) for key, value in record.items()}
    flat = record | {key: value for key, value in decoded.items() if key.lower() in HOLDERS or found({key: value})}
    inner = flat.pop("data") if isinstance(record.get("data"), dict) else {}
    return flat | inner


def _updated(record: Any, changes: Row, more: Row) -> Any:
    if isinstance(record, list):
        return [changes.get("text", record[0]), record[1] | {k: v for k, v in changes.items() if k != "text"} | more]
    inner = record["data"] if isinstance(record.get("data"), dict) else {}
    changes = {key: as_text(v) if v and isinstance(record.get(key), str) else v for key, v in changes.items()}
    nested = {"data": inner | {key: changes.pop(key) for key in inner if key in changes}} if inner else {}
    return record | changes | nested | more


def _decoded(cell: Any) -> Any:
    """A list that was saved as text, by JSON, Python or NumPy. The last puts no commas between strings."""
    if isinstance(cell, str) and cell.strip()[:1] == "[":
        spaced = _STRING.sub(lambda match: match[1] + "," * bool(match[2]), cell)
        for parse, text in ((json.loads, cell), (ast.literal_eval, spaced)):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                items = [list(item) if isinstance(item, tuple) else item for item in parse(text.strip())]
                return cell if is_too_deep(items) else items
    return cell


def _items(cell: Any) -> list[str]:
    return [*map(as_text, items)] if isinstance(items := _decoded(cell), list) else as_text(cell).split()


def _is_tagging(cells: list[Any]) -> bool:
    rows = [[bool(re.fullmatch(r"O|[BI]-.+", tag)) for tag in _items(cell)] for cell in cells]
    return any(len(row) > 1 and all(row) for row in rows) and all(row[0] for row in rows if row)


def _label(cell: Any) -> str:
    if isinstance(cell, dict):  # spaCy's cats
        cell = [name for name, score in cell.items() if isinstance(score, int | float) and score >= 0.5]
    return " + ".join(sorted({*map(as_text, cell)})) if isinstance(cell, list) else as_text(cell).strip()


def _choices(value: Any) -> Iterator[Any]:
    """Label Studio's labels for a whole text."""
    if isinstance(value, dict) and isinstance(value.get("choices"), list):
        yield from value["choices"]
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _choices(inner)

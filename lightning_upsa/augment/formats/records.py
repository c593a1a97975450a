"""Read examples from records in memory: a text or tokens with tags, and perhaps a label, spans and terms to keep."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from lightning_upsa.augment.examples import Added, Example, Malformed
from lightning_upsa.augment.formats import exports
from lightning_upsa.augment.formats.cells import decode_cell, encode_cell, items
from lightning_upsa.augment.formats.columns import NO_LABEL, TOKENS, ColumnFinder, Columns, class_name
from lightning_upsa.augment.formats.offsets import Place, find_places, is_garbled, token_ends
from lightning_upsa.augment.formats.pointers import find_pointer
from lightning_upsa.augment.formats.quotes import SLOTS
from lightning_upsa.augment.formats.spanned import Spanned
from lightning_upsa.augment.formats.tagged import Tagged
from lightning_upsa.augment.formats.tags import Tokenizer
from lightning_upsa.config.limits import TOO_DEEP, is_too_deep
from lightning_upsa.config.search import LONGEST_TEXT
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.tables.columns import Row, as_text
from lightning_upsa.storage.tables.extending import NewRow

PROVENANCE = ("source_row", "confidence")


class Records:
    """A labelled data set of records, which finds the columns' meanings and builds the records of new rows.

    For each record, `cells` has its flat fields, and `views` has them with any lists and objects decoded.
    """

    def __init__(
        self,
        records: Sequence[Any],
        columns: Columns,
        name: str,
        where: Callable[[int], str],
        classes: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        """A record is a dict, or spaCy's [text, {...}]. `classes` has the names that a column's numbers stand for."""
        self.records, self.name, self.classes, self.examples = records, name, dict(classes or {}), list[Example]()
        for at, record in enumerate(records):
            if not (isinstance(record, dict) or (type(record) is list and [*map(type, record)] == [str, dict])):
                raise UpsaError(f'{name}: {where(at)} is no record: write each as {{"text": "...", "label": "..."}}')
            if is_too_deep(record):
                raise UpsaError(f"{name}: record {at + 1} {TOO_DEEP}")
        self.cells = [*map(_flatten, records)]
        self.views = [{key: decode_cell(cell) for key, cell in cells.items()} for cells in self.cells]
        self.finder = ColumnFinder(self.views, name)
        self.tags, tokens = self.finder.tags(self.classes), self.finder.named(TOKENS)
        self.keep = columns.keep and self.finder.resolve_column(columns.keep, "--keep-column")
        unlabelled = columns.label == NO_LABEL and not self.finder.named([NO_LABEL])
        self.label = (
            self.finder.resolve_column(columns.label, "--label-column") if columns.label and not unlabelled else None
        )
        taken = (self.tags, self.label, self.keep, *columns.copied)
        self.text = tokens[0] if tokens and self.tags else self.finder.text(columns.text, taken)
        self.typed: Callable[[Example], Example] = lambda example: example
        try:
            self.texts = [*map(self._text, range(len(records)))]
            self.examples = [*map(Example, self.texts)]
            if columns.labelled:
                self._annotate(columns, not (self.label or unlabelled))
        except Malformed as error:
            raise UpsaError(f"{name}: {where(error.place)} {error}") from None

    def fits(self, example: Example) -> bool:
        """Return whether the records' kind of annotation can hold a new example."""
        return self.annotations.fits(example)

    def provenance(self, wanted: bool) -> list[str]:
        """Return the names of the added columns, which are none of the table's own."""
        names = list(PROVENANCE)
        while {*names} & {*self.finder.columns}:
            names = [f"new_{name}" for name in names]
        return names if wanted else []

    def new_rows(self, added: Sequence[Added], provenance: bool) -> list[NewRow]:
        """Return the new records, each with its cells of `provenance`."""
        about = ((one.source + 1, round(one.confidence, 3)) if provenance else () for one in added)
        return [NewRow(one.source, self._record(one), extra) for one, extra in zip(added, about, strict=True)]

    def grown(self, added: Sequence[Added], provenance: bool = True) -> Iterator[Any]:
        """Yield each original record, and then its new rows."""
        following, names = defaultdict(list), self.provenance(provenance)
        for new in self.new_rows(added, provenance):
            following[new.source].append(_update_record(new.record, dict(zip(names, new.extra, strict=True))))
        for at, record in enumerate(self.records):
            yield from (_update_record(record, dict.fromkeys(names)), *following[at])

    def _text(self, at: int) -> str:
        """Return a record's text, or its tokens joined by spaces."""
        cell = self.cells[at].get(self.text)
        if isinstance(cell, list | dict) and not self.tags:
            raise Malformed(f"has a list in {self.text!r}: give text there, or a column of tags beside its tokens", at)
        text = " ".join(items(self.views[at].get(self.text))) if self.tags else as_text(cell)
        if len(text) > LONGEST_TEXT or re.search("[\ud800-\udfff]", text):
            raise Malformed(f"has over {LONGEST_TEXT:,} characters, or half of a \\u pair: mend its text", at)
        return text

    def _annotate(self, columns: Columns, find_label: bool) -> None:
        """Give the examples their labels and spans, and refuse what a new wording would make wrong."""
        copied = [self.finder.resolve_column(name, "--copy-column") for name in columns.copied]
        rejected = [
            exports.is_rejected(view | {self.label or "": None}) for view in self.views
        ]  # a label is no verdict
        hidden = {*copied, *([] if self.tags else [self.text])}
        self.standing = [
            {} if no else exports.drop_stale_fields(view) for view, no in zip(self.views, rejected, strict=True)
        ]
        views = [{key: cell for key, cell in view.items() if key not in hidden} for view in self.standing]
        taken = {self.text, self.tags, self.keep, *copied}
        self.copies = [column for column in self.finder.columns if column not in taken and self._is_copy(column)]
        taken |= {*self.copies}
        if find_label:
            spanned = {place.keys[0] for view in views for place in find_places(view)}
            spanned |= {key for view in views for key, c in view.items() if key.lower() in SLOTS or is_garbled(key, c)}
            needed = not (self.tags or spanned or any(map(exports.is_task, self.views)))
            self.label = self.finder.label(self.texts, taken | spanned, needed)
        others = [column for column in self.finder.columns if column not in (*taken, self.label)]
        self.annotations: Tagged | Spanned
        if self.tags:
            names = columns.tag_names or self.classes.get(self.tags, ())
            self.annotations, places = Tagged(views, self.text, self.tags, names, others), [list[Place]()] * len(views)
        else:
            self.annotations = Spanned(views, self.texts, self.text, columns.offsets, others)
            places = self.annotations.places
        self.examples = [
            Example(self.texts[at], rejected=True) if no else self._example(at) for at, no in enumerate(rejected)
        ]
        if field := find_pointer(views, self.texts, places, [c for c in others if c not in self.annotations.unknown]):
            raise UpsaError(
                f"{self.name} has the field {'.'.join(field)!r}, which points into the text that a new row rewords: "
                f'remove it, write it as [[start, end, "TYPE"]], or pass --copy-column {field[0]} if it stays right'
            )
        if self.tags:
            self.typed = Tokenizer(self.examples)

    def _is_copy(self, column: str) -> bool:
        """Return whether a column is the text again, or the text in lower case or in tokens."""
        pairs = [(view[column], text) for view, text in zip(self.views, self.texts, strict=True) if view.get(column)]
        ignored = r"\W" if self.tags else r"\s"  # tokens may have lost their marks
        same = (len({re.sub(ignored, "", one.lower()) for one in ("".join(items(c)), text)}) == 1 for c, text in pairs)
        return any(" " in text for _, text in pairs) and all(same)

    def _example(self, at: int) -> Example:
        """Return a record's example, with its label, its spans and its terms to keep."""
        view = self.standing[at]
        cell = (
            class_name(view.get(self.label), self.classes.get(self.label)) if self.label else [*exports.choices(view)]
        )
        try:
            example = self.annotations.read(at, _label(cell))
        except Malformed as error:
            raise Malformed(str(error), at) from None
        terms = view.get(self.keep) if self.keep else None
        terms = terms if isinstance(terms, list) else re.split(r"[;|\n]|,(?!\d)", as_text(terms))
        return replace(example, keep=tuple(filter(None, (as_text(term).strip() for term in terms))))

    def _record(self, added: Added) -> Any:
        """Return the record of a new row: its original's, with the new text and annotations."""
        at, new = added.source, added.example
        view, old = self.views[at], self.examples[at]
        changes = {key: cell for key, cell in self.standing[at].items() if cell is not view[key]}
        changes |= self.annotations.changes(at, old, new)
        for column in filter(view.get, self.copies):
            lower = as_text(view[column]).islower() and not old.text.islower()
            text = new.text.lower() if lower else new.text
            tokens = [new.text[a:b].lower() if lower else new.text[a:b] for a, b in token_ends(new)]
            changes[column] = tokens if isinstance(view[column], list) else text
        record = _update_record(
            self.records[at], {key: encode_cell(cell, self.cells[at][key]) for key, cell in changes.items()}
        )
        return {k: cell for k, cell in record.items() if k not in exports.HASHES} if type(record) is dict else record


def _flatten(record: Any) -> Row:
    """Return a record's fields, with those of Label Studio's `data` among them."""
    if isinstance(record, list):
        return {"text": record[0]} | record[1]
    inner = record.get("data")
    return {key: cell for key, cell in record.items() if key != "data"} | inner if isinstance(inner, dict) else record


def _update_record(record: Any, changes: Row) -> Any:
    """Return a record with some of its flat fields changed."""
    if isinstance(record, list):
        return [changes.get("text", record[0]), record[1] | {k: cell for k, cell in changes.items() if k != "text"}]
    inner = record["data"] if isinstance(record.get("data"), dict) else {}
    nested = {key: cell for key, cell in changes.items() if key in inner}
    outer = {key: cell for key, cell in changes.items() if key not in inner}
    return record | outer | ({"data": inner | nested} if nested else {})


def _label(cell: Any) -> str:
    """Return a cell's label as a string. Several labels are sorted and joined by " + "."""
    if isinstance(cell, dict):  # spaCy's cats, or an intent as Rasa parses it
        scored = [name for name, score in cell.items() if isinstance(score, int | float) and score >= 0.5]
        cell = cell["name"] if isinstance(cell.get("name"), str) else scored
    return " + ".join(sorted({*map(as_text, cell)})) if isinstance(cell, list) else as_text(cell).strip()

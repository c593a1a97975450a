"""Read and update records whose annotations, if they have any, are offsets into the text or quotes from it."""

from collections.abc import Collection, Sequence
from copy import deepcopy

from lightning_upsa.augment.examples import Example
from lightning_upsa.augment.formats.offsets import find_places, has_token_objects, move_spans, read_raw_spans, read_span
from lightning_upsa.augment.formats.quotes import find_quotes, move_quotes
from lightning_upsa.augment.formats.units import find_units, length
from lightning_upsa.storage.tables.columns import Row


class Spanned:
    """The annotations of records that have a column of text, and perhaps spans."""

    def __init__(
        self, views: Sequence[Row], texts: Sequence[str], text: str, unit: str | None, others: Collection[str]
    ):
        """`text` is the column of the `texts`, and `others` are the columns that have no known meaning."""
        self.views, self.texts, self.text = views, texts, text
        self.places = [find_places(view) for view in views]
        self.claims = [list(read_raw_spans(view, self.places[at], at, texts[at])) for at, view in enumerate(views)]
        self.units = [unit] if unit else find_units([claim for own in self.claims for claim in own])
        self.unknown = ["tokens"] if any(map(has_token_objects, views)) else []  # they are made anew
        self.quotes = find_quotes(views, texts, self.places, [one for one in others if one not in self.unknown])
        self.counts = any(self.claims)

    def read(self, at: int, label: str) -> Example:
        """Return a record's example."""
        pairs = zip(self.places[at], self.claims[at], strict=True)
        spans = [read_span(self.views[at], place, claim, self.units[0]) for place, claim in pairs]
        return Example(self.texts[at], label, (*spans, *(span for _, span in self.quotes[at])))

    def fits(self, example: Example) -> bool:
        """Return whether an example's offsets are the same in each unit that the file may count in."""
        before = example.text[: max((span.stop for span in example.spans), default=0)]
        return not self.counts or len({length(before, unit) for unit in self.units}) == 1

    def changes(self, at: int, old: Example, new: Example) -> Row:
        """Return the cells in which a new row differs from its original."""
        view = {key: deepcopy(cell) if isinstance(cell, list | dict) else cell for key, cell in self.views[at].items()}
        move_spans(view, self.places[at], old, new, self.units[0])
        move_quotes(view, self.quotes[at], old, new)
        was = self.views[at]
        changed = {key: cell for key, cell in view.items() if cell is not was[key] and cell != was[key]}
        return changed | {self.text: new.text}

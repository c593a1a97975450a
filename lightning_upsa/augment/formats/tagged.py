"""Read and update records whose annotations are a tag for each token."""

import logging
from collections.abc import Collection, Sequence

from lightning_upsa.augment.examples import Example, Malformed
from lightning_upsa.augment.formats.cells import items
from lightning_upsa.augment.formats.columns import class_name
from lightning_upsa.augment.formats.offsets import find_places
from lightning_upsa.augment.formats.tags import find_scheme
from lightning_upsa.storage.tables.columns import Row

log = logging.getLogger(__name__)


class Tagged:
    """The annotations of records that have a column of tokens and a column of tags."""

    def __init__(self, views: Sequence[Row], tokens: str, tags: str, names: Sequence[str], others: Collection[str]):
        """`names` are what the tags' numbers stand for, and `others` the columns that have no known meaning."""
        self.views, self.tokens, self.tags = views, tokens, tags
        self.rows = [class_name(items(view.get(tags)), names) for view in views]
        numbered = any(row != items(view.get(tags)) for row, view in zip(self.rows, views, strict=True))
        self.numbers = {name: at for at, name in enumerate(names)} if numbered else {}
        self.scheme = find_scheme(self.rows)
        if mixed := [
            at for at, view in enumerate(views) if find_places({k: v for k, v in view.items() if k != tokens})
        ]:
            raise Malformed("has both tags and spans with offsets: remove one of the two columns", mixed[0])
        for at, row in enumerate(self.rows):
            if unnamed := [tag for tag in row if self.numbers and tag not in self.numbers]:
                raise Malformed(f"has the tag {unnamed[0] or -1}, which has no name: give all with --tag-names", at)
        # Another value for each token, such as its part of speech, is not known for new words.
        self.unknown = [column for column in others if self._is_parallel(column)]
        if self.unknown:
            log.warning("New rows leave %s empty, since new words have no such values.", ", ".join(self.unknown))

    def read(self, at: int, label: str) -> Example:
        """Return a record's example."""
        return self.scheme.read(items(self.views[at].get(self.tokens)), self.rows[at], label)

    def fits(self, example: Example) -> bool:
        """Return whether the file's tags can express an example's spans."""
        named = not self.numbers or {*self.scheme.write(example)[1]} <= self.numbers.keys()
        return named and self.scheme.fits(example)

    def changes(self, at: int, old: Example, new: Example) -> Row:
        """Return the cells in which a new row differs from its original."""
        (tokens, tags), view = self.scheme.write(new), self.views[at]
        numbers = [self.numbers.get(tag, tag) for tag in tags]
        kind = int if isinstance(view[self.tags], list) and isinstance(view[self.tags][0], int) else str
        empty = {column: None for column in self.unknown if column in view}
        return empty | {self.tokens: tokens, self.tags: [*map(kind, numbers)]}

    def _is_parallel(self, column: str) -> bool:
        """Return whether a column has an item for each token."""
        pairs = [
            (len(items(view[column])), len(items(view.get(self.tokens)))) for view in self.views if view.get(column)
        ]
        return any(count > 1 for count, _ in pairs) and all(count == wanted for count, wanted in pairs)

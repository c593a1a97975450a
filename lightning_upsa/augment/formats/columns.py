"""Find the columns that hold the text, the label and the tags. In doubt, an error names the flag that settles it."""

import logging
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lightning_upsa.augment.formats.cells import items, words_of
from lightning_upsa.augment.formats.exports import ANSWERS
from lightning_upsa.augment.formats.tags import TAG
from lightning_upsa.augment.formats.units import UNITS
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.tables.columns import (
    CONVENTIONAL,
    Row,
    as_text,
    choose_column,
    count_words,
    is_prose,
    same_name,
)

log = logging.getLogger(__name__)

LABELS = (
    "intent",
    "label",
    "category",
    "class",
    "labels",
    "cats",
    "accept",
    "sentiment",
    "topic",
    "target",
    "tag",
    "y",
)
TOKENS, TAGS = ("tokens", "words"), ("ner_tags", "tags", "slots", "slot_tags", "bio", "ner", "labels")
NO_LABEL = "none"
_ASIDES = re.compile(r"(note|comment|remark|description|response|reply|url|link)s?", re.IGNORECASE)
_BOOKKEEPING = {"id", "uuid", "idx", "index", "unnamed", "date", "time", "timestamp", "created", "updated", "hash"}
_BOOKKEEPING |= {"row", "confidence", "split", "meta", "metadata"}
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"\d{{1,4}}[-/.]\d\d?[-/.]\d|\d{{4}}-\d\d$|\d\d?:\d\d|\d\d?[ -]{_MONTH}\b|{_MONTH}[ -]\d", re.IGNORECASE
)


@dataclass(frozen=True)
class Columns:
    """The user's options about the columns. None means that one is detected."""

    text: str | None = None
    label: str | None = None
    keep: str | None = None
    labelled: bool = True  # if not, only the texts are read
    copied: Sequence[str] = ()  # those that hold for any wording, whatever they look like
    tag_names: Sequence[str] = ()
    offsets: str | None = None

    def __post_init__(self) -> None:
        if self.offsets not in (None, *UNITS):
            raise UpsaError(f"--offsets cannot be {self.offsets!r}: give one of {', '.join(UNITS)}")


class ColumnFinder:
    """Finds what each column holds, from its name and its values."""

    def __init__(self, views: Sequence[Row], name: str) -> None:
        self.views, self.name = views, name
        self.columns = list(dict.fromkeys(key for view in views for key in view))
        self.headed = not all(re.fullmatch(r"(column_)?\d+", column) for column in self.columns)

    def named(self, names: Sequence[str]) -> list[str]:
        """Return the columns that have one of these names, in the names' order."""
        return [column for name in names for column in self.columns if same_name(column, name)]

    def resolve_column(self, name: str, flag: str) -> str:
        """Return the column that a flag names."""
        if not (found := [name] if name in self.columns else self.named([name])):
            raise UpsaError(f"{self.name} has no column {name!r}: pass {flag} with one of {self.columns}")
        return found[0]

    def tags(self, classes: Mapping[str, Sequence[str]]) -> str | None:
        """Return the column with a tag for each token. Numbers need a telling name, or tokens beside them."""
        tokens, found = self.named(TOKENS), []
        for column in self.columns:
            cells = [view[column] for view in self.views[:200] if view.get(column) not in (None, "", [])]
            rows = [[as_text(one) for one in class_name(items(cell), classes.get(column))] for cell in cells]
            marks = [[bool(TAG.fullmatch(tag)) for tag in row] for row in rows if row]
            if any(len(row) > 1 and all(row) for row in marks) and all(row[0] for row in marks):
                found.append(column)
        for column in self.named(TAGS):
            if column in found or (not found and self._is_parallel(column, tokens, column in self.named(TAGS[:1]))):
                return column
        if not found and tokens:
            found = [c for c in self.columns if c not in tokens and {*words_of(c)} & {"tags", "labels"}]
            found = [column for column in found if self._is_parallel(column, tokens, False)]
        return found[-1] if found else None

    def text(self, wanted: str | None, taken: Collection[str | None]) -> str:
        """Return the column of the texts, which is none of `taken`."""
        rows = [dict.fromkeys(self.columns) | view for view in self.views]
        if wanted is not None:
            return choose_column(self.columns, rows, wanted, self.name)
        others = [column for column in self.columns if column not in taken] or self.columns
        worded = [c for c in others if any(isinstance(v := row[c], str) and count_words(v) for row in rows)]
        worded = [column for column in others if column in (*worded, *self.named(["text"]))] or others
        unlabelled = [column for column in worded if column not in self.named(LABELS)]  # a label may be the wordier
        text = choose_column(unlabelled or worded, rows, None, self.name)
        named = CONVENTIONAL.fullmatch(text.strip())
        if not (named or is_prose(row[text] for row in rows)) and (self._distinct_share(text) <= 0.5 or not unlabelled):
            raise UpsaError(f"{self.name} seems to have labels but no texts: pass --column with one of {self.columns}")
        for other in (column for column in worded if column != text and not self._is_bookkeeping(column)):
            sentences = (
                is_prose((row[other] for row in rows), 3) and self._distinct_share(other) > 0.5 and len(rows) > 1
            )
            aside = _ASIDES.fullmatch(other) or other in self.named(LABELS[:4])
            if (sentences and not aside) or (
                not named and self._distinct_share(text) <= 0.5 < self._distinct_share(other)
            ):
                raise UpsaError(
                    f"{self.name} may have its texts in {text!r}, in {other!r} or in both: "
                    "pass --column with the one to reword, and the other is copied"
                )
        return text

    def label(self, texts: Sequence[str], taken: Collection[str | None], needed: bool) -> str | None:
        """Return the label column, which is none of `taken`. Unless one is `needed`, only a usual name counts."""
        others = [column for column in self.columns if column not in taken and self._values(column)]
        if named := [column for column in self.named(LABELS) if column in others]:
            rows = {tuple(as_text(view.get(column)).strip() for column in named) for view in self.views}
            rows = {row for row in rows if all(row)}
            counts = {column: len({row[at] for row in rows}) for at, column in enumerate(named)}
            if not rows or any(1 < count != len(rows) for count in counts.values()):  # they group the rows differently
                raise self._ambiguous_label_error(named)
            return max(named, key=counts.__getitem__)
        if not needed:
            return None
        found = [column for column in others if not (self._is_bookkeeping(column) or self._is_detail(column, texts))]
        found = [column for column in found if len({*self._values(column)}) > 1] or found
        if not found:
            if others:
                log.warning("%s: took no column for a label. If one is, pass --label-column.", self.name)
            return None
        numeric = self.headed and not any(map(count_words, self._values(found[0])))
        if len(found) > 1 or numeric or (self._distinct_share(found[0]) == 1 and len(self.views) > 2):
            raise self._ambiguous_label_error(found)
        log.warning("%s: took %r as the label. If it is not, pass --label-column.", self.name, found[0])
        return found[0]

    def _ambiguous_label_error(self, columns: list[str]) -> UpsaError:
        """Return the error that asks the user to choose the label column."""
        choices = ", ".join(map(repr, columns))
        return UpsaError(f"{self.name} has no obvious label column: pass --label-column with {choices} or {NO_LABEL}")

    def _values(self, column: str) -> list[str]:
        """Return a column's filled cells as text."""
        return [text for view in self.views if (text := as_text(view.get(column)).strip())]

    def _distinct_share(self, column: str) -> float:
        """Return the share of a column's values that are distinct."""
        return len({*(values := self._values(column))}) / max(len(values), 1)

    def _is_bookkeeping(self, column: str) -> bool:
        """Return whether it holds an index, an id, a date or an annotator's verdict."""
        values = self._values(column)
        if all(map(_DATE.match, values)) or {*values} <= {*ANSWERS}:
            return True
        words = {*words_of(column)}
        unnamed = self.headed and bool(re.fullmatch(r"column_\d+", column))  # as pandas writes its index
        counted = all(map(str.isdecimal, values)) and (unnamed or len({*values}) == len(values) > 2)
        return not words & {*LABELS} and (counted or bool(words & _BOOKKEEPING))

    def _is_detail(self, column: str, texts: Sequence[str]) -> bool:
        """Return whether it holds objects, or has a name and holds words that each text has."""
        pairs = [(view[column], text) for view, text in zip(self.views, texts, strict=True) if view.get(column)]
        quoted = (re.search(rf"(?i)(?<!\w){re.escape(as_text(cell))}(?!\w)", text) for cell, text in pairs)
        return any(isinstance(cell, dict) for cell, _ in pairs) or (self.headed and len(pairs) > 1 and all(quoted))

    def _is_parallel(self, column: str, tokens: list[str], promised: bool) -> bool:
        """Return whether a column has an item for each token of most rows."""
        if not tokens or any(isinstance(view.get(column), dict) for view in self.views):
            return promised
        pairs = [(items(view.get(column)), items(view.get(tokens[0]))) for view in self.views]
        return promised or 2 * sum(len(tags) == len(words) for tags, words in pairs) > len(pairs)


def class_name(cell: Any, names: Sequence[str] | None) -> Any:
    """Return the name of a class number, or the names of a list of them. Hugging Face gives -1 to no class."""
    if isinstance(cell, list):
        return [class_name(one, names) for one in cell]
    if not names or not (number := as_text(cell)).removeprefix("-").isdecimal() or int(number) >= len(names):
        return cell
    return names[int(number)] if int(number) >= 0 else ""

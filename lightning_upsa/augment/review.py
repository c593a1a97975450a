"""Build a page on which to accept, reject or edit the new rows, and apply the decisions that it saves.

The saved file holds the rows themselves, so that applying it needs no model and cannot give other rows.
"""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import BaseModel, NonNegativeInt, ValidationError

from lightning_upsa.augment.examples import Added, Example, is_new_formula, locate_spans, mention_edges
from lightning_upsa.augment.formats import Labelled
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.runs.lessons import ACCEPTED, Lesson
from lightning_upsa.storage.runs.run import fingerprint
from lightning_upsa.storage.tables import read_lines
from lightning_upsa.text.diff import diff

log = logging.getLogger(__name__)


class Decision(BaseModel):
    """One new row, and what the reviewer did with it."""

    source: NonNegativeInt
    text: str
    spans: list[tuple[int, int, str, str | None]]
    confidence: float
    decision: Literal["open", "accept", "reject"] = "open"
    edited: str | None = None
    original: str | None = None  # the text of its source
    draft: str | None = None  # an edit that cannot be used as it is
    time: float = 0  # of its last change, by which the page tells whether the browser has a later one


class Decisions(BaseModel):
    """The file that the review page saves. `originals` is the fingerprint of the examples that it is for."""

    format: Literal[1] = 1
    originals: str
    rows: list[Decision]


def _spans(example: Example) -> list[tuple[int, int, str, str | None]]:
    return [(span.start, span.stop, span.kind, span.value) for span in example.spans]


def _identity(examples: Sequence[Example]) -> str:
    """Return the fingerprint of the examples' texts, labels and spans."""
    return fingerprint([(example.text, example.label, _spans(example)) for example in examples])


def initial_decisions(examples: Sequence[Example], added: Sequence[Added]) -> Decisions:
    """Return the new rows, with nothing decided yet."""
    rows = [
        Decision(
            source=new.source,
            text=new.example.text,
            spans=_spans(new.example),
            confidence=new.confidence,
            original=examples[new.source].text,
        )
        for new in sorted(added, key=lambda one: one.confidence)
    ]
    return Decisions(originals=_identity(examples), rows=rows)


def _draft_example(row: Decision, source: Example) -> Example:
    """Return a row's example, before any edit."""
    pairs = zip(source.spans, row.spans, strict=True)
    spans = tuple(replace(span, start=a, stop=b, kind=kind, value=value) for span, (a, b, kind, value) in pairs)
    return replace(source, text=row.text, spans=spans)


def render_page(name: str, examples: Sequence[Example], saved: Decisions) -> str:
    """Return the HTML of a page that shows every row, with what has been decided of it."""
    groups, checks = defaultdict(list), []
    for at, row in enumerate(saved.rows):
        new = _draft_example(row, old := examples[row.source])
        groups[old.label].append((at, row.confidence, new, old.text, diff(old.text, new.text)))
        spans = [(new.of(span), *mention_edges(new, span)) for span in new.spans]
        checks.append({"id": fingerprint([saved.originals, row.source, row.text]), "spans": spans})
    rows = [row.model_copy(update={"original": examples[row.source].text}) for row in saved.rows]
    whole = saved.model_copy(update={"rows": rows}).model_dump(mode="json")
    templates = Environment(loader=PackageLoader("lightning_upsa.augment"), autoescape=True, undefined=StrictUndefined)
    return templates.get_template("review.html").render(name=name, groups=groups, saved=whole, checks=checks)


def _load_decisions(path: Path) -> Decisions:
    """Return the decisions in a file, without checking which examples they are for."""
    try:
        return Decisions.model_validate_json("\n".join(read_lines(path)))
    except ValidationError:
        raise UpsaError(f"{path} holds no decisions: give the file that the review page saves") from None


def read_decisions(path: Path, examples: Sequence[Example]) -> Decisions:
    """Return what a review page of these examples saved."""
    saved = _load_decisions(path)
    if saved.originals != _identity(examples):
        raise UpsaError(f"{path} was saved for other examples: give the input of its review page, unchanged")
    for row in saved.rows:
        fits = row.source < len(examples) and len(row.spans) == len(examples[row.source].spans)
        if not (fits and all(0 <= start < stop <= len(row.text) for start, stop, *_ in row.spans)):
            raise UpsaError(f"{path} has a damaged row, {row.text!r}: save it again from the review page")
    return saved


def apply_decisions(saved: Decisions, data: Labelled, exclude: Sequence[Example]) -> list[Added]:
    """Return the rows that were not rejected, as they were edited."""
    examples, added = data.examples, list[Added]()
    taken, kept = {example.key for example in (*examples, *exclude)}, [r for r in saved.rows if r.decision != "reject"]
    for row in sorted(kept, key=lambda row: (row.source, -row.confidence)):
        if row.draft is not None:
            log.warning("Left out %r, since its edit is unfinished. The page still has it.", row.text)
            continue
        new = _draft_example(row, source := examples[row.source])
        if row.edited is not None:
            if not (row.edited.strip() and (edited := locate_spans(new, row.edited.strip()))):
                raise _unusable_error(row.edited, "is empty, lacks or repeats a span, or adds a bracket")
            new = data.typed(edited)
        if is_new_formula(source, new) or not data.fits(new):
            raise _unusable_error(new.text, "would be a formula, or cannot be written in the file's encoding or format")
        if new.key in taken:
            log.warning("Left out %r, since the set or the excluded file has it already.", new.text)
        else:
            taken.add(new.key)
            added.append(Added(row.source, new, row.confidence if row.edited is None else 1))
    return added


def _unusable_error(text: str, cause: str) -> UpsaError:
    return UpsaError(f"the reviewed row {text!r} {cause}: edit or reject it on the review page, and save again")


def lessons(path: Path) -> list[Lesson]:
    """Return what a reviewer decided, as labelled paraphrases. An edit stands for the row that it replaced."""
    rows = [row for row in _load_decisions(path).rows if row.decision != "open" or row.edited]
    if not rows or not all(row.original for row in rows):
        raise UpsaError(f"{path} has no decided rows with their originals: decide some on a new review page")
    return [
        Lesson(
            "paraphrase",
            "",
            row.original or "",
            row.edited or row.text,
            "wrong" if row.decision == "reject" else ACCEPTED,
        )
        for row in rows
    ]

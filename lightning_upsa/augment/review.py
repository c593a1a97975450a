"""A page on which to accept, reject or edit the new rows, and the decisions that it saves.

The saved file holds the rows themselves, so that applying it needs no model and cannot give other rows.
"""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import Literal

from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import BaseModel, NonNegativeInt, ValidationError

from lightning_upsa.augment.examples import Added, Example, Span, located
from lightning_upsa.augment.formats import Labelled
from lightning_upsa.errors import UpsaError
from lightning_upsa.files import read_lines
from lightning_upsa.runs.lessons import ACCEPTED, Lesson
from lightning_upsa.runs.run import fingerprint
from lightning_upsa.text.diff import diff

log = logging.getLogger(__name__)


class Decision(BaseModel):
    source: NonNegativeInt
    text: str
    spans: list[tuple[int, int, str, str | None]]
    confidence: float
    decision: Literal["open", "accept", "reject"] = "open"
    edited: str | None = None
    original: str | None = None  # the text of its source


class Decisions(BaseModel):
    format: Literal[1] = 1
    originals: str
    rows: list[Decision]


def _identity(examples: Sequence[Example]) -> str:
    return fingerprint([(example.text, example.label, [*map(astuple, example.spans)]) for example in examples])


def page(name: str, examples: Sequence[Example], added: Sequence[Added]) -> str:
    groups, rows = defaultdict(list), []
    for at, new in enumerate(sorted(added, key=lambda one: one.confidence)):
        example, old = new.example, examples[new.source].text
        spans = [(span.start, span.stop, span.kind, span.value) for span in example.spans]
        rows.append(
            Decision(source=new.source, text=example.text, spans=spans, confidence=new.confidence, original=old)
        )
        groups[example.label].append((at, new, old, diff(old, example.text)))
    templates = Environment(loader=PackageLoader("lightning_upsa.augment"), autoescape=True, undefined=StrictUndefined)
    saved = Decisions(originals=_identity(examples), rows=rows).model_dump(mode="json")
    return templates.get_template("review.html").render(name=name, groups=groups, saved=saved)


def _saved(path: Path) -> Decisions:
    try:
        return Decisions.model_validate_json("\n".join(read_lines(path)))
    except ValidationError:
        raise UpsaError(f"{path} holds no decisions: give the file that the review page saves") from None


def decided(path: Path, data: Labelled, exclude: Sequence[Example]) -> list[Added]:
    """The rows that were not rejected, as they were edited."""
    saved = _saved(path)
    examples, added = data.examples, list[Added]()
    if saved.originals != _identity(examples):
        raise UpsaError(f"{path} was saved for other examples: give the input of its review page, unchanged")
    taken, kept = {example.key for example in (*examples, *exclude)}, [r for r in saved.rows if r.decision != "reject"]
    for row in sorted(kept, key=lambda row: (row.source, -row.confidence)):
        spans = tuple(Span(*span) for span in row.spans)
        fits = row.source < len(examples) and len(spans) == len(examples[row.source].spans)
        if not (fits and all(0 <= span.start < span.stop <= len(row.text) for span in spans)):
            raise UpsaError(f"{path} has a damaged row, {row.text!r}: save it again from the review page")
        new = replace(examples[row.source], text=row.text, spans=spans)
        if row.edited is not None:
            if not (row.edited.strip() and (edited := located(new, row.edited.strip()))):
                log.warning("Left out the edit %r: it must hold each span once, and add no brackets.", row.edited)
                continue
            new = data.typed(edited)
        if new.key in taken:
            log.warning("Left out %r, since the set or the excluded file has it already.", new.text)
        else:
            taken.add(new.key)
            added.append(Added(row.source, new, row.confidence if row.edited is None else 1))
    return added


def lessons(path: Path) -> list[Lesson]:
    """Return what a reviewer decided, as labelled paraphrases. An edit stands for the row that it replaced."""
    rows = [row for row in _saved(path).rows if row.decision != "open" or row.edited]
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

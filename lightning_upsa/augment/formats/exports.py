"""Read the verdicts in Prodigy's and Label Studio's exports, and drop the fields that do not hold for a rewrite."""

from collections.abc import Iterator
from typing import Any

from lightning_upsa.augment.formats.cells import walk
from lightning_upsa.storage.tables.columns import Row

ANSWERS = ("accept", "reject", "ignore")  # Prodigy's
# Prodigy would take a row with its original's hashes for a duplicate.
HASHES = ("_input_hash", "_task_hash")
ANNOTATION_KEYS = ("annotations", "completions")
_PREDICTIONS = ("predictions", "drafts", "sents")  # the last is spaCy's
_COUNTS = ("total_predictions", "cancelled_annotations")


def is_task(view: Row) -> bool:
    """Return whether this is a task of Label Studio's."""
    return any(
        isinstance(one, dict) and "result" in one
        for key in (*ANNOTATION_KEYS, *_PREDICTIONS)
        for one in _listed(view, key)
    )


def is_rejected(view: Row) -> bool:
    """Return whether a person turned the row down, skipped it, or has not seen what a model made of it."""
    refused = view.get("answer") in ANSWERS[1:] or _is_cancelled(view)
    return refused or (is_task(view) and not any(_active_annotations(view, key) for key in ANNOTATION_KEYS))


def drop_stale_fields(view: Row) -> Row:
    """Return the row without cancelled annotations, and without what a model said of its text."""
    own = {key: _active_annotations(view, key) for key in ANNOTATION_KEYS if is_task(view) and _listed(view, key)}
    own |= {key: [] for key in _PREDICTIONS if _listed(view, key)}
    return view | own | {key: 0 for key in _COUNTS if view.get(key)}


def choices(view: Row) -> Iterator[Any]:
    """Yield Label Studio's labels for the whole text."""
    for keys, value in walk([view.get(key) for key in ANNOTATION_KEYS]):
        if keys[-1:] in (("choices",), ("taxonomy",)) and isinstance(value, list):
            yield from value


def _listed(view: Row, key: str) -> list[Any]:
    """Return the list under a key, or an empty one if the value is no list."""
    return view[key] if isinstance(view.get(key), list) else []


def _is_cancelled(work: Row) -> bool:
    return any(str(work.get(key)).lower() == "true" for key in ("was_cancelled", "skipped"))


def _active_annotations(view: Row, key: str) -> list[Any]:
    """Return the annotations under a key that were not cancelled, without the predictions inside them."""
    kept = (one for one in _listed(view, key) if isinstance(one, dict) and not _is_cancelled(one))
    return [one | {"prediction": {}} if one.get("prediction") else one for one in kept]

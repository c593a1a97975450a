"""Read lessons, which are the training examples of the writer and the critic."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, get_args

from lightning_upsa.config.tasks import TaughtTask
from lightning_upsa.errors import UpsaError
from lightning_upsa.text.prompts import STYLES

ACCEPTED = "good"
LABELS = (ACCEPTED, "weak", "awkward", "wrong")


class Lesson(NamedTuple):
    """A training example: for the critic if it has a `label`, and otherwise an output for the writer to learn."""

    task: TaughtTask
    style: str
    source: str
    output: str
    label: str = ""
    topic: str = ""  # words for the output to use, where they fit
    mended: str = ""  # a faulty output with the least change that makes it right


def read_lessons(paths: Iterable[Path]) -> list[Lesson]:
    """Return the rows of some TSV files, which have a header and no quoting."""
    lessons = []
    for path in paths:
        header, *rows = (line.split("\t") for line in path.read_text("utf-8").splitlines() or [""])
        for number, row in enumerate(rows, start=2):
            cells = dict(zip(header, row, strict=False))
            one = Lesson._make(cells.get(name, "") for name in Lesson._fields)
            known = one.task in get_args(TaughtTask) and one.style in ("", *STYLES) and one.label in ("", *LABELS)
            if len(row) != len(header) or not (known and one.source and one.output):
                raise UpsaError(
                    f"{path}, line {number} is no lesson: give a known task, style and label, and two texts"
                )
            lessons.append(one)
    return lessons

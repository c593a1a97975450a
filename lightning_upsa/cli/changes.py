"""Format a result's edits for `--diff` and `--check`."""

from collections.abc import Iterator
from typing import Any

import typer

from lightning_upsa.storage.tables import one_line


def diff_lines(text: str, result: Any) -> Iterator[str]:
    """Yield the changed lines as `git diff --word-diff` shows them. `typer.echo` drops the colours for a pipe."""
    line, changed, done = "", False, 0
    for edit in (*result.edits, None):
        first, *others = text[done : edit and edit.start].split("\n")
        line += first
        if others or not edit:
            yield from [line.rstrip("\r")] * changed
            line, changed = ["", *others][-1], False
        if edit:
            line += _mark("[-", edit.old, "-]", "red") + _mark("{+", edit.new, "+}", "green")
            changed, done = True, edit.stop


def _mark(opening: str, text: str, closing: str, colour: str) -> str:
    return text and typer.style(opening + one_line(text) + closing, colour)


def findings(name: str, row: int, text: str, result: Any, lines: bool) -> Iterator[str]:
    """Yield a `name:row:column: ...` line for each edit.

    With `lines`, each line break in the text advances the row. A table's cell keeps its row, however many lines it has.
    """
    done, text = 0, text.replace("\r\n", " \n").replace("\r", "\n")
    for edit in result.edits:
        row, done = row + lines * text.count("\n", done, edit.start), edit.start
        column = edit.start - (text.rfind("\n", 0, edit.start) if lines else -1)
        sure = "" if edit.confidence is None else f" ({edit.confidence:.2f})"
        yield f"{name}:{row}:{column}: {edit.type or 'change'}: {edit.old.strip()!r} -> {edit.new.strip()!r}{sure}"

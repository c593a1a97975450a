"""Write results for the user: as lines on standard output, or as records in a file."""

import logging
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import typer

from lightning_upsa.cli.changes import diff_lines
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.documents.files import Document
from lightning_upsa.storage.tables import Table, one_line, write_records

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Printing:
    """The options that say how results are written."""

    name: str  # of the results' column
    blocks: bool  # whether an input may have several results
    breaks: bool  # whether a printed result keeps its line breaks
    has_confidence: bool  # whether a critic scored the results
    explain: bool
    diff: bool = False
    strict: bool = False  # whether a text that comes back as it was would pass for a result, as for a summary

    def write(
        self, table: Table, results: Iterable[list[Any]], output: Path | None, document: Document | None = None
    ) -> None:
        """Write each row's results to `output`, or to standard output if it is None."""
        key, counts = _unused_name(self.name, table.columns), Counter[str]()
        plain = bool(document) or output is None or output.suffix.lower() == ".txt"

        def records() -> Iterator[dict[str, Any]]:
            for row, found in zip(table.rows, results, strict=True):
                if plain and self.strict and found[0].skipped:
                    raise UpsaError(
                        f"{table.text(row)[:40]!r} has no summary, since {found[0].skipped}: raise --words, split the "
                        "text, or write to a .csv or .jsonl file, which marks such rows"
                    )
                counts["changed" if found[0].changed else "stayed"] += found[0].score is not None
                for rank, result in enumerate(found, start=1):
                    yield row | {
                        _unused_name(name, table.columns): value for name, value in self._cells(result, rank).items()
                    }
                self.show(table.text(row), found, plain)
                if plain and self.blocks:
                    yield {key: ""}  # a blank line closes each block, since a block may be short

        if output and document:
            document.write(output, "".join(record[key] for record in records()))
            log.info("Wrote %s%s.", output, "" if counts["changed"] else ", unchanged")
        elif output:
            write_records(output, records(), key)
            log.info("Wrote %s: %d of %d inputs changed.", output, counts["changed"], len(table.rows))
        else:
            for record in records():
                if not self.diff:
                    text = record[key] if self.breaks or document else one_line(record[key])
                    print(text, end="" if document and text.endswith("\n") else "\n", flush=True)
            if counts["stayed"]:
                log.info("%d of %d inputs came back unchanged.", counts["stayed"], len(table.rows))

    def show(self, text: str, found: list[Any], plain: bool) -> None:
        """Print a text's diff and its explanation, if they were asked for."""
        for line in (line for result in found if self.diff for line in diff_lines(text, result)):
            typer.echo(line)
        if plain and self.explain:
            sys.stderr.writelines(f"{one_line(line)}\n" for line in _explanation(found))

    def _cells(self, result: Any, rank: int) -> dict[str, Any]:
        """Return the columns that a result adds to its input's row."""
        cells = {self.name: str(result), "rank": rank, "score": result.score, "changed": result.changed}
        if self.has_confidence:
            cells["confidence"] = result.confidence
        cells |= {"skipped": result.skipped, "method": result.method}
        if self.explain:
            cells |= {name: [part._asdict() for part in getattr(result, name)] for name in ("edits", "rivals")}
        return cells


def _explanation(found: list[Any]) -> Iterator[str]:
    """Yield the lines of `--explain`: each result's edits, and then why each rival lost."""
    for rank, result in enumerate(found, start=1):
        if result.edits:
            yield f"  result {rank}" + ("" if result.confidence is None else f", confidence {result.confidence:.2f}")
        for edit in result.edits:
            before, after = f"{edit.start}:{edit.stop} {edit.old!r}", f"{edit.new_start}:{edit.new_stop} {edit.new!r}"
            sure = None if edit.confidence is None else f"{edit.confidence:.2f}"
            yield f"    {before} -> {after} ({', '.join(filter(None, (edit.proposer, edit.type, sure)))})"
    for rival in found[0].rivals:
        yield f"  {rival.text!r} ({rival.proposer}) {rival.reason}"


def _unused_name(name: str, taken: list[str]) -> str:
    """Return the name, with `upsa_` in front if one of the user's columns has it already."""
    return _unused_name(f"upsa_{name}", taken) if name in taken else name

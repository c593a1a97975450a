"""What a verb is given to rewrite: texts, a table, or a document."""

import logging
import sys
from itertools import islice, pairwise
from pathlib import Path

from lightning_upsa.config.search import LONGEST_TEXT
from lightning_upsa.config.tasks import Task
from lightning_upsa.errors import UpsaError
from lightning_upsa.files import Reading, Spool, Table, read_table
from lightning_upsa.files.documents import Document, markup_of, read_document
from lightning_upsa.text.markup import bare, prose

log = logging.getLogger(__name__)


def is_document(input: Path | None, output: Path | None, reading: Reading) -> bool:
    """Whether Markdown or HTML comes back whole. To fill a table, it is read as lines."""
    kind, tabular = markup_of(input), reading.delimiter is not None or reading.header
    return bool(kind) and not tabular and (not output or markup_of(output) == kind or output.suffix.lower() == ".txt")


def read_inputs(
    path: Path | None, texts: list[str] | None, reading: Reading, task: Task, in_place: bool, whole: bool
) -> tuple[Table, Document | None]:
    """A document that is rewritten `in_place` is the one row of its table."""
    if texts is not None and path:
        raise UpsaError("both a file and --text were given: keep one")
    if texts is None and path is None and sys.stdin.isatty():
        raise UpsaError('there is nothing to rewrite: give a file, --text "..." or standard input')
    if path and (markup := markup_of(path)) and (in_place or whole):
        document = read_document(path, markup, reading)
        if in_place:
            return _table([document.text], plain=True), document
        blocks = (document.text[start:stop] for start, stop, heading in prose(document.text, markup) if not heading)
        if not (texts := [bare(block, markup) for block in blocks]):
            raise UpsaError(f"{path} has only headings, code or markup: give a file with at least one paragraph")
    table = _table(texts) if texts is not None else read_table(None if path == Path("-") else path, reading)
    if whole:
        return _table([("\n" if table.plain else "\n\n").join(table.texts)]), None
    lines = map(table.text, islice(table.rows, 1000))
    if task == "summarize" and table.plain and any(not a and b for a, b in pairwise(lines)):
        log.warning("Each line gets a summary of its own. For one of the whole file, add --whole.")
    return table, None


def _table(texts: list[str], plain: bool = False) -> Table:
    if not plain and any(len(text) > LONGEST_TEXT for text in texts):
        raise UpsaError(f"the text has over {LONGEST_TEXT:,} characters: split it")
    return Table(["text"], Spool({"text": text} for text in texts), "text", plain)

"""Read what a verb is to rewrite: texts, a table, or a document."""

import logging
import sys
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from pathlib import Path

from lightning_upsa.config import Config
from lightning_upsa.config.search import LONGEST_TEXT
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.documents.files import Document, format_of, read_document
from lightning_upsa.storage.tables import Reading, Spool, Table, read_lines, read_table
from lightning_upsa.tasks.pipeline.documents import Prose, plain_words
from lightning_upsa.tasks.pipeline.results import Result, by_line
from lightning_upsa.text.layout import passages

log = logging.getLogger(__name__)


class Source:
    """One input as a table, with the `texts` that the pipeline gets for it. A document is a table of one row."""

    def __init__(self, name: str, content: Table | Document, config: Config) -> None:
        self.name, self.prose, self.joined = name, None, False
        if isinstance(content, Document):
            self.table, self.prose = _table([content.text], plain=True), Prose(content, config.task_class)
            self.texts = Spool(self.prose.texts)
            return
        # The lines of a text file are rewritten together where they make one paragraph.
        self.table, self.joined = content, content.plain and config.search.by_sentence
        lines = (row[content.column] for row in content.rows)
        self.texts = Spool(map("\n".join, passages(lines)) if self.joined else map(content.text, content.rows))

    def rows(self, results: Iterable[list[Result]]) -> Iterator[list[Result]]:
        """Yield each row's results, given those of the `texts`."""
        if self.prose:
            yield [self.prose.splice([found[0] for found in results])]
        elif self.joined:
            yield from (line for text, found in zip(self.texts, results, strict=True) for line in by_line(text, found))
        else:
            yield from results


def is_document(input: Path | None, output: Path | None, reading: Reading) -> bool:
    """Return whether a document comes back whole. To fill a table, it is read as lines."""
    kind, tabular = format_of(input), reading.delimiter is not None or reading.header
    return bool(kind) and not tabular and (not output or format_of(output) == kind or output.suffix.lower() == ".txt")


def read_source(
    path: Path | None, texts: list[str] | None, reading: Reading, config: Config, document: bool, whole: bool = False
) -> Source:
    """Return a file, the `texts` or standard input: as a `document`, as one `whole` text, or else as a table."""
    name = str(path or "-")
    if texts is None and path is None and sys.stdin.isatty():
        raise UpsaError('there is nothing to rewrite: give a file, --text "..." or standard input')
    if path and (format := format_of(path)) and (document or whole):
        content = read_document(path, format, reading)
        if document:
            return Source(name, content, config)
        if not (texts := list(plain_words(content))):
            raise UpsaError(f"{path} has only headings, code or markup: give a file with at least one paragraph")
    table = _table(texts) if texts is not None else read_table(None if path == Path("-") else path, reading)
    if whole:
        return Source(name, _table([("\n" if table.plain else "\n\n").join(table.texts)]), config)
    lines = map(table.text, islice(table.rows, 1000))
    if config.task_class.condenses and table.plain and any(not a and b for a, b in pairwise(lines)):
        log.warning("Each line gets a summary of its own. For one of the whole file, add --whole.")
    return Source(name, table, config)


def read_terms(paths: Iterable[Path]) -> list[str]:
    """Return the terms of some files, which have one on each line, and comments after `# `."""
    lines = (line.strip() for path in paths for line in read_lines(path))
    return [line for line in lines if line and line.split()[0] != "#"]


def _table(texts: list[str], plain: bool = False) -> Table:
    if not plain and any(len(text) > LONGEST_TEXT for text in texts):
        raise UpsaError(f"the text has over {LONGEST_TEXT:,} characters: split it")
    return Table(["text"], Spool({"text": text} for text in texts), "text", plain)

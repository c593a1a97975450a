"""Run `--check` and `--in-place` over any number of files and folders."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from lightning_upsa.cli.cache import Cache
from lightning_upsa.cli.changes import findings
from lightning_upsa.cli.inputs import Source, is_document, read_source
from lightning_upsa.cli.printing import Printing
from lightning_upsa.config import Config
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.atomic import write_bytes
from lightning_upsa.storage.documents import FORMATS
from lightning_upsa.storage.documents.files import Document, documents_in, read_document
from lightning_upsa.storage.runs.run import Run
from lightning_upsa.storage.tables import Reading
from lightning_upsa.tasks.pipeline.documents import place
from lightning_upsa.tasks.pipeline.results import Result
from lightning_upsa.tasks.pipeline.shards import shards
from lightning_upsa.training.machine import skip_spacy

if TYPE_CHECKING:
    from lightning_upsa.tasks.pipeline.pipeline import Pipeline

log = logging.getLogger(__name__)


class Repository:
    """Checks or rewrites many files with one pipeline. A bad file stops no other.

    The pipeline is built only when the cache lacks a text.
    """

    def __init__(self, run: Run | None, config: Config, printing: Printing, cached: bool) -> None:
        self.run, self.config, self.printing = run, config, printing
        # A user's own code or checkpoint is never cached, since the key would not show a change in it.
        users_own = config.code or config.guide.checkpoint
        self.cache = Cache(run, config) if cached and config.task_class.corrects and not users_own else None
        self.failures: list[str] = []

    def check(self, paths: Sequence[Path], texts: list[str] | None, reading: Reading) -> int:
        """Print the findings and the places that were skipped, and return how many findings there are."""
        sources = self._sources(paths, reading) if paths else [read_source(None, texts, reading, self.config, False)]
        count = 0
        for source, results in self._results(sources):
            for row, text, result, skipped in _checked_rows(source, results):
                for line in findings(source.name, row, text, result, source.table.plain or self.printing.breaks):
                    print(line, flush=True)
                    count += 1
                self.printing.show(text, [result], plain=True)
                for where, reason in skipped:
                    self.failures.append(
                        f"part of {source.name} was skipped, since {reason}: split that part, or take it out"
                    )
                    if paths:
                        print(f"{source.name}:{where}: not checked: {reason}", flush=True)
        self._raise_failures()
        return count

    def rewrite(self, paths: Sequence[Path], reading: Reading) -> None:
        """Replace each file that has changes."""
        if not paths or Path("-") in paths:
            raise UpsaError("--in-place needs files or folders: name some, or leave it out")
        originals: dict[str, Document] = {}
        sources, count = self._sources(paths, reading, originals), 0
        for source, results in self._results(sources):
            rows, old = list(source.rows(results)), originals[source.name]
            for row, found in zip(source.table.rows, rows, strict=True):
                self.printing.show(source.table.text(row), found, plain=True)
            endings = [*re.findall(r"\r\n?|\n", old.text), ""] if not source.prose else [""]
            if any(found[0].changed for found in rows):
                try:
                    _replace(old, "".join(found[0] + ending for found, ending in zip(rows, endings, strict=False)))
                    count += 1
                except (UpsaError, OSError) as error:
                    self.failures.append(str(error))
                    log.warning("%s", error)
        log.info("Changed %d of %d files.", count, len(sources))
        self._raise_failures()

    def _sources(
        self, paths: Sequence[Path], reading: Reading, originals: dict[str, Document] | None = None
    ) -> list[Source]:
        """Return the files that can be read, and keep the `originals` of those that are to be replaced."""
        files, sources = _files(paths), []
        for path in files:
            try:
                if len(files) > 1 and path.is_file() and not path.stat().st_size:
                    continue
                source = read_source(path, None, reading, self.config, is_document(path, None, reading))
                if originals is not None:
                    originals[source.name] = _original(path, source, reading)
                sources.append(source)
            except UpsaError as error:
                if len(files) == 1:
                    raise
                self.failures.append(str(error))
                if originals is None:
                    print(f"{path}:1:1: not checked: {error}", flush=True)
                else:
                    log.warning("%s", error)
        return sources

    def _results(self, sources: list[Source]) -> Iterator[tuple[Source, Iterable[list[Result]]]]:
        """Yield each source with the results of its texts. A shard may hold those of several small files."""
        texts, total = chain.from_iterable(one.texts for one in sources), sum(len(one.texts) for one in sources)
        results = chain.from_iterable(map(self._rewrite_with_cache, shards(texts, total, self.config)))
        return ((source, islice(results, len(source.texts))) for source in sources)

    def _rewrite_with_cache(self, texts: list[str]) -> list[list[Result]]:
        known = self.cache.get(texts) if self.cache else {}
        if missing := [text for text in dict.fromkeys(texts) if text not in known]:
            known |= (new := dict(zip(missing, self._pipeline.rewrite(missing), strict=True)))
            if self.cache:
                self.cache.put(new)
        return [known[text] for text in texts]

    @cached_property
    def _pipeline(self) -> "Pipeline":
        skip_spacy()
        from lightning_upsa.training.pipelines import build_pipeline

        return build_pipeline(self.run, self.config)

    def _raise_failures(self) -> None:
        if self.failures:
            more = len(self.failures) - 1
            raise UpsaError(self.failures[0] + f" ({more} more are listed above)" * bool(more))


def _files(paths: Sequence[Path]) -> list[Path]:
    """Return the named files and the documents in the named folders, each once."""
    files: dict[Path, Path] = {}
    for path in chain.from_iterable(documents_in(path) if path.is_dir() else [path] for path in paths):
        files.setdefault(Path(os.path.realpath(path)), path)
    if not files:
        raise UpsaError(f"{paths[0]} has no {', '.join(FORMATS)} file that is not ignored: name the files themselves")
    return list(files.values())


def _checked_rows(
    source: Source, results: Iterable[list[Result]]
) -> Iterator[tuple[int, str, Result, list[tuple[str, str]]]]:
    """Yield each row's number, text and corrections, and the places in it that were skipped, with the reasons."""
    if prose := source.prose:
        text, best = prose.document.text, [found[0] for found in results]
        skipped = [("{}:{}".format(*place(text, at)), reason) for at, reason in prose.skipped(best)]
        yield 1, text, Result(text, edits=prose.findings(best), rivals=chain(*(one.rivals for one in best))), skipped
        return
    for number, (row, (result, *_)) in enumerate(zip(source.table.rows, source.rows(results), strict=True), 1):
        yield number, source.table.text(row), result, [(f"{number}:1", result.skipped)] if result.skipped else []


def _original(path: Path, source: Source, reading: Reading) -> Document:
    """Return the document as it is on disk. Refuse a file that cannot be rewritten in place."""
    if not source.table.plain:
        raise UpsaError(f"{path} is a table, whose results go in a column of their own: use --output, not --in-place")
    document = source.prose.document if source.prose else read_document(path, "", reading)
    if not path.is_file() or path.read_bytes() != document.encoded(document.text):
        raise UpsaError(f"{path} is packed or is no plain file: use --output, not --in-place")
    return document


def _replace(old: Document, text: str) -> None:
    """Write the new text over a document's file, unless that is read-only or has changed since it was read."""
    path = Path(old.name)
    if not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise UpsaError(f"{path} is read-only: make it writable, and run the command again")
    if path.read_bytes() != old.encoded(old.text):
        raise UpsaError(f"{path} changed while it was being rewritten, and was left so: run the command again")
    write_bytes(path, old.encoded(text))
    log.info("Wrote %s.", path)

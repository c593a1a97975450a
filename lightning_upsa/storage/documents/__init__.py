"""Find the prose in a document. A format is a module with a function `spans`, and a line in `FORMATS`."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import regex

from lightning_upsa.config.limits import TOO_DEEP
from lightning_upsa.extras import explaining_imports
from lightning_upsa.storage.documents.spans import END, Malformed, Role, Span

FORMATS = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".mdx": "mdx",
    ".html": "html",
    ".htm": "html",
    ".rst": "rst",
    ".tex": "latex",
    ".po": "gettext",
    ".srt": "subrip",
}
_LETTER = regex.compile(r"\p{L}")


class Block(NamedTuple):
    """A paragraph, heading, item or cell. Its spans follow each other without a gap."""

    spans: list[Span]
    heading: bool


def blocks(text: str, format: str) -> list[Block]:
    """Return the blocks that have any prose, in order."""
    # A format sees only line feeds, and its offsets are then moved past the carriage returns.
    returns = [match.start() - count for count, match in enumerate(regex.finditer("\r\n", text))]
    plain = text.replace("\r\n", "\n").replace("\r", "\n")
    with explaining_imports(f"a document in the {format} format"):
        parser = import_module(f"{__name__}.{format}")
    try:
        found = sorted(_group_blocks(plain, parser.spans(plain)), key=lambda b: b.spans[0][0])
    except RecursionError:
        raise Malformed(TOO_DEEP) from None
    for spans, _ in found if returns else ():
        spans[:] = [Span(a + bisect_left(returns, a), b + bisect_left(returns, b), *rest) for a, b, *rest in spans]  # type: ignore[arg-type]
    return found


def _group_blocks(text: str, spans: Iterable[Span]) -> Iterator[Block]:
    """Yield the blocks that END spans separate, if they have prose. A gap within one becomes a silent span."""
    run, heading = list[Span](), False
    for span in chain(spans, [END]):
        if span.role is Role.HEADING:
            heading = True
        elif span.role is Role.END:
            if any(one.role is Role.PROSE and _LETTER.search(text, one.start, one.stop) for one in run):
                yield Block(run, heading)
            run, heading = [], False
        elif span.start < span.stop:
            if run and run[-1].stop < span.start:
                run.append(Span(run[-1].stop, span.start, Role.SILENT))
            run.append(span)


def format_of(path: Path | None) -> str | None:
    """Return the kind of document that a file's extension names, if any."""
    return FORMATS.get(path.suffix.lower()) if path else None

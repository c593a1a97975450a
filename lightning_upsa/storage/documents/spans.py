"""Spans, with which a format marks the prose and the markup of a document. Text in no span is copied."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

import regex

from lightning_upsa.errors import UpsaError

_WRAP = regex.compile(r"(?<![ \t])[ \t]*+\n[ \t\n]*+")


class Malformed(UpsaError):
    """A document cannot be parsed. The message goes on from the file's name."""


class Role(Enum):
    """What a span is to a rewrite: prose that may change, locked markup, or a marker for its block."""

    PROSE = auto()
    SPELLED = auto()  # prose in another spelling, as `&amp;` is
    WRAP = auto()  # a line break and the next line's margin, which stand for a space
    WORD = auto()  # locked, and part of the sentence, as code is
    SILENT = auto()  # locked, and no part of the sentence, as a comment is
    OPEN = auto()  # locked, and the start of an element with prose in it
    CLOSE = auto()
    HEADING = auto()  # marks its block as a heading
    END = auto()  # ends the block


class Span(NamedTuple):
    """A range of a document's characters, and its role."""

    start: int
    stop: int
    role: Role
    reads: str = ""  # what a spelled span stands for


END, HEADING = Span(0, 0, Role.END), Span(0, 0, Role.HEADING)


def with_prose(text: str, locked: Iterable[Span] = (), offset: int = 0) -> Iterator[Span]:
    """Yield the `locked` spans of a text that stands at `offset`, and its prose between them."""
    done = 0
    for span in [*locked, Span(len(text), len(text), Role.SILENT)]:
        for wrap in _WRAP.finditer(gap := text[done : span.start]) if done < span.start else ():
            base = span.start - len(gap)
            yield Span(offset + done, offset + base + wrap.start(), Role.PROSE)
            yield Span(offset + base + wrap.start(), offset + (done := base + wrap.end()), Role.WRAP, " ")
        yield Span(offset + done, offset + span.start, Role.PROSE)
        yield span._replace(start=offset + max(span.start, done), stop=offset + span.stop)
        done = max(done, span.stop)


def match_spans(pattern: regex.Pattern, text: str) -> Iterator[Span]:
    """Yield a span for each match of a pattern whose outer groups are named after roles."""
    return (Span(match.start(), match.end(), role_of(match)) for match in pattern.finditer(text))


def role_of(match: regex.Match) -> Role:
    """Return the role after which the group that matched is named."""
    return next(Role[name] for name, text in match.groupdict().items() if name.isupper() and text is not None)


def line_starts(text: str) -> list[int]:
    """Return where each line starts, and then the text's length."""
    return [0, *(match.end() for match in regex.finditer("\n", text)), len(text)]


def without_margins(text: str, lines: list[tuple[int, int]]) -> str:
    """Return the stretch that some lines cover, with spaces for all that stands between them."""
    parts = [text[slice(*lines[0])]]
    for (_, before), (start, stop) in pairwise(lines):
        parts += [regex.sub(r"[^\n]", " ", text[before:start]), text[start:stop]]
    return "".join(parts)

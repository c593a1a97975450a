"""Find the prose of SubRip subtitles, with pysubs2."""

from collections.abc import Iterator

import regex
from pysubs2 import SSAFile
from pysubs2.time import TIMESTAMP

from lightning_upsa.storage.documents.spans import END, Malformed, Span, match_spans, with_prose

_LOCKED = regex.compile(
    r"""(?x)(?<SILENT>\{[^{}]*+\}) | (?<CLOSE></[^<>]*+>) | (?<OPEN><[a-zA-Z][^<>]*+>)
    | (?<END>\\[Nn] | \n\s*\n | (?<=(?:\A|\n)(?:<[^<>]*>|\{[^{}]*\})*)[-–—>]++\ * | [♪♫])  # a dash opens a speech"""
)


def spans(text: str) -> Iterator[Span]:
    """Yield the spans of each cue's text."""
    cues = SSAFile.from_string(text, format_="srt", keep_html_tags=True)
    if text.strip() and not cues:
        raise Malformed("has no cue: give each a line such as 00:00:01,000 --> 00:00:02,000")
    # pysubs2 keeps no offsets. A cue's text follows its line of times.
    times = (line.end() for line in regex.finditer(r"[^\n]+", text) if len(TIMESTAMP.findall(line[0])) == 2)
    for cue, start in zip(cues, times, strict=True):
        stop = start
        for line in cue.text.split("\\N"):
            stop = text.index(line, stop) + len(line)
        typed = text[start:stop].lstrip()
        yield from with_prose(typed, match_spans(_LOCKED, typed), stop - len(typed))
        yield END

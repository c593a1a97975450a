"""Insert text into a file, while each of its own bytes stays."""

import codecs
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path
from typing import IO

from lightning_upsa.config.search import LONGEST_TEXT
from lightning_upsa.storage.atomic import write_bytes
from lightning_upsa.storage.tables.decoding import bom_encoding, decode, detect_encoding, first_bytes
from lightning_upsa.storage.tables.reading import Reading


class TextFile:
    """A decoded file, with the offset of each line, and the encoding and byte-order mark to write it in."""

    def __init__(self, file: IO[bytes], reading: Reading, name: str, longest: int = LONGEST_TEXT) -> None:
        marked, encoding = bom_encoding(first_bytes(file, 4)), reading.encoding or detect_encoding(file, name)
        self.name, self.mark = name, "\ufeff" if marked else ""
        self.encoding = marked or codecs.lookup(encoding).name.removesuffix("-sig")
        self.lines = list(decode(file, Reading(encoding=self.encoding), name, longest))
        self.text, self.starts = "".join(self.lines), [0, *accumulate(map(len, self.lines))]

    def end(self, line: int) -> int:
        """Return where a line's text ends."""
        return self.starts[line] + len(self.lines[line].rstrip("\r\n"))

    def newline(self, line: int) -> str:
        """Return a line's own line end, or else the file's."""
        ends = (self.text[self.end(at) : self.starts[at + 1]] for at in (line, 0))
        return next(filter(None, ends), "\n")

    def fits(self, text: str) -> bool:
        """Return whether the file's encoding can hold a text."""
        return "\0" not in text and text.encode(self.encoding, "replace").decode(self.encoding) == text

    def below(self, line: int, lines: Iterable[str]) -> tuple[int, str]:
        """Return the insertion, an offset and a text, that puts lines below another."""
        return self.end(line), "".join(self.newline(line) + one for one in lines)

    def write(self, path: Path, insertions: Iterable[tuple[int, str]]) -> None:
        """Write the file with each text inserted at its offset. Those at one offset keep their order."""
        parts, done = [self.mark], 0
        for at, text in sorted(insertions, key=lambda one: one[0]):
            parts += [self.text[done:at], text]
            done = at
        write_bytes(path, "".join([*parts, self.text[done:]]).encode(self.encoding))

"""A text file into which lines are inserted, while each of its own stays as it was."""

import codecs
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from lightning_upsa.files import Reading
from lightning_upsa.files.atomic import write_text
from lightning_upsa.files.decoding import decode, first_bytes, opened


class Lines:
    def __init__(self, path: Path, reading: Reading) -> None:
        with opened(path) as file:
            self.mark = "\ufeff" * (first_bytes(file, 3) == codecs.BOM_UTF8)
            self.lines = list(decode(file, reading, str(path)))

    def write(self, path: Path, insertions: Iterable[tuple[int, list[str]]]) -> None:
        """Each has the index of the line that it follows, and its own lines."""
        after, ends = defaultdict[int, list[str]](list), [line[len(line.rstrip("\r\n")) :] for line in self.lines]
        for at, lines in insertions:
            after[at] += lines
        whole = (
            (ends[at] or ends[0] or "\n").join([line.rstrip("\r\n"), *after[at]]) + ends[at]
            for at, line in enumerate(self.lines)
        )
        write_text(path, self.mark + "".join(whole))

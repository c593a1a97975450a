"""CoNLL: a token on each line, with its tag last, and a blank line after each sentence."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from lightning_upsa.augment.examples import Added, Example, Malformed
from lightning_upsa.augment.formats.lines import Lines
from lightning_upsa.augment.formats.tags import Tokenizer, from_tags, to_tags
from lightning_upsa.errors import UpsaError
from lightning_upsa.files import Reading

_COMMENT = re.compile(r"#\s*(?P<key>[\w.-]+)\s*[=:]\s*(?P<value>.*)|#(?![^\s]*(\s+\S+){0,3}\s+(O|[BI]-\S+)$).*")


class Conll:
    suffixes = (".conll", ".conllu", ".bio", ".iob", ".iob2", ".txt")

    def __init__(self, path: Path, reading: Reading) -> None:
        self.file, self.examples, self.blocks = Lines(path, reading), list[Example](), list[list[int]]()
        self.lines = lines = [line.strip() for line in self.file.lines]
        for filled, group in groupby(range(len(lines)), lambda at: bool(lines[at]) and "-DOCSTART-" not in lines[at]):
            comments, rows = self._parts(block := list(group))
            if not (filled and rows):
                continue
            grid = self._grid(rows)
            label = next((m["value"] for m in comments if (m["key"] or "").lower() in ("intent", "label")), "")
            try:
                if short := [at for at, cells in enumerate(grid) if len(cells) < max(2, *map(len, grid))]:
                    raise Malformed("has too few columns: write CoNLL's token and tag, or give a table", short[0])
                self.examples.append(from_tags([row[_numbered(grid)] for row in grid], [r[-1] for r in grid], label))
            except Malformed as error:
                raise UpsaError(f"{path}: line {rows[error.place] + 1} {error}") from None
            self.blocks.append(block)
        self.typed = Tokenizer(self.examples)

    def write(self, path: Path, added: Sequence[Added]) -> None:
        self.file.write(path, [(self.blocks[one.source][-1], ["", *self._block(one)]) for one in added])

    def _parts(self, block: list[int]) -> tuple[list[re.Match], list[int]]:
        """Comments stand above the tokens."""
        comments: list[re.Match] = []
        while block[len(comments) :] and (match := _COMMENT.fullmatch(self.lines[block[len(comments)]])):
            comments.append(match)
        return comments, block[len(comments) :]

    def _grid(self, rows: list[int]) -> list[list[str]]:
        """Between tabs, a token may hold a space."""
        return [re.split(r"\s*\t\s*" if "\t" in self.lines[at] else r"\s+", self.lines[at]) for at in rows]

    def _block(self, new: Added) -> Iterator[str]:
        """A column that differs from token to token, such as the part of speech, is not known for new words."""
        comments, rows = self._parts(self.blocks[new.source])
        for comment in comments:
            if (key := (comment["key"] or "").lower()) in ("intent", "label", "text"):
                yield comment[0][: comment.start("value")] + (new.example.text if key == "text" else comment["value"])
        grid, separator = self._grid(rows), "\t" if "\t" in self.lines[rows[0]] else " "
        same = [cells[0] if len({*cells}) == 1 < len(cells) else "_" for cells in zip(*grid, strict=True)]
        for number, (token, tag) in enumerate(zip(*to_tags(new.example), strict=True), 1):
            first = [str(number), token] if _numbered(grid) else [token]
            yield separator.join([*first, *same[len(first) : -1], tag])


def _numbered(grid: list[list[str]]) -> bool:
    return len(grid[0]) > 2 and all(cells[0] == str(number) for number, cells in enumerate(grid, 1))

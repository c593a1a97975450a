"""Read and extend CoNLL: a token on each line, with its tag last, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from pathlib import Path
from typing import NamedTuple

from lightning_upsa.augment.examples import Added, Example, Malformed
from lightning_upsa.augment.formats.columns import class_name
from lightning_upsa.augment.formats.tags import TAG, Tokenizer, find_scheme
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.tables import Reading
from lightning_upsa.storage.tables.decoding import open_binary, suffix_of
from lightning_upsa.storage.tables.extending import TextFile

_FIELD = re.compile(r"#\s*(?P<key>intent|label|text)\s*[=:]\s*(?P<value>.*)", re.IGNORECASE)


class Sentence(NamedTuple):
    """One sentence of a file: its comments, its lines' numbers, and each token's columns."""

    fields: list[re.Match]  # the comments that hold for a new wording too
    lines: list[int]  # of its tokens
    grid: list[list[str]]


class Conll:
    """A CoNLL file, as a `LabelledFile`."""

    suffixes = (".conll", ".conllu", ".bio", ".iob", ".iob2", ".bioes", ".bilou", ".txt")

    def __init__(self, path: Path, reading: Reading, names: Sequence[str] = ()) -> None:
        """`names` are what the tags stand for, if they are numbers."""
        with open_binary(path) as file:
            self.file = TextFile(file, reading, str(path))
        self.lines, self.examples = [line.strip() for line in self.file.lines], list[Example]()
        self.sentences = list(self._sentences())
        grids = [sentence.grid for sentence in self.sentences]
        self.numbered = all(len(row) > 2 and row[0] == str(at) for grid in grids for at, row in enumerate(grid, 1))
        try:
            tags = [class_name([row[-1] for row in grid], names) for grid in grids]
            self.scheme = find_scheme(tags)
            for (fields, _, grid), own in zip(self.sentences, tags, strict=True):
                if short := [at for at, cells in enumerate(grid) if len(cells) < max(2, *map(len, grid))]:
                    raise Malformed("has too few columns: write CoNLL's token and tag", short[0])
                label = next((field["value"] for field in fields if field["key"].lower() != "text"), "")
                self.examples.append(self.scheme.read([row[self.numbered] for row in grid], own, label))
        except Malformed as error:
            table = ", or pass --delimiter if it is a table" * (suffix_of(path) == ".txt")
            line = self.sentences[len(self.examples)].lines[error.place]
            raise UpsaError(f"{path}: line {line + 1} {error}{table}") from None
        # A column that differs from token to token, such as the part of speech, is not known for new words.
        self.varied = {at for grid in grids for at, cells in enumerate(zip(*grid, strict=True)) if len({*cells}) > 1}
        self.typed = Tokenizer(self.examples)
        self.numbers = {name: str(at) for at, name in enumerate(names) if grids and grids[0][0][-1].isdecimal()}

    def fits(self, example: Example) -> bool:
        return self.file.fits(example.text) and self.scheme.fits(example)

    def write(self, path: Path, added: Sequence[Added]) -> None:
        blocks = ((self.sentences[one.source].lines[-1], ["", *self._block(one)]) for one in added)
        self.file.write(path, [self.file.below(line, block) for line, block in blocks])

    def _sentences(self) -> Iterator[Sentence]:
        # Between tabs, a token may hold a space.
        grid = [re.split(r"\s*\t\s*" if "\t" in line else r"\s+", line) for line in self.lines]
        plain = [cells for cells in grid if cells[0][:1] not in ("", "#")]
        widths, tags = Counter(map(len, plain)), {cells[-1] for cells in plain}

        def is_comment(at: int) -> bool:
            """Return False for a token that begins with #, which has the others' columns and a tag."""
            cells = grid[at]
            tagged = len(cells) in widths and (cells[-1] in tags or TAG.fullmatch(cells[-1])) and "=" not in cells[1:]
            return cells[0][0] == "#" and (not tagged or bool(cells[0] == "#" and _FIELD.match(self.lines[at])))

        for filled, group in groupby(range(len(grid)), lambda at: grid[at][0] not in ("", "-DOCSTART-")):
            block = list(group) if filled else []
            comments = list(takewhile(is_comment, block))
            if rows := block[len(comments) :]:
                fields = [match for at in comments if (match := _FIELD.fullmatch(self.lines[at]))]
                yield Sentence(fields, rows, [grid[at] for at in rows])

    def _block(self, new: Added) -> Iterator[str]:
        """Yield the lines of a new sentence, laid out as its source is."""
        fields, lines, grid = self.sentences[new.source]
        for field in fields:
            yield field[0][: field.start("value")] + new.example.text if field["key"].lower() == "text" else field[0]
        separator = "\t" if "\t" in self.lines[lines[0]] else " "
        others = ["_" if at in self.varied else cell for at, cell in enumerate(grid[0])]
        for number, (token, tag) in enumerate(zip(*self.scheme.write(new.example), strict=True), 1):
            first = [str(number), token] if self.numbered else [token]
            yield separator.join([*first, *others[len(first) : -1], self.numbers.get(tag, tag)])

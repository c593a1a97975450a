"""From CSV or TSV text to a grid of cells."""

import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from lightning_upsa.errors import UpsaError

from .decoding import BLOCK, LINE_BREAK, split_lines
from .header import TOP, looks_like_name, names_text
from .spool import Spool

log = logging.getLogger(__name__)

SEPARATORS = ",;\t|"
QUOTED = r'"[^"]*(?:""[^"]*)*"'
UNFINISHED = re.compile(r'"[^"]*+(?:""[^"]*+)*+\Z')  # a quoted cell that the next block may end


def parse_delimited(blocks: Iterator[str], default: str, wanted: str | None, name: str) -> Iterator[list[str]]:
    """Split text into cells. `default` is the separator that the file's extension promises."""
    csv.field_size_limit(max(csv.field_size_limit(), 8 * BLOCK))
    text = next(blocks, "")
    separator: str | None
    if hint := re.match(r"sep=(.)(\r\n|\r|\n)", text):  # Excel's own way to name the separator
        separator, text = hint[1], text[hint.end() :]
    elif default == "\t" and "\t" in text:
        separator = "\t"
    else:
        separator = _find_separator(text, wanted)
    texts = chain([text], blocks)
    if separator is None:
        return _one_column(texts, name)
    if separator == "\t":
        return _tab_separated(Spool(texts, 1))
    # A hand-typed file has a space after every separator; elsewhere a leading space is part of the cell.
    first = next((line for line in split_lines(text[:10_000]) if separator in line), "")
    spaced = '"' not in first and 0 < first.count(separator) == first.count(separator + " ")
    return _quoted(texts, separator, spaced, name)


def _split(text: str, separator: str) -> list[list[str]]:
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


def _find_separator(text: str, wanted: str | None) -> str | None:
    """The separator that gives the most regular table, or None if there is one column."""
    scores = {separator: _regularity(_split(text[:200_000], separator), wanted) for separator in SEPARATORS}
    best = max(scores, key=lambda separator: scores[separator])
    return best if scores[best] else None


def _regularity(grid: list[list[str]], wanted: str | None) -> float:
    """The share of rows of the usual width, plus one for a known header. Zero if the splits are mere punctuation."""
    rows = [cells for cells in grid if cells]
    if len(rows) > 1 and len(rows[0]) == 1 and names_text(rows[0], wanted) and not names_text(rows[1], wanted):
        return 0  # the header has one column
    for cells in rows[:TOP]:
        if len(cells) > 1 and names_text(cells, wanted):
            share = sum(len(row) == len(cells) for row in rows) / len(rows)
            if not _is_punctuation(cells) or (share > 0.5 and all(map(looks_like_name, cells))):
                return 1 + share
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths:
        return 0
    width, count = widths.most_common(1)[0]
    start = next(i for i, cells in enumerate(rows) if len(cells) == width)
    first = rows[start]
    if 2 * count <= len(rows) - start or start > TOP or (count == 1 and start):
        return 0
    spaced_header = count == len(rows) > 3 and all(re.fullmatch(r" ?[^\W\d]\w*", cell) for cell in first)
    mostly_prose = 2 * sum(_is_punctuation(cells) for cells in rows if len(cells) == width) > count
    punctuation = _is_punctuation(first) or (mostly_prose and not all(map(looks_like_name, first)))
    return count / len(rows) if spaced_header or not punctuation else 0


def _is_punctuation(cells: list[str]) -> bool:
    """Whether each split is where a sentence has a comma: before a space, or inside a number such as 1,000."""
    return all(
        right.startswith(" ") or (re.search(r"(\s\S*\d|^\d{3})$", left[-20:]) and re.match(r"\d{3}\b", right))
        for left, right in pairwise(cells)
    )


def _quoted(texts: Iterable[str], separator: str, spaced: bool, name: str) -> Iterator[list[str]]:
    lines = (line for text in texts for line in io.StringIO(text, newline=""))
    reader, line = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=spaced), 1
    try:
        for cells in reader:
            yield cells
            line = reader.line_num + 1
    except csv.Error:
        raise UpsaError(
            f"{name}: the row on line {line} has an unbalanced quote: "
            'put quotes around the whole cell and double those inside it ("").'
        ) from None


def _well_quoted(text: str, separator: str) -> bool:
    """Whether a CSV writer could have produced this: quotes only ever enclose whole cells."""
    rest = re.sub(rf"(?<![^{separator}\r\n]){QUOTED}(?![^{separator}\r\n])", "", text)
    return '"' not in rest


def _tab_separated(texts: Spool[str]) -> Iterator[list[str]]:
    """Spreadsheets quote their TSV and most programs do not, so quotes are text unless they are clearly syntax."""
    quoted = all(_well_quoted(text, "\t") for text in texts) and any(map(_needs_quotes, texts))
    for text in texts:
        yield from _split(text, "\t") if quoted else (line.split("\t") for line in split_lines(text))


def _needs_quotes(text: str) -> bool:
    if '"' not in text:
        return False
    literal, parsed = [line.split("\t") for line in split_lines(text)], _split(text, "\t")
    if text.startswith('"') and len(parsed[0]) == len(literal[0]):
        return True
    if len(parsed) < len(literal) and len({len(cells) for cells in literal if cells != [""]}) == 1:
        return False  # two stray quotes would swallow the complete rows between them
    return any(re.search(r'[",;\t\r\n]', cell) for cell in re.findall(rf'(?={QUOTED})"((?:[^"]|"")*)"', text))


def _one_column(texts: Iterable[str], name: str) -> Iterator[list[str]]:
    """Each line is one cell, commas and all, and may be quoted."""
    joined, rest = False, ""
    for block in chain(texts, [""]):
        text, rest = rest + block, ""
        for match in re.finditer(rf"(?!\Z)({QUOTED}|[^\r\n]*)(?:\r\n|\r|\n|\Z)", text):
            if block and len(text) - match.start() < BLOCK and UNFINISHED.match(text, match.start()):
                rest = text[match.start() :]
                break
            joined |= bool(LINE_BREAK.search(cell := match[1]))
            yield [cell[1:-1].replace('""', '"') if re.fullmatch(QUOTED, cell) else cell]
    if joined:
        log.warning("%s: lines between a pair of quotes were read as one row. To keep them apart, use .txt.", name)

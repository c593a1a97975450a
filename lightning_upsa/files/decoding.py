"""From a path to bytes, and to text in blocks of whole lines."""

import codecs
import gzip
import io
import logging
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from lightning_upsa.config.search import LONGEST_TEXT
from lightning_upsa.errors import UpsaError

log = logging.getLogger(__name__)

BLOCK = 1 << 20  # characters held at once
# Not str.splitlines, which also splits at form feeds and U+2028 and so would misalign the rows.
LINE_BREAK = re.compile(r"\r\n|\r|\n")
CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
# The encodings that people still save in. Given all that exist, the detector picks obscure ones.
LEGACY = [*(f"cp{page}" for page in (874, 932, 949, 950, *range(1250, 1259))), "gb18030", "mac_roman"]
MARKS = {  # UTF-32 first: its little-endian mark starts with UTF-16's
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


def one_line(text: str) -> str:
    """Replace each line break with a space, counting all that any reader might split at."""
    return re.sub(r"\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]", " ", text)


def split_lines(text: str) -> list[str]:
    lines = LINE_BREAK.split(text)
    return lines if lines[-1] else lines[:-1]


def line_number(text: str, position: int) -> int:
    return len(LINE_BREAK.findall(text[:position])) + 1


def read_lines(path: Path) -> list[str]:
    """The decoded lines of a text file, which may be gzipped."""
    with opened(path) as file:
        return [line for block in blocks(file, str(path)) for line in split_lines(block)]


@contextmanager
def opened(path: Path | None) -> Iterator[IO[bytes]]:
    """A file or standard input, unpacked if it is gzipped, in a form that can be read twice."""
    if path is not None and path.is_dir():
        raise UpsaError(f"{path} is a directory: name a file inside it.")
    with ExitStack() as stack:

        def copied(source: IO[bytes] | gzip.GzipFile) -> IO[bytes]:
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(source, copy)
            return copy

        try:
            file = sys.stdin.buffer if path is None else stack.enter_context(path.open("rb"))
            file = file if path and file.seekable() else copied(file)
            if first_bytes(file, 2) == b"\x1f\x8b":
                file = copied(gzip.GzipFile(fileobj=file, mode="rb"))
        except FileNotFoundError:
            raise UpsaError(f"{path} does not exist: check the path.") from None
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise UpsaError(
                f"{path or 'standard input'} is a damaged gzip file: download or compress it again."
            ) from None
        except OSError as error:
            raise UpsaError(f"{path} cannot be read ({error.strerror}): check the path and its permissions.") from None
        yield file


def first_bytes(file: IO[bytes], count: int) -> bytes:
    file.seek(0)
    start = file.read(count)
    file.seek(0)
    return start


def blocks(file: IO[bytes], name: str, longest: int = LONGEST_TEXT) -> Iterator[str]:
    """The text in pieces that end with a line, and if they can, outside quotes."""
    lines, size, quotes, number = [], 0, 0, 0
    try:
        for number, line in enumerate(_lines(file, name, _encoding(file, name, longest), "strict", longest), 1):
            if "\0" in line:
                raise UpsaError(f"{name} has a NUL character on line {number}: remove it, or export the file again.")
            lines.append(line)
            size, quotes = size + len(line), quotes + line.count('"')
            if size >= BLOCK * (1 + quotes % 2):
                yield "".join(lines)
                lines, size, quotes = [], 0, 0
    except UnicodeError:
        raise UpsaError(f"{name} is damaged, from line {number + 1} or later: save it again as UTF-8.") from None
    if lines:
        yield "".join(lines)


def _lines(file: IO[bytes], name: str, encoding: str, errors: str, longest: int) -> Iterator[str]:
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, errors, newline="")
    try:
        for number, line in enumerate(iter(lambda: text.readline(longest + 2), ""), 1):
            if len(line.rstrip("\r\n")) > longest:
                raise UpsaError(f"{name}: line {number} has over {longest:,} characters: split it.")
            yield line
    finally:
        if not file.closed:
            text.detach()  # or it would close the file


def _encoding(file: IO[bytes], name: str, longest: int) -> str:
    start = first_bytes(file, 40_000)
    known = next((encoding for mark, encoding in MARKS.items() if start.startswith(mark)), _unmarked_utf16(start))
    if _is_binary(start.decode(known or "utf-8", "replace")):
        raise _binary(name)
    if known:
        return known
    good = bad = first = 0
    sample = bytearray()
    for number, line in enumerate(_lines(file, name, "utf-8", "surrogateescape", longest), 1):
        if not line.isascii():
            wrong = len(re.findall("[\udc80-\udcff]", line))
            good, bad = good + len(re.findall(r"[^\x00-\x7f]", line)) - wrong, bad + wrong
            if wrong and len(sample) < BLOCK:
                first = first or number
                sample += line.encode("utf-8", "surrogateescape")
    if bad and b"\0" in start:
        raise _binary(name)
    if good >= bad > 0:  # any one legacy encoding would garble the good part
        raise UpsaError(f"{name} is UTF-8 with an invalid byte on line {first}: repair it and save the file as UTF-8.")
    return _guess(bytes(sample), name) if bad else "utf-8"


def _unmarked_utf16(data: bytes) -> str | None:
    """Latin text in UTF-16 has a zero in every other byte."""
    even, odd, pairs = data[0::2].count(0), data[1::2].count(0), len(data) // 2
    if max(even, odd) <= pairs / 2 or min(even, odd) > pairs / 10:
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _guess(data: bytes, name: str) -> str:
    """The encoding of lines that are not valid UTF-8."""
    from charset_normalizer import from_bytes

    invalid = data.decode("utf-8", "replace").count("\ufffd")
    # Detectors are unreliable on a few accents among ASCII letters, where Windows-1252 is by far the likeliest.
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}", data)))
    if in_runs < invalid / 2 and not re.search(rb"[\x81\x8d\x8f\x90\x9d]", data):
        encoding = "cp1252"
    elif match := from_bytes(data, cp_isolation=LEGACY).best():
        encoding = match.encoding
    else:
        raise UpsaError(f"{name} is in an unknown encoding: save it as UTF-8.")
    log.warning("%s is not UTF-8, so it was read as %s. If letters look wrong, save it as UTF-8.", name, encoding)
    return encoding


def _is_binary(text: str) -> bool:
    start = text[:10_000]
    return start.startswith("%PDF-") or len(CONTROL.findall(start)) > max(3, len(start) / 20)


def _binary(name: str) -> UpsaError:
    return UpsaError(f"{name} is binary or damaged: save it as text, CSV, TSV, JSON Lines, Parquet or xlsx.")

"""Open a file that may be gzipped, detect its encoding, and decode it into lines."""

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

from lightning_upsa.config.limits import ExpansionLimit
from lightning_upsa.config.search import LONGEST_TEXT
from lightning_upsa.errors import UpsaError

from .reading import Reading

log = logging.getLogger(__name__)

SAMPLE = 1 << 20  # the bytes by which the encoding is found
BOM_ENCODINGS = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")  # UTF-32's mark begins with UTF-16's
UNDECODED = re.compile("[\0\udc80-\udcff]")
ADVICE = "save it as UTF-8 text, or pass --encoding with a name such as cp1252 or utf-16-le."


def one_line(text: str) -> str:
    """Return the text with a space for each line break, counting all that any reader might split at."""
    return re.sub(r"\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]", " ", text)


def suffix_of(path: Path) -> str:
    """Return the extension in lower case, under any .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_lines(path: Path, encoding: str | None = None) -> list[str]:
    """Return the decoded lines of a text file, which may be gzipped."""
    with open_binary(path) as file:
        return [line.rstrip("\r\n") for line in decode(file, Reading(encoding=encoding), str(path))]


@contextmanager
def open_binary(path: Path | None) -> Iterator[IO[bytes]]:
    """Yield a file or standard input, unpacked if it is gzipped, in a form that can be read twice."""
    with open_with_limit(path) as (file, _):
        yield file


@contextmanager
def open_with_limit(path: Path | None) -> Iterator[tuple[IO[bytes], ExpansionLimit]]:
    """Yield the file as `open_binary` does, and the limit on its expansion, which its packed size sets."""
    if path is not None and path.is_dir():
        raise UpsaError(f"{path} is a directory: name a file inside it.")
    name = str(path or "standard input")
    with ExitStack() as stack:
        try:
            file = sys.stdin.buffer if path is None else stack.enter_context(path.open("rb"))
        except FileNotFoundError:
            raise UpsaError(f"{path} does not exist: check the path.") from None
        except OSError as error:
            raise UpsaError(f"{path} cannot be read ({error.strerror}): check the path and its permissions.") from None
        if not (path and file.seekable()):
            shutil.copyfileobj(file, copy := stack.enter_context(tempfile.TemporaryFile()))
            file = copy
        room = ExpansionLimit(file.seek(0, io.SEEK_END), name)
        if first_bytes(file, 2) == b"\x1f\x8b":
            packed, file = gzip.GzipFile(fileobj=file, mode="rb"), stack.enter_context(tempfile.TemporaryFile())
            try:
                while block := packed.read(SAMPLE):
                    room.check(packed.tell())
                    file.write(block)
            except (gzip.BadGzipFile, EOFError, zlib.error):
                raise UpsaError(f"{name} is a damaged gzip file: compress it again.") from None
        yield file, room


def first_bytes(file: IO[bytes], count: int) -> bytes:
    """Return the start of a file, and rewind it."""
    file.seek(0)
    start = file.read(count)
    file.seek(0)
    return start


def decode(file: IO[bytes], reading: Reading, name: str, longest: int = LONGEST_TEXT) -> Iterator[str]:
    """Yield lines with their ends. Unlike str.splitlines, this does not split at U+2028, which would misalign rows."""
    encoding, number = reading.encoding or detect_encoding(file, name), 1
    with io.TextIOWrapper(file, encoding, "surrogateescape", newline="") as text:
        try:
            while line := text.readline(longest + 2):
                if UNDECODED.search(line):
                    raise UnicodeError
                if len(line.rstrip("\r\n")) > longest:
                    raise UpsaError(f"{name}: line {number} has over {longest:,} characters: split it.")
                yield line.removeprefix("\ufeff") if number == 1 else line
                number += 1
        except UnicodeError:
            raise UpsaError(f"{name} is binary, or has a NUL or bad {encoding} near line {number}: {ADVICE}") from None


def bom_encoding(start: bytes) -> str | None:
    """Return the encoding that a byte-order mark names, if the bytes start with one."""
    return next((encoding for encoding in BOM_ENCODINGS if start.startswith("\ufeff".encode(encoding))), None)


def detect_encoding(file: IO[bytes], name: str) -> str:
    """Return the encoding that a byte-order mark names, or else UTF-8 if it fits, or else Windows-1252.

    It is a fixed rule, since statistical detectors take some valid UTF-8, such as "a €1 fee", for Windows-1252.
    """
    sample = first_bytes(file, SAMPLE)
    if marked := bom_encoding(sample):
        return marked
    try:
        codecs.getincrementaldecoder("utf-8")().decode(sample, final=len(sample) < SAMPLE)
    except UnicodeDecodeError:
        if b"\0" not in sample:  # or it is binary, which decoding reports
            log.warning("%s is not UTF-8, so it was read as cp1252. If letters look wrong, pass --encoding.", name)
            return "cp1252"
    return "utf-8"

"""From a path to bytes, text and lines."""

import codecs
import gzip
import logging
import re
import sys
import zlib
from pathlib import Path

from lightning_upsa.errors import UpsaError

log = logging.getLogger(__name__)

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
    return split_lines(decode(read_bytes(path), str(path)))


def read_bytes(path: Path | None) -> bytes:
    """The content of a file or of standard input, unpacked if it is gzipped."""
    if path is not None and path.is_dir():
        raise UpsaError(f"{path} is a directory: name a file inside it.")
    try:
        data = sys.stdin.buffer.read() if path is None else path.read_bytes()
        return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    except FileNotFoundError:
        raise UpsaError(f"{path} does not exist: check the path.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UpsaError(f"{path or 'standard input'} is a damaged gzip file: download or compress it again.") from None
    except OSError as error:
        raise UpsaError(f"{path} cannot be read ({error.strerror}): check the path and its permissions.") from None


def decode(data: bytes, name: str) -> str:
    encoding = next((encoding for mark, encoding in MARKS.items() if data.startswith(mark)), None)
    encoding = encoding or _unmarked_utf16(data) or "utf-8"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if encoding != "utf-8":
            raise UpsaError(f"{name} is damaged at byte {error.start}: save it again as UTF-8.") from None
        return _guess(data, name)
    if _is_binary(text):
        raise _binary(name)
    if "\0" in text:
        line = line_number(text, text.index("\0"))
        raise UpsaError(f"{name} has a NUL character on line {line}: remove it, or export the file again.")
    return text


def _unmarked_utf16(data: bytes) -> str | None:
    """Latin text in UTF-16 has a zero in every other byte."""
    even, odd, pairs = data[0::2].count(0), data[1::2].count(0), len(data) // 2
    if max(even, odd) <= pairs / 2 or min(even, odd) > pairs / 10:
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _guess(data: bytes, name: str) -> str:
    """Decode text that is not valid UTF-8."""
    from charset_normalizer import from_bytes

    lossy = data.decode("utf-8", "replace")
    if "\0" in lossy or _is_binary(lossy):
        raise _binary(name)
    invalid = lossy.count("\ufffd")
    if len(re.findall(r"[^\x00-\x7f\ufffd]", lossy)) >= invalid:  # any one legacy encoding would garble the good part
        line = line_number(lossy, lossy.index("\ufffd"))
        raise UpsaError(f"{name} is UTF-8 with an invalid byte on line {line}: repair it and save the file as UTF-8.")

    # Detectors are unreliable on a few accents among ASCII letters, where Windows-1252 is by far the likeliest.
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}", data)))
    if in_runs < invalid / 2 and not re.search(rb"[\x81\x8d\x8f\x90\x9d]", data):
        encoding = "cp1252"
    elif match := from_bytes(data, cp_isolation=LEGACY).best():
        encoding = match.encoding
    else:
        raise UpsaError(f"{name} is in an unknown encoding: save it as UTF-8.")
    log.warning("%s is not UTF-8, so it was read as %s. If letters look wrong, save it as UTF-8.", name, encoding)
    return data.decode(encoding)


def _is_binary(text: str) -> bool:
    start = text[:10_000]
    return start.startswith("%PDF-") or len(CONTROL.findall(start)) > max(3, len(start) / 20)


def _binary(name: str) -> UpsaError:
    return UpsaError(f"{name} is binary or damaged: save it as text, CSV, TSV, JSON Lines, Parquet or xlsx.")

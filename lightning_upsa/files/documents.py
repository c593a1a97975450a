"""A file as one text, which is written back in its own encoding."""

import codecs
from dataclasses import dataclass
from pathlib import Path

from lightning_upsa.errors import UpsaError
from lightning_upsa.text.markup import Markup

from .atomic import write_bytes
from .decoding import decode, detect, first_bytes, opened
from .reading import Reading

MARKUP: dict[str, Markup] = {".md": "markdown", ".markdown": "markdown", ".html": "html", ".htm": "html"}


def markup_of(path: Path | None) -> Markup | None:
    return MARKUP.get(path.suffix.lower()) if path else None


@dataclass(frozen=True)
class Document:
    text: str
    markup: Markup
    encoding: str

    def write(self, path: Path, text: str) -> None:
        write_bytes(path, text.encode(self.encoding if markup_of(path) else "utf-8", "xmlcharrefreplace"))


def read_document(path: Path, markup: Markup, reading: Reading) -> Document:
    with opened(path) as file:
        start = first_bytes(file, 3)
        encoding = "utf_8_sig" if start == codecs.BOM_UTF8 else reading.encoding or detect(file, str(path))
        text = "".join(decode(file, Reading(encoding=encoding), str(path)))
    if not text:
        raise UpsaError(f"{path} is empty: give at least one sentence.")
    return Document(text, markup, encoding)

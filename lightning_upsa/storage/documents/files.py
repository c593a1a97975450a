"""Read a document as one text, write it back in its own encoding, and list the documents in a folder."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.atomic import write_bytes
from lightning_upsa.storage.documents import format_of
from lightning_upsa.storage.tables.decoding import bom_encoding, decode, detect_encoding, open_binary
from lightning_upsa.storage.tables.reading import Reading

LARGEST = 20_000_000  # bytes


@dataclass(frozen=True)
class Document:
    """A file's text, with its format and what is needed to encode it again."""

    text: str
    format: str
    encoding: str = "utf_8"
    mark: bytes = b""  # the byte-order mark
    name: str = "the document"

    def encoded(self, text: str) -> bytes:
        """Return a text in the document's encoding, after its byte-order mark."""
        try:
            return self.mark + text.encode(self.encoding)
        except UnicodeEncodeError as error:
            sign = error.object[error.start]
            raise UpsaError(f"{self.name} is in {self.encoding}, which lacks {sign!r}: save it as UTF-8") from None

    def write(self, path: Path, text: str) -> None:
        """Write a new text: in the document's encoding if `path` names a document, and otherwise in UTF-8."""
        write_bytes(path, self.encoded(text) if format_of(path) else text.encode())


def read_document(path: Path, format: str, reading: Reading) -> Document:
    """Return a file as a document. A byte-order mark takes precedence over the encoding that was asked for."""
    with open_binary(path) as file:
        file.seek(0)
        if len(data := file.read(LARGEST + 1)) > LARGEST:
            raise UpsaError(f"{path} has over {LARGEST // 10**6} MB: split it.")
    marked = bom_encoding(data)
    mark = "\ufeff".encode(marked) if marked else b""
    body = io.BytesIO(data[len(mark) :])
    encoding = marked or reading.encoding or detect_encoding(body, str(path))
    text = "".join(decode(body, Reading(encoding=encoding), str(path), LARGEST))  # a line may hold an image
    return Document(text, format, encoding, mark, str(path))


def documents_in(folder: Path) -> Iterator[Path]:
    """Yield the documents under a folder that are not hidden, and that no .gitignore or .ignore file names."""
    from ignore import Error, WalkBuilder

    # Within a repository, the rules of the folders above it do not hold.
    tracked = any((one / ".git").exists() for one in (folder.resolve(), *folder.resolve().parents))
    try:
        paths = sorted(entry.path() for entry in WalkBuilder(folder).require_git(tracked).build())
    except Error as error:
        raise UpsaError(f"{folder} cannot be searched ({error}): check its permissions and its .gitignore") from None
    return (path for path in paths if format_of(path) and path.is_file())

"""The options with which a user overrides our guesses about how to read a file."""

from dataclasses import dataclass

from lightning_upsa.errors import UpsaError

DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "none": ""}


@dataclass(frozen=True)
class Reading:
    """Options for reading a file. Each field is a flag of the command, and None means that it is detected."""

    column: str | None = None
    encoding: str | None = None
    delimiter: str | None = None  # empty if each line is one cell
    header: bool | None = None
    sheet: str | None = None
    keywords: bool = False  # several cells of a row may make up its text

    def __post_init__(self) -> None:
        if self.delimiter:
            object.__setattr__(self, "delimiter", DELIMITER_NAMES.get(self.delimiter.lower(), self.delimiter))
        if self.delimiter and (len(self.delimiter) > 1 or self.delimiter.isalnum() or self.delimiter in '"\r\n'):
            raise UpsaError(f"--delimiter cannot be {self.delimiter!r}: give one character such as ';', tab or none.")
        try:
            "a".encode("utf-8" if self.encoding is None else self.encoding)
        except (LookupError, ValueError):
            raise UpsaError(f"--encoding {self.encoding!r} is unknown: give a name such as utf-8 or cp1252.") from None

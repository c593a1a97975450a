"""A list that lives on disk once it is large, so that a file can be checked whole before any work on it starts."""

import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, Generic, TypeVar

T = TypeVar("T")
IN_MEMORY = 1 << 22  # bytes


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Return an iterator over lists of `size` items. The last may be shorter."""
    rest = iter(items)
    return iter(lambda: list(islice(rest, size)), [])


def _discard(file: IO[bytes]) -> None:
    """Close a file whose content is no longer needed."""
    with suppress(OSError):  # on a full disk, the write that failed is tried again
        file.close()


class Spool(Generic[T]):
    """Items that can be iterated many times, and that move from memory to a temporary file once they are large.

    It unpickles only what it wrote itself, to a file that has no name.
    """

    def __init__(self, items: Iterable[T], together: int = 256) -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)
        self._starts, self._count = [], 0
        for chunk in chunks(items, together):
            self._starts.append(self._file.tell())
            self._count += len(chunk)
            pickle.dump(chunk, self._file)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[T]:
        for start in self._starts:
            self._file.seek(start)
            yield from pickle.load(self._file)

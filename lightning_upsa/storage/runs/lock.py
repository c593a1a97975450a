"""Let only one process at a time write to a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from lightning_upsa.errors import UpsaError


@contextmanager
def lock_folder(folder: Path, wait: bool = False) -> Iterator[None]:
    """Hold the folder's lock during the block. If another process has it, raise an error or `wait`.

    The lock is re-entrant. The system frees it when a process dies, so none is ever left stale.
    """
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.resolve() / ".lock", timeout=-1 if wait else 0, is_singleton=True)
    try:
        lock.acquire()
    except Timeout:
        raise UpsaError(f"another command is writing to {folder}: wait for it to end, or work on a copy") from None
    try:
        yield
    finally:
        lock.release()

"""Write files atomically, so that each is written whole or not at all."""

import errno
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if the block succeeds. A symlink and the file's mode are kept."""
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{uuid.uuid4().hex[:12]}.tmp")
    try:
        if os.path.lexists(target) and not target.is_file():  # a rename would remove a pipe or a device
            raise OSError(errno.EINVAL, "not a regular file")
        scratch.touch()  # shows the mode that the umask implies
        mode = (target if target.exists() else scratch).stat().st_mode & 0o777
        scratch.chmod(mode | 0o600)  # a private file is private while it is written too
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file)  # a full disk may show only now
        scratch.chmod(mode)  # some writers make the file anew
        scratch.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: Path, data: bytes) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1) + "\n")

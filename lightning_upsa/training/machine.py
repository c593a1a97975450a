"""Process-wide settings that the `upsa` command makes for speed. The Python API leaves its host's alone."""

import ctypes
import gc
import os
import platform
import sys
from importlib import import_module
from types import SimpleNamespace

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune() -> None:
    """Set the thread, cache and allocator options that make torch faster. Call it before torch is imported."""
    # A thread that spins for a partner with no core makes training ten times slower on a busy machine.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):  # each kernel kept takes about 1 MB
        os.environ.setdefault(name, "384")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # its threads would not survive a fork
    gc.set_threshold(1_000_000)  # or the collector walks torch's million objects again and again
    if platform.libc_ver()[0] == "glibc":
        # By default each large tensor goes back to the kernel, and is faulted in again a step later.
        for option in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, 1 << 29)


def skip_spacy() -> None:
    """Import lemminflect with spaCy hidden, since it would take a second to import that for hooks that are not used."""

    def find_spec(name: str, *_: object) -> None:
        if name == "spacy":
            raise ImportError(name)

    sys.meta_path.insert(0, finder := SimpleNamespace(find_spec=find_spec))
    try:
        import_module("lemminflect")
    finally:
        sys.meta_path.remove(finder)

"""Do long work in shards, so that an interruption loses little and processes can share it."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path

from lightning_upsa.storage.runs.run import fingerprint
from lightning_upsa.training.ranks import ranks

log = logging.getLogger(__name__)


def write_shards(
    parts: Iterable[list[str]], like: Path, work: Callable[[list[str], int, Path], None], settings: object = None
) -> list[Path]:
    """Return a file for each shard, in order, named after `like`. The processes take turns to write missing ones.

    `work` is given a shard, the index of its first text and the file to write. A file's name holds the fingerprint
    of its texts and of `settings`, so that none is taken for another's.
    """
    paths, first, resuming = [], 0, False
    for index, texts in enumerate(parts):
        paths.append(like.with_stem(f"{like.stem}-{index:05}-{fingerprint([settings, texts])}"))
        if index % ranks.count == ranks.index:
            if not paths[-1].exists():
                if resuming:
                    log.info("Resuming from text %d.", first + 1)
                work(texts, first, paths[-1])
                resuming = False
            else:
                resuming = True
        first += len(texts)
    ranks.wait()
    return paths

"""Long inputs go through a pipeline a shard at a time, so that memory does not grow with them."""

from collections.abc import Iterable, Iterator

from tqdm import tqdm

from lightning_upsa.config import Config
from lightning_upsa.storage.tables import chunks


def shards(texts: Iterable[str], total: int, config: Config, shown: bool = True) -> Iterator[list[str]]:
    """Yield the texts in shards, with a progress bar.

    A shard's size does not depend on the number of processes, so neither do its results.
    """
    shown = config.trainer.progress and shown
    with tqdm(total=total, desc="Searching", unit=" texts", delay=2, mininterval=2, disable=not shown) as bar:
        for shard in chunks(texts, config.shard):
            yield shard
            bar.update(len(shard))

"""Group rows into batches of similar length, so that little of each is padding."""

import math
from collections.abc import Iterator, Sequence


def by_length(
    lengths: Sequence[int], rows: float = math.inf, tokens: float = math.inf, tight: float = math.inf
) -> Iterator[list[int]]:
    """Yield batches of indices, shortest first, of at most `rows` rows and `tokens` tokens with padding.

    Once a batch would have over `tight` tokens, a row that is much longer than its first starts the next batch.
    """
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        padded = (len(batch) + 1) * lengths[index]
        loose = batch and padded > tight and lengths[index] > 1.2 * lengths[batch[0]] + 1
        if batch and (len(batch) >= rows or padded > tokens or loose):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch

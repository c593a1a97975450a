"""Batches of similar length, so that little of them is padding."""

import math
from collections.abc import Iterator, Sequence


def by_length(
    lengths: Sequence[int], rows: float = math.inf, tokens: float = math.inf, tight: float = math.inf
) -> Iterator[list[int]]:
    """Indices, shortest first, within `rows` and padded `tokens`. Past `tight` tokens, a much longer row waits."""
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

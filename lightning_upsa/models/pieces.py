"""What the subword models share: the text that they are shown, and how it is batched."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import regex
from torch import Tensor

from lightning_upsa.states.sources import Sources

_SPACED = regex.compile(r" (?=[,;:.?!%)]+(?: |$)|(?:n't|'(?:s|m|d|re|ve|ll))\b)|(?<=\() ")


def prose(sources: Sources, row: int, words: Sequence[str], origin: Sequence[int]) -> str:
    """A sentence with its case and final mark, and without the spaces that tokenised corpora put before marks."""
    return _SPACED.sub("", " ".join(sources.text(row, words, origin).split()))


def all_prose(sources: Sources, rows: Tensor, tokens: Tensor, origin: Tensor) -> list[str]:
    """(N,), (N, L), (N, L)"""
    lines = zip(rows.tolist(), tokens.tolist(), origin.tolist(), strict=True)
    return [prose(sources, row, sources.words(row, ids), places) for row, ids, places in lines]


def longest_input(model: Any, tokenizer: Any) -> int:
    return min(tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", None) or 1 << 20)


def by_length(lengths: Sequence[int], model: Any) -> Iterator[list[int]]:
    """Batches of indices, with little padding and a bounded number of pieces."""
    least, most = (128, 512) if model.device.type == "cpu" else (2048, 4096)
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        padded = (len(batch) + 1) * lengths[index]
        if batch and (padded > most or (padded > least and lengths[index] > 1.2 * lengths[batch[0]] + 1)):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


@contextmanager
def predicting_at(model: Any, wanted: Tensor) -> Iterator[list[Tensor]]:
    """The output layer, half of a small model's work, sees only the `wanted` places: (B, L) -> logits (1, N, V).

    Yields a list that receives what that layer was given.
    """
    given: list[Tensor] = []

    def select(_: Any, inputs: tuple[Tensor]) -> Tensor:
        given.append(inputs[0][wanted])
        return given[0][None]

    with model.get_output_embeddings().register_forward_pre_hook(select):
        yield given

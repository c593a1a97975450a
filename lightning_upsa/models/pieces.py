"""What the subword models share: their limits, and the size of their batches."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from torch import Tensor

from lightning_upsa.text import batches


def longest_input(model: Any, tokenizer: Any) -> int:
    return min(tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", None) or 1 << 20)


def cache_argument(model: Any) -> str:
    """Its name differs between versions of transformers."""
    return "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"


def by_length(lengths: Sequence[int], model: Any) -> Iterator[list[int]]:
    """Batches of indices, with little padding and a bounded number of pieces."""
    least, most = (128, 512) if model.device.type == "cpu" else (2048, 4096)
    return batches.by_length(lengths, tokens=most, tight=least)


@contextmanager
def predicting_at(model: Any, wanted: Tensor | tuple[int, Tensor]) -> Iterator[list[Tensor]]:
    """The output layer, half of a small model's work, sees only the `wanted` places: (B, L) -> logits (1, N, V).

    Yields a list that receives what that layer was given.
    """
    given: list[Tensor] = []

    def select(_: Any, inputs: tuple[Tensor]) -> Tensor:
        given.append(inputs[0][wanted])
        return given[0][None]

    with model.get_output_embeddings().register_forward_pre_hook(select):
        yield given

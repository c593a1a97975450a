"""Helpers for subword models: length limits, batching, and running the output layer at chosen positions."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from torch import Tensor

from lightning_upsa.text import batches


def longest_input(model: Any, tokenizer: Any) -> int:
    """Return the most pieces that both the model and its tokenizer accept."""
    return min(tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", None) or 1 << 20)


def cache_argument(model: Any) -> str:
    """Return the name of the model's cache argument, which differs between versions of transformers."""
    return "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"


def by_length(lengths: Sequence[int], model: Any) -> Iterator[list[int]]:
    """Return batches of indices, with little padding and a number of pieces that suits the model's device."""
    least, most = (128, 512) if model.device.type == "cpu" else (2048, 4096)
    return batches.by_length(lengths, tokens=most, tight=least)


@contextmanager
def predicting_at(model: Any, wanted: Tensor | tuple[int, Tensor]) -> Iterator[list[Tensor]]:
    """Run the output layer only at the `wanted` positions, and yield a list that receives its inputs.

    That layer is half of a small model's work. A (B, L) mask with N positions gives logits of (1, N, V).
    """
    given: list[Tensor] = []

    def select(_: Any, inputs: tuple[Tensor]) -> Tensor:
        given.append(inputs[0][wanted])
        return given[0][None]

    with model.get_output_embeddings().register_forward_pre_hook(select):
        yield given

"""Faster matrix products for the frozen models of a search."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad

WORTHWHILE = 24  # chains. A smaller search would not earn back the half second in which compiled loops load.


def compiled_loops(batch: Tensor) -> Any:
    """Return the module `loops` if Numba is installed and the batch is large and on a CPU, or else None."""
    suits = batch.is_cpu and len(batch) >= WORTHWHILE and _has_numba()
    return import_module("lightning_upsa.models.kernels.loops") if suits else None


@cache
def _has_numba() -> bool:
    return find_spec("numba") is not None


class HalfLinear(nn.Module):
    """A linear layer that multiplies in bfloat16. Its inputs and outputs, and so all scores, stay in 32 bits."""

    weight: Tensor
    bias: Tensor | None
    centre: Tensor | None

    def __init__(self, weight: Tensor, bias: Tensor | None, head: bool = False) -> None:
        super().__init__()
        # Logits far from 0 would lose their last digits, so what they share is multiplied apart, in 32 bits.
        self.register_buffer("centre", weight.mean(0) if head else None)
        self.register_buffer(
            "weight", (weight if self.centre is None else weight - self.centre).bfloat16().contiguous()
        )
        self.register_buffer("bias", bias)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs = linear(inputs.bfloat16(), self.weight).float()
        if self.centre is not None:
            outputs += (inputs * self.centre).sum(-1, keepdim=True)
        return outputs if self.bias is None else outputs.add_(self.bias)


class PackedLinear(nn.Module):
    """A 32-bit linear layer on oneDNN, with weights that are packed once. On an AMD CPU it is 1.5 times as fast."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight, self.bias = weight, bias
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), 128)

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        if not len(rows):
            return linear(inputs, self.weight)
        # oneDNN builds and keeps a kernel for each shape, which would come to gigabytes.
        step = 1 << max(len(rows).bit_length() - 4, 2)
        padded = pad(rows, (0, 0, 0, -len(rows) % step))
        outputs = torch.ops.mkldnn._linear_pointwise(padded, self.packed, self.bias, "none", [], "")
        return outputs[: len(rows)].unflatten(0, inputs.shape[:-1])


def speed_up(model: nn.Module, device: torch.device, mixed: bool) -> None:
    """Replace each linear layer with a `HalfLinear` if `mixed`, or with a `PackedLinear` if the device suits it."""
    packs = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if not mixed and not (device.type == "cpu" and packs and hasattr(torch.ops.mkldnn, "_linear_pointwise")):
        return
    heads = output_layers(model)
    for parent, name, weight, bias in linear_layers(model):
        head = getattr(parent, name) in heads
        setattr(parent, name, HalfLinear(weight, bias, head) if mixed else PackedLinear(weight, bias))


def output_layers(model: nn.Module) -> list[nn.Module]:
    """Return the layers that score a vocabulary."""
    parents: list[Any] = list(model.modules())
    return [parent.get_output_embeddings() for parent in parents if hasattr(parent, "get_output_embeddings")]


def linear_layers(model: nn.Module) -> Iterator[tuple[nn.Module, str, Tensor, Tensor | None]]:
    """Yield each linear layer's parent, name, weight (out, in) and bias."""
    for parent in list(model.modules()):
        children: list[tuple[str, Any]] = list(parent.named_children())
        for name, layer in children:
            transposed = type(layer).__name__ == "Conv1D"  # GPT-2's own
            if type(layer) is nn.Linear or transposed:
                weight = layer.weight.detach().T if transposed else layer.weight.detach()
                yield parent, name, weight, None if layer.bias is None else layer.bias.detach()

"""Linear layers in 8 bits, for an x86 CPU: a quarter of the memory, and two to four times the speed.

They use torch's quantized operators, which are deprecated, and where those are absent the layers stay in 32 bits.
torchao is far slower on AVX2. ONNX Runtime gives the same sums, but is slower on the few rows of decoding, and the
layers could share threads only through a pool that it then forces on every other session of the process.
"""

import ctypes
import mmap
import platform
import warnings
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from lightning_upsa.models.kernels.linear import linear_layers, output_layers

BLOCK = 64
LEVELS = 63  # 7 bits for inputs, since AVX2 adds two products in 16 bits


def has_int8(device: torch.device) -> bool:
    """Return whether this torch has every operator that these layers need on the device."""
    operators = ("linear_prepack", "linear_with_input_q_dq_qweight_dq_output_fp32")
    known = hasattr(torch, "_make_per_channel_quantized_tensor") and all(
        hasattr(torch.ops.quantized, name) for name in operators
    )
    return device.type == "cpu" and known and torch.backends.quantized.engine in ("x86", "fbgemm")


@cache
def _hadamard(size: int) -> Tensor:
    """Return the orthonormal Hadamard matrix of a size that is a power of 2."""
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix / size**0.5


def _rotate(rows: Tensor) -> Tensor:
    """Return the rows rotated, which spreads out the few huge features that would take up all the levels.

    Dot products of rotated rows are unchanged.
    """
    size = min(BLOCK, rows.shape[1] & -rows.shape[1])
    return (rows.reshape(-1, size) @ _hadamard(size)).view(rows.shape)


def _peaks(rows: Tensor) -> Tensor:
    """Return each row's largest absolute value. (N, D) -> (N, 1)"""
    return torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_(min=1e-20)


def _pack(weight: Tensor, bias: Tensor | None, prepare: Callable[[Tensor], Tensor]) -> Any:
    """Return the weight in 8 bits with a scale for each row, after `prepare`, packed for torch's operator."""
    levels, scales = torch.empty(weight.shape, dtype=torch.int8), torch.empty(len(weight))
    for rows, into, scale in zip(*(whole.split(128) for whole in (weight, levels, scales)), strict=True):
        rows = prepare(rows.float())
        scale.copy_(_peaks(rows)[:, 0] / 127)
        into.copy_(rows.div_(scale[:, None]).round_())
    zeros = torch.zeros(len(weight), dtype=torch.long)
    return torch.ops.quantized.linear_prepack(
        torch._make_per_channel_quantized_tensor(levels, scales.double(), zeros, 0), bias
    )


class BoundedLinear(nn.Module):
    """An 8-bit linear layer for inputs from -1 to 1, such as an LSTM's outputs.

    Such inputs need no scale of their own, so the layer is one operation.
    """

    def __init__(self, layer: Any) -> None:
        super().__init__()
        with warnings.catch_warnings(action="ignore"):
            self.packed = _pack(layer.weight.detach(), layer.bias, torch.clone)
        self.multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32.default

    def forward(self, inputs: Tensor) -> Tensor:
        return self.multiply(inputs, 1 / LEVELS, LEVELS + 1, self.packed)


class Int8Linear(nn.Module):
    """An 8-bit linear layer. Each row has its own scale and sums are exact, so no result depends on its batch."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.packed = _pack(weight, None, _rotate)
        self.weight = torch.empty(0, dtype=torch.int8)  # some models ask for its type
        self.bias = None if bias is None else bias.float()

    def forward(self, inputs: Tensor) -> Tensor:
        rows = _rotate(inputs.flatten(0, -2))
        scales = _peaks(rows) / LEVELS
        multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
        outputs = multiply(rows.div_(scales), 1.0, LEVELS + 1, self.packed).mul_(scales)
        return (outputs if self.bias is None else outputs.add_(self.bias)).unflatten(0, inputs.shape[:-1])


class FrozenInt8Linear(Int8Linear):
    """An `Int8Linear` that also passes gradients back in 8 bits, so that an adapter can be trained around it."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__(weight, bias)
        self.transposed = Int8Linear(weight.T, None)

    def forward(self, inputs: Tensor) -> Tensor:
        return _Product.apply(inputs, super().forward, self.transposed)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, layer: Callable[[Tensor], Tensor], transposed: nn.Module) -> Tensor:
        context.transposed = transposed
        return layer(inputs)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return context.transposed(gradients[0]), None, None


def quantize(model: nn.Module, training: bool = False) -> None:
    """Put each frozen linear layer in 8 bits, and everything else in 32.

    For `training`, the layer that scores the vocabulary stays in 32 bits. Its gradient is a few large numbers and a
    long tail of small ones. Rounding would erase the tail, and nothing would then hold unlikely words down.
    """
    kind = FrozenInt8Linear if training else Int8Linear
    spared = output_layers(model) if training else []
    users = Counter(weight.data_ptr() for _, weight in model.named_parameters(remove_duplicate=False))

    def replace(layer: tuple[nn.Module, str, Tensor, Tensor | None]) -> None:
        parent, name, weight, bias = layer
        setattr(parent, name, kind(weight, bias))
        if users[weight.data_ptr()] == 1:
            _discard(weight)

    # Packing a layer takes one core.
    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(min(torch.get_num_threads(), 8)) as pool:
        frozen = [layer for layer in linear_layers(model) if not getattr(*layer[:2]).weight.requires_grad]
        list(pool.map(replace, (layer for layer in frozen if getattr(*layer[:2]) not in spared)))
    model.float()


def _discard(weight: Tensor) -> None:
    """Give a weight's memory back to the system. The weight must not be read again.

    Weights are mapped from their file, and would all stay in memory until the last had gone. So would the heap's free
    gaps.
    """
    first = -(-weight.data_ptr() // mmap.PAGESIZE) * mmap.PAGESIZE
    size = (weight.data_ptr() + weight.nbytes - first) // mmap.PAGESIZE * mmap.PAGESIZE
    if platform.libc_ver()[0] == "glibc" and size > 0:
        ctypes.CDLL(None).madvise(ctypes.c_void_p(first), ctypes.c_size_t(size), mmap.MADV_DONTNEED)
        ctypes.CDLL(None).malloc_trim(0)

"""Where 16-bit arithmetic is worth having."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Elsewhere it is emulated, and slower than 32 bits."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


class HalfLinear(nn.Module):
    """A frozen linear layer that multiplies in bfloat16. All around it, scores too, stays in 32 bits."""

    weight: Tensor
    bias: Tensor | None

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.register_buffer("weight", weight.detach().bfloat16().contiguous())
        self.register_buffer("bias", None if bias is None else bias.detach())

    def forward(self, inputs: Tensor) -> Tensor:
        outputs = linear(inputs.bfloat16(), self.weight).float()
        return outputs if self.bias is None else outputs.add_(self.bias)


def halve(model: nn.Module) -> None:
    """Put a `HalfLinear` in the place of each linear layer."""
    heads = [m.get_output_embeddings() for m in model.modules() if hasattr(m, "get_output_embeddings")]  # type: ignore[operator]
    for parent in list(model.modules()):
        for name, layer in parent.named_children():
            transposed = type(layer).__name__ == "Conv1D"  # GPT-2's own
            if type(layer) is nn.Linear or transposed:
                weight: Any = layer.weight
                weight = weight.T if transposed else weight
                # Logits far from 0 would lose their last digits, and a softmax ignores what they share.
                setattr(parent, name, HalfLinear(weight - weight.mean(0) if layer in heads else weight, layer.bias))  # type: ignore[arg-type]

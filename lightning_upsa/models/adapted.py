"""A pretrained model with a small LoRA adapter. A run stores the adapter, and the name of its base."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import load_file, save
from torch import Tensor

from lightning_upsa.errors import Unavailable
from lightning_upsa.models.hub import load_pretrained
from lightning_upsa.models.stored import Stored
from lightning_upsa.storage.atomic import write_bytes, write_json
from lightning_upsa.storage.runs.run import read_json, reading

# A T5's other layers would double the adapter's size. Any other kind of model has all its layers adapted.
LAYERS = {"t5": ["q", "v", "o", "wo"]}


class Adapted(Stored):
    """A pretrained model with a LoRA adapter, whose state dict holds only the learned weights.

    With a `rank` of 0 it is the pretrained model alone.
    """

    KIND: str  # the base's Auto class
    OPTIONAL: tuple[str, ...] = ()  # weights that a stored adapter may lack, and that have no effect until learned

    def __init__(self, base: str, rank: int, setting: str, dtype: torch.dtype | str = torch.float32) -> None:
        super().__init__(base=base, rank=rank)
        self.network, self.tokenizer = load_pretrained(base, self.KIND, setting, dtype)
        if rank:
            from peft import LoraConfig, get_peft_model

            layers = LAYERS.get(self.network.config.model_type, "all-linear")
            self.network = get_peft_model(self.network, LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=layers))

    def state_dict(self, *_: Any, **__: Any) -> dict[str, Tensor]:  # type: ignore[override]
        """Return the adapter's weights and this module's own, without the base model's."""
        named = (*self.named_parameters(), *self.named_buffers(recurse=False))
        return {name: one.detach() for name, one in named if "lora_" in name or not name.startswith("network.")}

    def load_state_dict(self, state: Mapping[str, Any], *_: Any, **__: Any) -> Any:  # type: ignore[override]
        """Copy the learned weights from `state`, and leave the base model's as they are."""
        for name, weight in self.state_dict().items():
            weight.copy_(state[name])

    def save(self, folder: Path) -> None:
        """Write the constructor's arguments, and the learned weights in 16 bits, to `folder`."""
        write_json(folder / "model.json", self.arguments)
        write_bytes(folder / "model.safetensors", save({name: one.half() for name, one in self.state_dict().items()}))

    @classmethod
    def load(cls, folder: Path, setting: str = "the run", base: str | None = None) -> Self:
        """Return the stored model, ready to learn more. `base` names a copy of its pretrained model."""
        with reading(folder / "model.json"), torch.random.fork_rng(devices=[]):
            stored = read_json(folder / "model.json")
            model = cls(base or stored["base"], stored["rank"], setting)
        with reading(folder / "model.safetensors"):
            state = {name: model.state_dict()[name] for name in cls.OPTIONAL} | load_file(folder / "model.safetensors")
        if {name: one.shape for name, one in state.items()} != {n: o.shape for n, o in model.state_dict().items()}:
            raise Unavailable(
                f"this adapter does not fit {base or stored['base']}: give {setting} a copy of {stored['base']}"
            )
        model.load_state_dict(state)
        model.arguments = stored
        return model.eval()

    def merge_adapter(self) -> Self:
        """Add the adapter to the base model's weights, and return this model, frozen."""
        if self.arguments["rank"]:
            with warnings.catch_warnings(action="ignore"):  # that a T5's embeddings are not tied, which they never were
                self.network = self.network.merge_and_unload()
        return self.eval().requires_grad_(False)

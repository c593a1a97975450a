"""A model that a run stores: its arguments as JSON, and weights that load without pickle."""

from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_model, save_model
from torch import nn

from lightning_upsa.storage.atomic import atomic, write_json
from lightning_upsa.storage.runs.run import read_json, reading


class Stored(nn.Module):
    """A module that remembers its constructor's arguments, so that it can be rebuilt from a folder."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__()
        self.arguments = arguments

    def save(self, folder: Path) -> None:
        """Write the constructor's arguments and the weights to `folder`."""
        write_json(folder / "model.json", self.arguments)
        with atomic(folder / "model.safetensors") as scratch:
            try:
                save_model(self, str(scratch))
            except SafetensorError as error:
                raise OSError(str(error)) from None

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Return the frozen model that is stored in `folder`."""
        # Initial weights must not use up the caller's randomness.
        with reading(folder / "model.json"), torch.random.fork_rng(devices=[]):
            model = cls(**read_json(folder / "model.json"))
        with reading(folder / "model.safetensors"):
            load_model(model, folder / "model.safetensors")
        return model.eval().requires_grad_(False)

"""Readers for the models that `tree` cannot take: slower, and with nothing assumed of the architecture."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor

from lightning_upsa.models.pieces import cache_argument
from lightning_upsa.writers.tree import Path


class PlainReader:
    """Reads each path on from the end of the prefix, with the model's own cache if it has one."""

    def __init__(self, model: Any, prefix: Sequence[int]) -> None:
        self.model, self.argument = model, cache_argument(model)
        self.cache = getattr(model(_row(prefix, model), use_cache=True), self.argument, None)
        self.prefix = tuple(prefix) if self.cache is None else ()

    def open(self, question: Path) -> None:
        return None

    def read(self, jobs: Sequence[tuple[None, Sequence[Path]]]) -> Tensor:
        return torch.stack([self._after(path) for _, paths in jobs for path in paths])

    def _after(self, path: Path) -> Tensor:
        cache = {} if self.cache is None else {self.argument: deepcopy(self.cache)}
        return self.model(_row(self.prefix + path, self.model), **cache).logits[0, -1]


class Seq2SeqReader:
    """The encoder reads the question once, and the decoder what follows it in each path."""

    def __init__(self, model: Any) -> None:
        self.model, self.start = model, model.generation_config.decoder_start_token_id

    def open(self, question: Path) -> tuple[int, Any]:
        return len(question), self.model.get_encoder()(_row(question, self.model))

    def read(self, jobs: Sequence[tuple[tuple[int, Any], Sequence[Path]]]) -> Tensor:
        return torch.stack([self._after(encoded, path[skip:]) for (skip, encoded), paths in jobs for path in paths])

    def _after(self, encoded: Any, path: Path) -> Tensor:
        pieces = _row((self.start, *path), self.model)
        return self.model(encoder_outputs=encoded, decoder_input_ids=pieces, use_cache=False).logits[0, -1]


def _row(pieces: Sequence[int], model: Any) -> Tensor:
    return torch.tensor([pieces], device=model.device)

"""Whether one sentence follows from another, by a pretrained classifier."""

from collections.abc import Sequence
from copy import copy
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from lightning_upsa.errors import UpsaError
from lightning_upsa.models.pieces import by_length, longest_input
from lightning_upsa.states.sources import pad

VERDICTS = ("entailment", "neutral", "contradiction")


class Entailment(nn.Module):
    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__()
        self.model, self.tokenizer, self.limit = model, tokenizer, longest_input(model, tokenizer)
        classes = {label.lower(): index for index, label in model.config.id2label.items()}
        if not classes.keys() >= set(VERDICTS):
            raise UpsaError(f"{model.name_or_path} is no entailment model: give critic.entailment another")
        self.order = [classes[verdict] for verdict in VERDICTS]
        for layer in model.modules():
            if model.config.model_type == "deberta-v2" and hasattr(layer, "pos_ebd_size"):
                layer.disentangled_attention_bias = partial(_near_bias, layer)

    def forward(self, pairs: Sequence[tuple[str, str]]) -> Tensor:
        """The log probabilities of `VERDICTS`. A pair that is too long to read gets even odds. -> (N, 3)"""
        lines, logits = self.tokenizer(list(pairs), verbose=False)["input_ids"], torch.zeros(len(pairs), len(VERDICTS))
        rows = [row for row, line in enumerate(lines) if len(line) <= self.limit]
        for batch in by_length([len(lines[row]) for row in rows], self.model):
            batch = [rows[index] for index in batch]
            pieces = pad([lines[row] for row in batch], -1).to(self.model.device)
            output = self.model(input_ids=pieces.clamp(min=0), attention_mask=(pieces >= 0).long())
            logits[batch] = output.logits[:, self.order].float().cpu()
        return logits.log_softmax(1)


def _near_bias(layer: Any, queries: Tensor, keys: Tensor, distances: Tensor, table: Tensor, scale: int) -> Tensor:
    """DeBERTa projects all 512 distances in every pass, half of its work on sentences. These are the ones in reach."""
    near, middle = copy(layer), layer.pos_ebd_size  # a copy, since threads share the layer
    near.pos_ebd_size = reach = min(queries.shape[-2], middle)
    within = table[middle - reach : middle + reach]
    return type(layer).disentangled_attention_bias(near, queries, keys, distances, within, scale)

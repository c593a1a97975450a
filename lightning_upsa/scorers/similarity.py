"""Sentence similarity from any sentence encoder."""

import json
import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from lightning_upsa.models.pieces import all_prose, by_length, longest_input
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.sources import Sources
from lightning_upsa.states.states import States


class SentenceEncoder(nn.Module):
    """A `Comparer`."""

    cheap = False

    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__()
        self.model, self.tokenizer, self.pooling = model, tokenizer, _pooling(model.name_or_path)
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token

    def prepare(self, sources: Sources) -> None:
        self.known: dict[str, Tensor] = {}
        rows = torch.arange(len(sources.tokens), device="cpu")
        self.inputs = self.embed(all_prose(sources, rows, sources.tokens, States.initial(sources).origin))

    def cosine(self, candidates: Candidates) -> Tensor:
        rows = candidates.rows.repeat_interleave(candidates.valid.shape[1])
        tokens, origin = candidates.tokens.flatten(0, 1), candidates.origin.flatten(0, 1)
        vectors = self.embed(all_prose(candidates.states.sources, rows, tokens, origin))
        return (vectors * self.inputs[rows]).sum(1).view(candidates.valid.shape)

    def embed(self, texts: list[str]) -> Tensor:
        """Unit vectors. -> (N, D)"""
        new, limit = [t for t in dict.fromkeys(texts) if t not in self.known], longest_input(self.model, self.tokenizer)
        lengths = [*map(len, self.tokenizer(new, verbose=False)["input_ids"])] if new else []
        if max(lengths, default=0) > limit:
            warnings.warn("A sentence is too long for the encoder, which compares its beginning only.", stacklevel=1)
        for batch in by_length(lengths, self.model):
            asked = [new[index] for index in batch]
            options = {"padding": True, "padding_side": "right", "truncation": True, "max_length": limit}
            inputs = self.tokenizer(asked, **options, return_tensors="pt").to(self.model.device)
            real, hidden = inputs["attention_mask"], self.model(**inputs).last_hidden_state
            place = real.cumsum(1) * real
            weights = {"cls": place == 1, "lasttoken": place == real.sum(1, keepdim=True)}.get(self.pooling, real)
            self.known.update(zip(asked, normalize((hidden * weights[..., None]).sum(1), dim=1), strict=True))
        return torch.stack([self.known[text] for text in texts])


def _pooling(name: str) -> str:
    """What the model's sentence-transformers settings ask for. With none, the mean."""
    from transformers.utils import cached_file

    for offline in (True, False):
        try:
            path = cached_file(name, "1_Pooling/config.json", local_files_only=offline)
        except OSError:
            continue
        if path:
            settings = json.loads(Path(path).read_bytes())
            chosen = {"cls": "pooling_mode_cls_token", "lasttoken": "pooling_mode_lasttoken"}
            return settings.get("pooling_mode") or next((k for k, key in chosen.items() if settings.get(key)), "mean")
    return "mean"

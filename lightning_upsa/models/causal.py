"""A causal language model with a prefix cache, so that an edit costs only the pieces that follow it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from lightning_upsa.models.pieces import by_length, cache_argument, predicting_at
from lightning_upsa.states.sources import pad
from lightning_upsa.text.tokens import shared_prefix


@dataclass(frozen=True)
class Reading:
    """The result of running the model over one line of subword pieces."""

    pieces: Sequence[int]  # P + 1, of which the first is given and not predicted
    scores: Tensor  # (P,)
    hidden: Tensor | None = None  # (P, H): what each prediction was made from
    memory: Tensor | None = None  # (P, 2 * layers, heads, D): keys and values


class Reader(nn.Module):
    """Scores lines with a causal language model, reusing the keys and values of prefixes that it has read."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__()
        self.tokenizer = tokenizer
        self.model, self.caches = model, True
        self.argument = cache_argument(model)
        self.caches = self._cache_is_exact()
        self.scale, self.cap = self._scale_and_cap()

    def read(self, lines: Sequence[Sequence[int]], earlier: Sequence[Reading | None], keep: bool) -> list[Reading]:
        """Return each line's reading, computing only what follows the prefix that it shares with its `earlier` one.

        With `keep`, the results hold their hidden states, keys and values, so they can serve as `earlier` in turn.
        """
        starts = [
            min(shared_prefix(line, known.pieces), len(line) - 1) - 1 if known and known.memory is not None else 0
            for line, known in zip(lines, earlier, strict=True)
        ]
        found: dict[int, Reading] = {}
        for batch in by_length([len(line) - 1 - start for line, start in zip(lines, starts, strict=True)], self.model):
            jobs = [(lines[index], max(starts[index], 0), earlier[index]) for index in batch]
            found.update(zip(batch, self._pass(jobs, keep), strict=True))
        return [found[index] for index in range(len(lines))]

    def log_odds(self, hidden: Tensor, pairs: Tensor) -> Tensor:
        """Return the log odds of each pair's first piece against its second, using only the output layer.

        (N, H), (N, 2) -> (N,)
        """
        head = self.model.get_output_embeddings()
        weights, centre = head.weight[pairs], getattr(head, "centre", torch.zeros(()))
        second = (hidden * (weights[:, 1].float() + centre)).sum(1)
        logits = torch.stack([second + (hidden * (weights[:, 0] - weights[:, 1])).sum(1), second], 1)
        if head.bias is not None:
            logits += head.bias[pairs]
        logits = self.cap * torch.tanh(logits * self.scale / self.cap)
        return logits[:, 0] - logits[:, 1]

    def _pass(self, jobs: list[tuple[Sequence[int], int, Any]], keep: bool) -> list[Reading]:
        """Return the readings of one batch. A job is a line, the length of its cached prefix, and that reading.

        Prefixes are padded on the left and the rest on the right, so that no gap falls inside a line.
        """
        device = self.model.device
        pieces = pad([line[start:] for line, start, _ in jobs], -1).to(device)
        real, starts = pieces[:, 1:] >= 0, torch.tensor([start for _, start, _ in jobs], device=device)[:, None]
        inputs: dict[str, Any] = {"attention_mask": real.long(), "use_cache": self.caches and keep}
        if longest := max(start for _, start, _ in jobs):
            before = torch.arange(longest, 0, -1, device=device) <= starts
            inputs = {
                "attention_mask": torch.cat([before, real], 1).long(),
                "position_ids": (starts + torch.arange(real.shape[1], device=device)) * real,
                self.argument: _cache([known.memory[:start] if start else None for _, start, known in jobs]),
                "use_cache": True,
            }
        with predicting_at(self.model, real) as given:
            output = self.model(input_ids=pieces[:, :-1].clamp(min=0), **inputs)
        sizes = [len(line) - 1 - start for line, start, _ in jobs]
        parts = {"scores": (-cross_entropy(output.logits[0], pieces[:, 1:][real], reduction="none")).split(sizes)}
        if keep:
            parts["hidden"] = given[0].split(sizes)
        if keep and self.caches:
            layers = [
                part[:, :, longest:]
                for layer in getattr(output, self.argument).layers
                for part in (layer.keys, layer.values)
            ]
            parts["memory"] = torch.stack([part.transpose(1, 2)[real] for part in layers], 1).split(sizes)
        return [
            Reading(
                line, **{k: torch.cat([getattr(known, k)[:start], v[i]] if start else [v[i]]) for k, v in parts.items()}
            )
            for i, (line, start, known) in enumerate(jobs)
        ]

    @torch.inference_mode()
    def _scale_and_cap(self) -> tuple[float, float]:
        """Return the scale and the soft cap that the model applies after its output layer.

        Configs name them in many ways, so they are measured with one tiny and one huge logit.
        """
        asked = torch.tensor([[2.0**-10], [2.0**30]], device=self.model.device)
        with self.model.get_output_embeddings().register_forward_hook(lambda _, __, logits: logits * 0 + asked):
            logits = self.model(input_ids=torch.tensor([[1, 2]], device=asked.device), use_cache=False).logits
        tiny, huge = logits[0].median(1).values.tolist()
        return tiny * 2**10, huge

    @torch.inference_mode()
    def _cache_is_exact(self) -> bool:
        """Return whether reading from a cached prefix gives the same scores as reading from the start.

        Recurrent and sliding-window models do not keep every key and value, so they always read from the start.
        """
        if getattr(self.model.config, "sliding_window", None):
            return False
        lines = [[1, 2, 3, 4, 5, 6], [1, 2, 7, 8], [1, 2, 3, 4, 9]]
        try:
            plain = self.read(lines, [None] * 3, keep=True)
            cached = self.read(lines, [plain[0]] * 3, keep=False)
        except (AttributeError, IndexError, RuntimeError, TypeError, ValueError):
            return False
        return all(torch.allclose(a.scores, b.scores, atol=1e-2) for a, b in zip(plain, cached, strict=True))


def _cache(prefixes: list[Tensor | None]) -> Any:
    """Return a transformers cache of the prefixes' keys and values, padded on the left."""
    from transformers import DynamicCache

    empty = next(prefix for prefix in prefixes if prefix is not None)[:0]
    padded = pad_sequence([empty if p is None else p for p in prefixes], batch_first=True, padding_side="left")
    cache = DynamicCache()
    for layer, (keys, values) in enumerate(padded.permute(2, 0, 3, 1, 4).unflatten(0, (-1, 2))):
        cache.update(keys, values, layer)
    return cache

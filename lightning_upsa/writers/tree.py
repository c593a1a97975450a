"""A causal model reads many branching texts at once, and no piece twice.

All of them follow one prefix, which is read once. The new pieces of a pass go through the model as one flat row, with
no padding, and each attends to the prefix and to its own ancestors.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from lightning_upsa.models.pieces import predicting_at

Path = tuple[int, ...]
ATTENTION = "lightning_upsa_tree"
FEWEST = 4  # fewer rows take another kernel, which rounds differently, so that a result would depend on its batch
ROOM = 16  # memory grows by this many pieces


@dataclass
class Tree:
    """What has been read for one input."""

    lines: dict[Path, list[int]] = field(default_factory=lambda: {(): []})  # the slots of each path's pieces
    memory: dict[int, Tensor] = field(default_factory=dict)  # each layer's keys and values, (2, heads, slots, D)

    def grow(self, paths: Sequence[Path]) -> list[Path]:
        """Give slots to all that is new on the way to `paths`."""
        new = []
        for path in paths:
            for stop in range(1, len(path) + 1):
                if (step := path[:stop]) not in self.lines:
                    self.lines[step] = [*self.lines[step[:-1]], len(self.lines) - 1]
                    new.append(step)
        return new

    def hidden(self, paths: Sequence[Path]) -> Tensor:
        """Which slots are no ancestors of each path. -> (N, slots)"""
        mask = torch.ones(len(paths), len(self.lines) - 1, dtype=torch.bool)
        for row, path in enumerate(paths):
            mask[row, self.lines[path]] = False
        return mask

    def keep(self, layer: int, new: Tensor) -> Tensor:
        """Store the newest pieces' keys and values, in 16 bits, and return all of them."""
        size, memory = len(self.lines) - 1, self.memory.get(layer, new[:, :, :0].bfloat16())
        if size > memory.shape[2]:
            memory = self.memory[layer] = pad(memory, (0, 0, 0, size - memory.shape[2] + ROOM))
        memory[:, :, size - new.shape[2] : size] = new
        return memory[:, :, :size].to(new.dtype)


class TreeReader:
    """Takes over the model's attention, so the model is for its use alone."""

    def __init__(self, model: Any, prefix: Sequence[int]) -> None:
        from transformers import AttentionInterface

        AttentionInterface.register(ATTENTION, _attend)
        model.config._attn_implementation = ATTENTION
        self.model, self.start, self.prefix = model, 0, dict[int, Tensor]()
        self.read([(tree := Tree(), [tuple(prefix)])])
        self.start = len(prefix)
        self.prefix = {layer: memory[:, :, : self.start].to(model.dtype) for layer, memory in tree.memory.items()}

    def open(self, question: Path) -> Tree:
        return Tree()

    def read(self, jobs: Sequence[tuple[Tree, Sequence[Path]]]) -> Tensor:
        """The logits after each path, which must be new to its tree. -> (N, V)"""
        device, grown = self.model.device, [tree.grow(paths) for tree, paths in jobs]
        steps = [(job, step) for job, new in enumerate(grown) for step in new]
        rows = {step: row for row, step in enumerate(steps)}
        wanted = torch.tensor([rows[job, path] for job, (_, paths) in enumerate(jobs) for path in paths], device=device)
        hidden = [tree.hidden(new).to(device) for (tree, _), new in zip(jobs, grown, strict=True)]
        with predicting_at(self.model, (0, wanted)):
            return self.model(
                input_ids=torch.tensor([[step[-1] for _, step in steps]], device=device),
                position_ids=torch.tensor([[self.start + len(step) - 1 for _, step in steps]], device=device),
                use_cache=False,
                forest=_Forest(self.prefix, [tree for tree, _ in jobs], hidden),
            ).logits[0]


@dataclass(frozen=True)
class _Forest:
    prefix: dict[int, Tensor]
    trees: list[Tree]
    hidden: list[Tensor]


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, _: object, *, forest: _Forest, **options: Any
) -> tuple[Tensor, None]:
    """(1, heads, N, D) -> (1, N, heads, D)"""
    layer, (_, heads, count, size) = module.layer_idx, query.shape
    # Each key's queries lie side by side, so that one product serves a group of heads. -> (key heads, N * group, D)
    group, new = heads // key.shape[1], torch.cat([key, value])
    queries = (
        (query[0] * (options.get("scaling") or size**-0.5)).unflatten(0, (-1, group)).transpose(1, 2).flatten(1, 2)
    )
    queries = pad(queries, (0, 0, 0, max(FEWEST - count * group, 0)))
    prefix = forest.prefix.get(layer, new[:, :, :0])
    start, longest = prefix.shape[2], max(hidden.shape[1] for hidden in forest.hidden)
    scores = queries.new_full((*queries.shape[:2], -(-(start + longest) // ROOM) * ROOM), -torch.inf)
    scores[..., :start] = queries @ prefix[0].mT
    parts, first = [], 0
    for tree, hidden in zip(forest.trees, forest.hidden, strict=True):
        last = first + len(hidden)
        keys, values = tree.keep(layer, new[:, :, first:last])
        place = slice(None), slice(first * group, last * group), slice(start, start + hidden.shape[1])
        own = (queries[place[:2]] @ keys.mT).unflatten(1, (-1, group)).masked_fill_(hidden[:, None], -torch.inf)
        scores[place], first = own.flatten(1, 2), last
        parts.append((place, values))
    weights = scores.softmax(2)
    mixed = (weights[..., :start] @ prefix[1])[:, : count * group]
    mixed += torch.cat([weights[place] @ values for place, values in parts], 1)
    return mixed.unflatten(1, (count, group)).transpose(0, 1).flatten(1, 2)[None], None

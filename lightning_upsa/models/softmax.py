"""The output layer of a word model."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy


class WordSoftmax(nn.Module):
    """An adaptive softmax (Grave et al., 2017).

    Unlike torch's own it can stop after the common words, which is all that a shortlist may need,
    and it is a plain softmax when the vocabulary is smaller than the first cutoff.
    """

    def __init__(self, hidden: int, words: int, cutoffs: Sequence[int]) -> None:
        super().__init__()
        self.bounds = [*sorted({cutoff for cutoff in cutoffs if cutoff < words}), words]
        self.head = nn.Linear(hidden, self.bounds[0] + len(self.bounds) - 1)
        self.tails = nn.ModuleList()
        for index, (low, high) in enumerate(pairwise(self.bounds), start=1):
            width = max(hidden >> index, 8)
            self.tails.append(nn.Sequential(nn.Linear(hidden, width, bias=False), nn.Linear(width, high - low)))

    def forward(self, hidden: Tensor, targets: Tensor, loops: Any = None) -> Tensor:
        """Return the log probability of each target, using the compiled `loops` if given. (N, H), (N,) -> (N,)"""
        cluster = torch.bucketize(targets, targets.new_tensor(self.bounds), right=True)
        in_head = torch.where(cluster == 0, targets, self.bounds[0] + cluster - 1)
        loss = _loss(self.head(hidden), in_head, loops)
        for index, tail in enumerate(self.tails):
            rows = (cluster == index + 1).nonzero().squeeze(1)
            within = _loss(tail(hidden[rows]), targets[rows] - self.bounds[index], loops)
            loss = loss.index_add(0, rows, within)
        return -loss

    def forward_static(self, hidden: Tensor, targets: Tensor) -> Tensor:
        """Return what `forward` does, with every row through every cluster, so that no shape depends on the targets."""
        in_head, loss = targets, hidden.new_zeros(len(targets))
        for index, (tail, (low, high)) in enumerate(zip(self.tails, pairwise(self.bounds), strict=True)):
            inside = (low <= targets) & (targets < high)
            in_head = in_head.masked_fill(inside, self.bounds[0] + index)
            loss += _loss(tail(hidden), (targets - low) * inside, None) * inside
        return -loss - _loss(self.head(hidden), in_head, None)

    def distribution(self, hidden: Tensor, words: int | None = None, loops: Any = None) -> Tensor:
        """Return the log probabilities of the first `words` words, or of all. (N, H) -> (N, words)"""
        head = self.head(hidden).log_softmax(-1)
        parts = [head[:, : self.bounds[0]]]
        for index, tail in enumerate(self.tails):
            if words is None or self.bounds[index] < words:
                logits, share = tail(hidden), head[:, self.bounds[0] + index, None]
                parts.append(logits.add_(share - _log_sums(logits, loops)) if loops else logits.log_softmax(-1) + share)
        return torch.cat(parts, -1)[:, :words]


def _log_sums(logits: Tensor, loops: Any) -> Tensor:
    return torch.from_numpy(loops.log_sums(logits.numpy()))[:, None]


def _loss(logits: Tensor, targets: Tensor, loops: Any) -> Tensor:
    if loops is None:
        return cross_entropy(logits, targets, reduction="none")
    return (_log_sums(logits, loops) - logits.gather(1, targets[:, None]))[:, 0]

"""Clipped n-gram matches against fixed references, on tensors."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from lightning_upsa.text.vocabulary import PAD

ORDERS = 4


class Ngrams:
    """Each row's reference as a trie. An n-gram's id is its first position there plus one, and 0 if it is absent."""

    def __init__(self, reference: Tensor) -> None:
        """(B, L)"""
        size, width = reference.shape
        self.width = width + 1
        self.lengths = (reference != PAD).sum(1)
        self.sorted, order = reference.sort(dim=1, stable=True)
        self.first = (order + 1).masked_fill(self.sorted == PAD, 0)
        positions = torch.arange(1, width + 1, device=reference.device).expand(size, -1)
        ids = words = self.local(torch.arange(size, device=reference.device), reference)
        self.counts, self.children = [self._count(ids)], []
        for n in range(1, ORDERS):
            following = pad(words, (0, n))[:, n:]
            edges = (ids * self.width + following).masked_fill((ids == 0) | (following == 0), 0)
            children = reference.new_zeros(size, self.width**2).scatter_reduce(
                1, edges, positions, "amin", include_self=False
            )
            children[:, 0] = 0
            ids = children.gather(1, edges)
            self.children.append(children)
            self.counts.append(self._count(ids))
        for counts in self.counts:
            counts[:, 0] = 0

    def local(self, rows: Tensor, tokens: Tensor) -> Tensor:
        """Word ids -> unigram ids. (R,), (R, ...) -> (R, ...)"""
        words, flat = self.sorted[rows], tokens.flatten(1).contiguous()
        at = torch.searchsorted(words, flat).clamp(max=words.shape[1] - 1)
        return (self.first[rows].gather(1, at) * (words.gather(1, at) == flat)).view_as(tokens)

    def matches(self, rows: Tensor, words: Tensor) -> Tensor:
        """(R,), unigram ids (R, C, L) -> (R, C, ORDERS)"""
        ids, found = words, []
        for n, counts in enumerate(self.counts):
            if n:
                edges = ids[..., :-1] * self.width + words[..., n:]
                ids = self.children[n - 1][rows].gather(1, edges.flatten(1)).view_as(edges)
            found.append(torch.minimum(self._count(ids), counts[rows, None]).sum(2))
        return torch.stack(found, 2)

    def _count(self, ids: Tensor) -> Tensor:
        counts = torch.zeros(*ids.shape[:-1], self.width, device=ids.device)
        return counts.scatter_add_(-1, ids, counts.new_ones(()).expand_as(ids))


def bleu(matches: Tensor, lengths: Tensor, reference_lengths: Tensor, smooth: bool = False) -> Tensor:
    """BLEU-4, from 0 to 1. (..., ORDERS), (...), (...) -> (...)

    Smoothing counts no match as a tenth of one, and leaves out orders longer than the sentence.
    """
    totals = lengths[..., None] - torch.arange(ORDERS, device=lengths.device)
    brevity = (1 - reference_lengths / lengths.clamp(min=1)).clamp(max=0).exp()
    if not smooth:
        return brevity * (matches / totals.clamp(min=1)).prod(-1) ** (1 / ORDERS)
    precisions = torch.where(totals > 0, matches.clamp(min=0.1) / totals, 1)
    return brevity * (matches[..., 0] > 0) * precisions.prod(-1) ** (1 / lengths.clamp(1, ORDERS))

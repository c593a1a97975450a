"""Clipped n-gram matches and BLEU against fixed references, on tensors."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding, pad

from lightning_upsa.models.kernels.linear import compiled_loops
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.text.vocabulary import PAD

ORDERS = 4


class Ngrams:
    """Each row's references as a trie. An n-gram's id is its rank among the row's n-grams, or 0 if it is absent."""

    def __init__(self, references: Tensor) -> None:
        """Index N references for each of B rows, given as padded word ids. (B, N, L)"""
        rows = torch.arange(len(references), device=references.device)
        self.width, self.lengths = references[0].numel() + 1, (references != PAD).sum(2)
        self.keys, self.counts = [_sort_keys(references)], []
        ids = words = self.local(rows, references)
        for n in range(ORDERS):
            if n:
                edges = self._edges(ids, words[..., n:])
                self.keys.append(_sort_keys(edges))
                ids = self._find(n, rows, edges)
            counts = self._count(ids).mT.contiguous()  # (B, ids, N)
            counts[:, 0] = 0
            self.counts.append(counts)

    def local(self, rows: Tensor, tokens: Tensor) -> Tensor:
        """Return the unigram ids that some word ids have in their rows. (R,), (R, ...) -> (R, ...)"""
        return self._find(0, rows, tokens)

    def matches(self, rows: Tensor, words: Tensor) -> Tensor:
        """Return the clipped matches of each order against each reference.

        (R,), unigram ids (R, C, L) -> (R, C, N, ORDERS)
        """
        ids, found = words, []
        for n, counts in enumerate(self.counts):
            ids = self._find(n, rows, self._edges(ids, words[..., n:])) if n else ids
            allowed = embedding(ids + rows[:, None, None] * self.width, counts.flatten(0, 1))
            # The mentions of an n-gram share out the matches that a reference allows it.
            found.append(allowed.div_(self._count(ids).gather(2, ids)[..., None]).clamp_(max=1).sum(2))
        return torch.stack(found, 3).round_()

    def compiled_matches(self, candidates: Candidates, loops: Any) -> Tensor:
        """Return the candidates' `matches`, computed by the compiled CPU `loops`. (R, C, N, ORDERS)"""
        rows, spans = candidates.rows, (end.expand_as(candidates.valid) for end in (candidates.start, candidates.stop))
        given = (rows, candidates.states.tokens[rows], *spans, candidates.words, *self._stacked)
        return torch.from_numpy(loops.ngram_matches(*(one.contiguous().numpy() for one in given), self.width))

    @cached_property
    def _stacked(self) -> tuple[Tensor, Tensor]:
        keys = [pad(own, (0, self.width - own.shape[1]), value=self.width**2) for own in self.keys]
        return torch.stack(keys, 1), torch.stack(self.counts, 1)

    def _edges(self, ids: Tensor, following: Tensor) -> Tensor:
        """Return a key for each n-gram extended by the following word, or 0 if either is absent."""
        return (ids[..., :-1] * self.width + following) * (following > 0) * (ids[..., :-1] > 0)

    def _find(self, n: int, rows: Tensor, keys: Tensor) -> Tensor:
        """Return the id of each key among its row's (n + 1)-grams, or 0 if it is absent."""
        known, flat = self.keys[n][rows], keys.flatten(1).contiguous()
        at = torch.searchsorted(known, flat).clamp_(max=known.shape[1] - 1)
        return (at * (known.gather(1, at) == flat)).view_as(keys)

    def _count(self, ids: Tensor) -> Tensor:
        counts = torch.zeros(*ids.shape[:-1], self.width, device=ids.device)
        return counts.scatter_add_(-1, ids, counts.new_ones(()).expand_as(ids))


def _sort_keys(keys: Tensor) -> Tensor:
    """Return each row's keys sorted, with a 0 first, which stands for padding and for what is absent."""
    return pad(keys.flatten(1), (1, 0)).sort().values


def bleu(matches: Tensor, lengths: Tensor, reference_lengths: Tensor, smooth: bool = False) -> Tensor:
    """Return BLEU-4, from 0 to 1. (..., ORDERS), (...), (...) -> (...)

    Smoothing counts no match as a tenth of one, and leaves out orders longer than the sentence.
    """
    totals = lengths[..., None] - torch.arange(ORDERS, device=lengths.device)
    brevity = (1 - reference_lengths / lengths.clamp(min=1)).clamp(max=0).exp()
    if not smooth:
        return brevity * (matches / totals.clamp(min=1)).prod(-1) ** (1 / ORDERS)
    precisions = torch.where(totals > 0, matches.clamp(min=0.1) / totals, 1)
    return brevity * (matches[..., 0] > 0) * precisions.prod(-1) ** (1 / lengths.clamp(1, ORDERS))


def bleus(ngrams: Ngrams, candidates: Candidates, smooth: bool) -> Tensor:
    """Return each candidate's BLEU against each reference of its row. (R, C, N)"""
    loops = compiled_loops(ngrams.lengths)
    matches = ngrams.compiled_matches(candidates, loops) if loops else _matches(ngrams, candidates)
    return bleu(matches, candidates.lengths[..., None], ngrams.lengths[candidates.rows, None], smooth)


def _matches(ngrams: Ngrams, candidates: Candidates) -> Tensor:
    rows = candidates.rows
    old, new = ngrams.local(rows, candidates.states.tokens[rows]), ngrams.local(rows, candidates.words)
    one_gap = new.shape[2] == candidates.start.shape[1] == candidates.stop.shape[1] == 1
    worthwhile = one_gap and new.shape[1] > ngrams.width and not candidates.states.roomy  # checking syncs a GPU
    if worthwhile and candidates.size.masked_fill(~candidates.valid, 1).all():
        # Most of a shortlist's words are in no reference, and so match alike: each id is worked out once.
        ids = torch.arange(ngrams.width, device=new.device).expand(len(rows), -1)[..., None]
        each = replace(candidates, words=ids + 1, valid=ids[..., 0] >= 0)
        return ngrams.matches(rows, each.splice(old, ids, 0)).take_along_dim(new[..., None], 1)
    return ngrams.matches(rows, candidates.splice(old, new, 0))

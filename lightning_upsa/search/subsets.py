"""Searching the ordered subsets of the input's words that have a given size: where to start, and how to move."""

import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import torch
from torch import Tensor

from lightning_upsa.objective.objective import Objective
from lightning_upsa.search.edits import Edit
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.noise import Noise
from lightning_upsa.states.states import States
from lightning_upsa.storage.tables.spool import chunks
from lightning_upsa.text.alignment import NEW
from lightning_upsa.text.tokens import Sentence
from lightning_upsa.text.vocabulary import PAD

log = logging.getLogger(__name__)
CHUNK = 512  # subsets scored at once


def subset_candidates(states: States, rows: Tensor, chosen: Tensor, valid: Tensor) -> Candidates:
    """Return the candidates that keep only the `chosen` words of their source. (R,), (R, C, S), (R, C)"""
    size, width = max(int(chosen.sum(2).max()), 1), chosen.shape[2]
    places = torch.where(chosen, torch.arange(width, device=rows.device), width).topk(size, largest=False).values
    words = states.sources.tokens[rows].gather(1, places.clamp(max=width - 1).flatten(1)).view_as(places)
    stop, absent = states.lengths[rows, None], places == width
    return Candidates(
        states, rows, stop * 0, stop, words.masked_fill(absent, PAD), places.masked_fill(absent, NEW), valid
    )


@dataclass(frozen=True)
class Swap:
    """Drops one chosen word, and offers each of the input's unchosen words instead."""

    kind: str = "swap"
    reverse: str = "swap"

    def propose(self, states: States, rows: Tensor, step: int, noise: Noise) -> Candidates:
        origin, real = states.origin[rows], states.sources.tokens[rows] != PAD
        dropped = origin.gather(1, (noise.uniform("position") * states.lengths[rows]).long()[:, None])
        places = torch.arange(real.shape[1], device=rows.device)
        kept = (origin[:, :, None] == places).any(1) & (places != dropped)
        return subset_candidates(states, rows, kept[:, None] | (places[:, None] == places), real & ~kept)

    def undo(self, offered: Candidates, edits: Mapping[str, Edit]) -> tuple[Candidates, Tensor]:
        places = torch.arange(offered.valid.shape[1], device=offered.rows.device)
        return offered, (offered.states.origin[offered.rows, :, None] == places).any(1)


@dataclass(frozen=True)
class Subsets:
    """Starts the first chain at the leading words, and the others at random subsets.

    Where there are few enough subsets to try them all, the first chain starts at the best.
    """

    size: Callable[[int], int]  # from the input's length to the summary's
    required: Callable[[Sentence], Sequence[float]]  # 1 for each word that must be chosen
    chains: int
    most: int  # the most subsets that are tried one by one

    def __call__(self, states: States, objective: Objective, noise: Noise) -> Candidates:
        sources = states.sources
        rows, places = (torch.arange(count, device=sources.tokens.device) for count in sources.tokens.shape)
        lengths = sources.lengths.tolist()
        sizes = [self.size(length) for length in lengths]
        order = places * torch.where(rows[:, None] % self.chains == 0, 1, noise.uniform("start", places))
        order = order.masked_fill(sources.tokens == PAD, torch.inf)
        required = [*map(self.required, sources.sentences)]
        for sentence, kept, size in list(zip(sources.sentences, required, sizes, strict=True))[:: self.chains]:
            if sum(kept) > size:
                log.warning("Not all kept terms fit in the summary of %r: ask for more words.", sentence.text[:40])
        order = order.masked_fill(sources.tensor([[*map(int, kept)] for kept in required]) > 0, -1)
        chosen = order.argsort(stable=True).argsort() < rows.new_tensor(sizes).minimum(sources.lengths)[:, None]
        subsets = (
            (row, subset)
            for row in range(0, len(rows), self.chains)
            if 1 < math.comb(lengths[row], sizes[row]) <= self.most
            for subset in combinations(range(lengths[row]), sizes[row])
        )
        chosen = _best_subsets(states, objective, subsets, chosen)
        return subset_candidates(states, rows, chosen[:, None], (chosen.sum(1) < sources.lengths)[:, None])


def _best_subsets(
    states: States, objective: Objective, subsets: Iterator[tuple[int, Sequence[int]]], chosen: Tensor
) -> Tensor:
    """Return `chosen`, with the best of its `subsets` for each row that has any. (B, S) -> (B, S)"""
    sources, best = states.sources, torch.full_like(states.lengths, -torch.inf, dtype=torch.float)
    places = torch.arange(chosen.shape[1], device=chosen.device)
    for chunk in chunks(subsets, CHUNK):
        rows = sources.tokens.new_tensor([row for row, _ in chunk])
        masks = (sources.tensor([subset for _, subset in chunk], NEW)[:, :, None] == places).any(1)
        candidates = subset_candidates(states, rows, masks[:, None], masks.any(1, keepdim=True))
        scores = objective.acceptance(candidates, objective(candidates))[:, 0]
        table = best.new_full((len(best), len(rows)), -torch.inf)
        top = table.scatter(0, rows[None], scores[None]).max(1)
        chosen = torch.where((top.values > best)[:, None], masks[top.indices], chosen)
        best = best.maximum(top.values)
    return chosen

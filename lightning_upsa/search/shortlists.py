"""Fast mode's memory of what an edit has offered. Most steps are rejected, so a chain meets the same gaps again."""

from typing import TypeGuard

import torch
from torch import Tensor

from lightning_upsa.models.scoring.lstm import LstmScorer
from lightning_upsa.objective.objective import Objective
from lightning_upsa.search.edits import Edit, Insert, Replace
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.noise import Noise, scramble
from lightning_upsa.states.states import States
from lightning_upsa.text.alignment import NEW

SLOTS = 16  # positions for each chain. Those of a longer sentence take turns.

Estimated = tuple[Candidates, Tensor, bool]
"""Candidates, and the two results of `Objective.estimate`."""


def repeats(edit: Edit) -> TypeGuard[Replace]:
    """Return whether an edit's offer is known to depend on the state and the position alone."""
    return isinstance(edit, Replace) and type(edit) in (Insert, Replace) and isinstance(edit.proposer, LstmScorer)


class Shortlists:
    """One edit's candidates and their estimates, for the last state that each chain had at each position."""

    def __init__(self, edit: Replace, objective: Objective, states: States) -> None:
        self.edit, self.objective, self.guessed = edit, objective, True
        self.keys = states.tokens.new_zeros(len(states.tokens) * SLOTS)
        self.tables: list[Tensor] = []

    def __call__(self, states: States, rows: Tensor, step: int, noise: Noise) -> Estimated:
        """Return what the edit proposes, and work out only the rows that are new."""
        start, stop, possible = self.edit.place(states, rows, step, noise)
        slots, keys = rows * SLOTS + start % SLOTS, scramble(_fingerprints(states, rows) + 2 * start + possible)
        if len(new := (self.keys[slots] != keys).nonzero().squeeze(1)):
            offered = self.edit.offer(states, rows[new], start[new], stop[new], possible[new])
            scores, self.guessed = self.objective.estimate(offered)
            found = offered.words, offered.words_origin, offered.valid, scores
            self.tables = self.tables or [one.new_empty(len(self.keys), *one.shape[1:]) for one in found]
            for table, own in zip((self.keys, *self.tables), (keys[new], *found), strict=True):
                table.index_copy_(0, slots[new], own)
        words, origin, valid, scores = (table.index_select(0, slots) for table in self.tables)
        return Candidates(states, rows, start[:, None], stop[:, None], words, origin, valid), scores, self.guessed


def _fingerprints(states: States, rows: Tensor) -> Tensor:
    """Return a hash of each state's words and their origins, to which padding adds nothing. (R,) -> (R,)"""
    weights = scramble(torch.arange(1, states.tokens.shape[1] + 1, device=rows.device))
    return ((states.tokens[rows] + ((states.origin[rows] - NEW) << 32)) * weights).sum(1)

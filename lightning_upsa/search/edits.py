"""The protocol of edits, and UPSA's three: insert, replace or delete a word."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Protocol, runtime_checkable

import torch
from torch import Tensor

from lightning_upsa.config.search import EditsConfig
from lightning_upsa.models.scoring.protocols import WordProposer
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.noise import Noise
from lightning_upsa.states.states import States
from lightning_upsa.text.alignment import NEW
from lightning_upsa.text.vocabulary import PAD


class Edit(Protocol):
    """A way to propose candidates from the current states."""

    @property
    def kind(self) -> str:
        """Return the edit's name in trajectories and logs."""

    def propose(self, states: States, rows: Tensor, step: int, noise: Noise) -> Candidates:
        """Return candidates for the states in `rows`. `noise` has one stream for each of those rows."""


@runtime_checkable
class Reversible(Edit, Protocol):
    """An edit that another undoes, as Metropolis-Hastings sampling requires."""

    @property
    def reverse(self) -> str:
        """Return the kind of the edit that undoes this one."""

    def undo(self, offered: Candidates, edits: Mapping[str, Edit]) -> tuple[Candidates, Tensor]:
        """Return what the reverse edit would offer from any of `offered`, and a mask of the present state in that."""


def choose_position(places: Tensor, step: int, noise: Noise, config: EditsConfig) -> tuple[Tensor, Tensor]:
    """Return one of each row's `places` positions, and whether the row has any to edit. (R,) -> (R,), (R,)"""
    first = int(config.keep_first)
    count = (places - first).clamp(min=1)
    drawn = step % count if config.positions == "sweep" else (noise.uniform("position") * count).long()
    return torch.minimum(first + drawn, places - 1), places > first


@dataclass(frozen=True, eq=False)
class Delete:
    """Deletes one word, unless it is the only one."""

    config: EditsConfig
    kind: str = "delete"
    reverse: str = "insert"

    def propose(self, states: States, rows: Tensor, step: int, noise: Noise) -> Candidates:
        lengths = states.lengths[rows]
        start, possible = choose_position(lengths, step, noise, self.config)
        return replace(Candidates.deletions(states, rows, start, start + 1), valid=(possible & (lengths > 1))[:, None])

    def undo(self, offered: Candidates, edits: Mapping[str, Edit]) -> tuple[Candidates, Tensor]:
        """Return the insertions at the deleted word's place, which are the same as that word's replacements."""
        insert = edits[self.reverse]
        assert isinstance(insert, Insert)
        back = insert.offer(offered.states, offered.rows, offered.start[:, 0], offered.stop[:, 0], offered.valid[:, 0])
        return back, back.unchanged


@dataclass(frozen=True, eq=False)
class Replace:
    """Offers the language model's shortlist for a position, and the input's own words (the copy mechanism)."""

    proposer: WordProposer
    config: EditsConfig
    kind: str = "replace"
    reverse: str = "replace"
    span: int = 1

    def propose(self, states: States, rows: Tensor, step: int, noise: Noise) -> Candidates:
        return self.offer(states, rows, *self.place(states, rows, step, noise))

    def place(self, states: States, rows: Tensor, step: int, noise: Noise) -> tuple[Tensor, Tensor, Tensor]:
        """Return the start and the stop of each row's span, and whether the row can be edited."""
        start, possible = choose_position(states.lengths[rows] + 1 - self.span, step, noise, self.config)
        if self.config.max_words and not self.span:
            possible = possible & (states.lengths[rows] < self.config.max_words)
        return start, start + self.span, possible

    def undo(self, offered: Candidates, edits: Mapping[str, Edit]) -> tuple[Candidates, Tensor]:
        return offered, offered.unchanged

    def offer(self, states: States, rows: Tensor, start: Tensor, stop: Tensor, possible: Tensor) -> Candidates:
        """Return a candidate for each word that may fill a row's span. A row that is not `possible` has none valid."""
        sources, count = states.sources, self.config.top_k
        copies = (sources.tokens * sources.first)[rows, : None if self.config.copy_words else 0]
        words, gain = self.proposer.shortlist(states, rows, start, stop, count, copies)
        valid = (words != PAD) & possible[:, None]
        valid[:, :count] &= (words[:, :count, None] != copies[:, None]).all(2)  # each word once
        origin = (torch.arange(words.shape[1], device=words.device) - count).clamp(min=NEW).expand_as(words)
        return Candidates(states, rows, start[:, None], stop[:, None], words[..., None], origin[..., None], valid, gain)


@dataclass(frozen=True, eq=False)
class Insert(Replace):
    """Offers the same words as `Replace`, for a gap between words."""

    kind: str = "insert"
    reverse: str = "delete"
    span: int = 0

    def undo(self, offered: Candidates, edits: Mapping[str, Edit]) -> tuple[Candidates, Tensor]:
        back = Candidates.deletions(offered.states, offered.rows, offered.start[:, 0], offered.start[:, 0])
        return back, back.valid

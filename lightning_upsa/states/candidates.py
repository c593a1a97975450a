"""The candidates of a search step. Each is a state with one span rewritten."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import pad

from lightning_upsa.states.noise import scramble
from lightning_upsa.states.states import States, pad_to_width
from lightning_upsa.text.alignment import NEW
from lightning_upsa.text.tokens import Words
from lightning_upsa.text.vocabulary import PAD


@dataclass(frozen=True, eq=False)
class Candidates:
    """C candidates for each of R rows. In each, `words` replace the tokens from `start` up to `stop`."""

    states: States
    rows: Tensor  # (R,): which states. A row may repeat.
    start: Tensor  # (R, C), or (R, 1) if a row's candidates share their span
    stop: Tensor  # like start
    words: Tensor  # (R, C, W), padded
    words_origin: Tensor  # (R, C, W): where in the source each word is from, or NEW
    valid: Tensor  # (R, C): False for the fillers that make the rows equally long
    gain: Tensor | None = None  # (R, C): a guess at the change in the language model's log probability
    lone: bool = False  # whether a row has one candidate in any batch, and so none to be ranked against

    @classmethod
    def deletions(cls, states: States, rows: Tensor, start: Tensor, stop: Tensor) -> Self:
        """Return one candidate a row, which deletes a span and adds no words. Each tensor is (R,)."""
        words = rows.new_full((len(rows), 1, 1), PAD)
        return cls(states, rows, start[:, None], stop[:, None], words, words + NEW, words[..., 0] == PAD, lone=True)

    @classmethod
    def from_states(cls, states: States) -> Self:
        """Return each state, unchanged, as its own single candidate."""
        rows = torch.arange(len(states.tokens), device=states.tokens.device)
        return cls.deletions(states, rows, torch.zeros_like(rows), torch.zeros_like(rows))

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        """Return the rows of several parts, joined. Each part has one candidate a row."""
        width = max(part.words.shape[2] for part in parts)
        return cls(
            parts[0].states,
            torch.cat([part.rows for part in parts]),
            torch.cat([part.start for part in parts]),
            torch.cat([part.stop for part in parts]),
            torch.cat([pad_to_width(part.words, width) for part in parts]),
            torch.cat([pad_to_width(part.words_origin, width, NEW) for part in parts]),
            torch.cat([part.valid for part in parts]),
        )

    def take(self, r: Tensor, c: Tensor | int = 0) -> Self:
        """Return the candidates at rows `r` and columns `c`, each in a row of its own: (N, 1)."""
        start, stop = self.start.expand_as(self.valid), self.stop.expand_as(self.valid)
        fields = start, stop, self.words, self.words_origin, self.valid
        start, stop, words, origin, valid = (field[r, c].unsqueeze(1) for field in fields)
        return type(self)(self.states, self.rows[r], start, stop, words, origin, valid)

    @cached_property
    def size(self) -> Tensor:
        """Return how many words each candidate puts in its span. (R, C)"""
        return (self.words != PAD).sum(2)

    @cached_property
    def lengths(self) -> Tensor:
        """Return each candidate's length in tokens. (R, C)"""
        return self.states.lengths[self.rows, None] - (self.stop - self.start) + self.size

    @cached_property
    def tokens(self) -> Tensor:
        """Return the candidates' whole sentences as padded word ids. (R, C, L)"""
        return self.splice(self.states.tokens[self.rows], self.words, PAD)

    @cached_property
    def origin(self) -> Tensor:
        """Return each token's position in the source, or NEW. (R, C, L)"""
        return self.splice(self.states.origin[self.rows], self.words_origin, NEW)

    @cached_property
    def spelled(self) -> list[tuple[int, Words, list[Words]]]:
        """Return each row's index, its state's words and its candidates' words, for a term that runs on the host."""
        words, olds = self.states.sources.words, self.states.tokens[self.rows].tolist()
        lists = zip(self.rows.tolist(), olds, self.tokens.tolist(), strict=True)
        return [(row, words(row, old), [words(row, new) for new in news]) for row, old, news in lists]

    @cached_property
    def unchanged(self) -> Tensor:
        """Return whether each candidate replaces its span with the same words. (R, C)"""
        old = self.states.tokens[self.rows]
        at = (self.start[..., None] + self._range(self.words.shape[2])).clamp(max=old.shape[1] - 1)
        same = (old.gather(1, at.flatten(1)).view_as(at) == self.words) | (self.words == PAD)
        return same.all(2) & (self.size == self.stop - self.start)

    @cached_property
    def keys(self) -> Tensor:
        """Return a hash of each rewrite, so that its random draws do not depend on its place in the list. (R, C)"""
        weights = scramble(self._range(self.words.shape[2] + 2) + 1)
        return self.start * weights[0] + self.stop * weights[1] + (self.words * weights[2:]).sum(2)

    def splice(self, old: Tensor, new: Tensor, fill: int) -> Tensor:
        """Return a value for each token of each candidate, from values for the state's tokens and for the new words.

        (R, L), (R, C, W) -> (R, C, L'), padded with `fill`.
        """
        count = self.valid.shape[1]
        old = pad_to_width(old, self.states.tokens.shape[1] + 1, fill)
        return torch.cat([new, old[:, None].expand(-1, count, -1)], 2).gather(2, self._layout)

    def sum(self, old: Tensor, new: Tensor) -> Tensor:
        """Return the sum of features over each candidate's tokens. The features must be 0 at padding.

        The state's (R, L, F) and the new words' (R, C, W, F) -> (R, C, F)
        """
        return self.kept.to(old.dtype) @ old + (new.sum(2) if new.shape[2] > 1 else new[:, :, 0])

    def max(self, old: Tensor, new: Tensor) -> Tensor:
        """Return the maximum of non-negative features over each candidate's tokens. The shapes are those of `sum`."""
        if self.kept.shape[1] == 1:
            return (old * self.kept.mT).amax(1, keepdim=True).maximum(new.amax(2))
        before = pad(old.cummax(1).values, (0, 0, 1, 0))
        after = pad(old.flip(1).cummax(1).values.flip(1), (0, 0, 0, 1))
        r = self._range(len(self.rows))[:, None]
        return torch.maximum(before[r, self.start], after[r, self.stop]).maximum(new.amax(2))

    @cached_property
    def kept(self) -> Tensor:
        """Return which of the state's positions lie outside the rewritten span. (R, C or 1, L)"""
        at = self._range(self.states.tokens.shape[1])
        return (at < self.start[..., None]) | (at >= self.stop[..., None])

    @cached_property
    def _layout(self) -> Tensor:
        """Return each token's index into the new words, the state's tokens and one filler, joined in that order."""
        width, room = self.states.tokens.shape[1], self.words.shape[2]
        at = self._range(width if self.states.roomy else max(int(self.lengths.max()), 1))
        offset, size = at - self.start[..., None], self.size[..., None]
        after = (room + self.stop[..., None] + offset - size).clamp(max=room + width)
        return torch.where(offset < 0, room + at, torch.where(offset < size, offset, after))

    def _range(self, count: int) -> Tensor:
        return torch.arange(count, device=self.rows.device)

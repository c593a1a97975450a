"""Where each chain of a batch stands."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import pad

from lightning_upsa.states.sources import Sources
from lightning_upsa.text.alignment import NEW
from lightning_upsa.text.vocabulary import PAD


def pad_to_width(tensor: Tensor, width: int, value: int = PAD) -> Tensor:
    """Pad or cut the last dimension."""
    return pad(tensor, (0, width - tensor.shape[-1]), value=value)


@dataclass(frozen=True, eq=False)
class States:
    """Never changed in place, so a cache can tell by identity whether it is up to date."""

    sources: Sources
    tokens: Tensor  # (B, L)
    origin: Tensor  # (B, L): each token's position in the source, or NEW
    roomy: bool = False  # whether every candidate fits in L, so that none need be measured

    @classmethod
    def initial(cls, sources: Sources) -> Self:
        positions = torch.arange(sources.tokens.shape[1], device=sources.tokens.device)
        return cls(sources, sources.tokens, torch.where(sources.tokens != PAD, positions, NEW))

    @cached_property
    def lengths(self) -> Tensor:
        return (self.tokens != PAD).sum(1)

    def with_room(self, words: int) -> Self:
        """For so many more words in each row."""
        width = int(self.lengths.max()) + words
        return type(self)(
            self.sources, pad_to_width(self.tokens, width), pad_to_width(self.origin, width, NEW), roomy=True
        )

    def where(self, moves: Tensor, tokens: Tensor, origin: Tensor) -> Self:
        """Like `with_rows`, for roomy states and a mask. (B,), (B, L), (B, L)"""
        moves = moves[:, None]
        return replace(self, tokens=tokens.where(moves, self.tokens), origin=origin.where(moves, self.origin))

    def with_rows(self, rows: Tensor, tokens: Tensor, origin: Tensor) -> Self:
        width = max(self.tokens.shape[1], int((tokens != PAD).sum(1).max()))
        return type(self)(
            self.sources,
            pad_to_width(self.tokens, width).index_copy(0, rows, pad_to_width(tokens, width)),
            pad_to_width(self.origin, width, NEW).index_copy(0, rows, pad_to_width(origin, width, NEW)),
        )

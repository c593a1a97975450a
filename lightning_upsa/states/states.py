"""The current sentence of each chain in a batch."""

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
    """Return the tensor with its last dimension padded or cut to `width`."""
    return pad(tensor, (0, width - tensor.shape[-1]), value=value)


@dataclass(frozen=True, eq=False)
class States:
    """One sentence for each chain. It is never changed in place, so a cache can check freshness by identity."""

    sources: Sources
    tokens: Tensor  # (B, L)
    origin: Tensor  # (B, L): each token's position in the source, or NEW
    roomy: bool = False  # whether every candidate fits in L, so that none need be measured

    @classmethod
    def initial(cls, sources: Sources) -> Self:
        """Return states that equal their sources."""
        positions = torch.arange(sources.tokens.shape[1], device=sources.tokens.device)
        return cls(sources, sources.tokens, torch.where(sources.tokens != PAD, positions, NEW))

    @cached_property
    def lengths(self) -> Tensor:
        """Return each state's length in tokens. (B,)"""
        return (self.tokens != PAD).sum(1)

    def with_room(self, words: int) -> Self:
        """Return the states padded so that each row can take `words` more words, and marked as `roomy`."""
        width = int(self.lengths.max()) + words
        return type(self)(
            self.sources, pad_to_width(self.tokens, width), pad_to_width(self.origin, width, NEW), roomy=True
        )

    def where(self, moves: Tensor, tokens: Tensor, origin: Tensor) -> Self:
        """Return the states with new sentences in the rows where `moves` is true. (B,), (B, L), (B, L)

        Unlike `with_rows`, it keeps the width, so the states must be roomy.
        """
        moves = moves[:, None]
        return replace(self, tokens=tokens.where(moves, self.tokens), origin=origin.where(moves, self.origin))

    def with_rows(self, rows: Tensor, tokens: Tensor, origin: Tensor) -> Self:
        """Return the states with new sentences in `rows`, widened if those need it. (R,), (R, L'), (R, L')"""
        width = max(self.tokens.shape[1], int((tokens != PAD).sum(1).max()))
        return type(self)(
            self.sources,
            pad_to_width(self.tokens, width).index_copy(0, rows, pad_to_width(tokens, width)),
            pad_to_width(self.origin, width, NEW).index_copy(0, rows, pad_to_width(origin, width, NEW)),
        )

"""Word vectors as the search uses them."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, embedding_bag, normalize

from lightning_upsa.text.vocabulary import PAD, UNKNOWN, Vocabulary

RARITY = 1e-3  # a word of this frequency counts half (Arora et al., 2017)


class WordVectors(nn.Module):
    """Unit vectors by word id. Padding, unknown words and words with no vector get zeros."""

    table: Tensor
    rarity: Tensor
    present: Tensor

    def __init__(self, table: Tensor, vocabulary: Vocabulary) -> None:
        super().__init__()
        counts = torch.tensor(vocabulary.counts, dtype=torch.float)
        self.register_buffer("table", normalize(table.float(), dim=1))
        self.register_buffer("present", self.table.any(1).float())
        self.register_buffer("rarity", RARITY / (RARITY + counts / counts.sum()))

    def forward(self, tokens: Tensor, idf: bool = False) -> Tensor:
        """Return each token's vector, scaled by its rarity if `idf` is set. (...) -> (..., D)"""
        vectors = embedding(self._mask_unknown(tokens), self.table)
        return vectors.mul_(self.sizes(tokens, idf)[..., None]) if idf else vectors

    def sizes(self, tokens: Tensor, idf: bool) -> Tensor:
        """Return the norm of each token's vector."""
        tokens = self._mask_unknown(tokens)
        return self.rarity[tokens] * self.present[tokens] if idf else self.present[tokens]

    def sums(self, tokens: Tensor, idf: bool) -> Tensor:
        """Return the sum of each row's vectors. (R, L) -> (R, D)"""
        weights = self.sizes(tokens, idf)
        return embedding_bag(
            self._mask_unknown(tokens), self.table, mode="sum", per_sample_weights=weights, padding_idx=PAD
        )

    def dots(self, tokens: Tensor, directions: Tensor, counts: Tensor, loops: Any) -> Tensor:
        """Return the dot products of the tokens' unit vectors with their row's directions.

        Only each row's first `counts` directions matter. (R, N), (R, K, D), (R,) -> (R, N, K)
        """
        if loops is None:
            return self(tokens) @ directions.mT
        given = (self.table, self._mask_unknown(tokens), directions, counts)
        return torch.from_numpy(loops.dots(*(one.contiguous().numpy() for one in given)))

    def _mask_unknown(self, tokens: Tensor) -> Tensor:
        return tokens.masked_fill(tokens >= len(self.table), UNKNOWN)

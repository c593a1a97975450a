"""Word vectors as the search uses them."""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, normalize

from lightning_upsa.text.vocabulary import UNKNOWN, Vocabulary

RARITY = 1e-3  # a word of this frequency counts half (Arora et al., 2017)


class WordVectors(nn.Module):
    """Unit vectors by word id. Padding, unknown words and words with no vector get zeros."""

    table: Tensor
    rarity: Tensor

    def __init__(self, table: Tensor, vocabulary: Vocabulary) -> None:
        super().__init__()
        counts = torch.tensor(vocabulary.counts, dtype=torch.float)
        self.register_buffer("table", normalize(table.float(), dim=1))
        self.register_buffer("rarity", RARITY / (RARITY + counts / counts.sum()))

    def forward(self, tokens: Tensor, idf: bool = False) -> Tensor:
        """(...) -> (..., D)"""
        tokens = tokens.masked_fill(tokens >= len(self.table), UNKNOWN)
        vectors = embedding(tokens, self.table)
        return vectors.mul_(self.rarity[tokens, None]) if idf else vectors

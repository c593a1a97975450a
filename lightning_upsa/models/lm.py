"""The bi-directional language model: one LSTM reads left to right, the other right to left."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad as pad_tensor

from lightning_upsa.models.softmax import WordSoftmax
from lightning_upsa.models.stored import Stored
from lightning_upsa.text.vocabulary import END, PAD, START


def reverse(tokens: Tensor) -> Tensor:
    """Return each row reversed, with its padding still at the end. (B, L) -> (B, L)"""
    index = (tokens != PAD).sum(1, keepdim=True) - 1 - torch.arange(tokens.shape[1], device=tokens.device)
    return tokens.gather(1, index.clamp(min=0)).masked_fill(index < 0, PAD)


def with_end(tokens: Tensor) -> Tensor:
    """Return the rows with END after their last word. (B, L) -> (B, L + 1)"""
    return pad_tensor(tokens, (0, 1), value=PAD).scatter(1, (tokens != PAD).sum(1, keepdim=True), END)


def with_start(tokens: Tensor) -> Tensor:
    """Return the rows with START before their first word. (B, L) -> (B, L + 1)"""
    return pad_tensor(tokens, (1, 0), value=START)


class Lstm(nn.Module):
    """An LSTM language model for one direction."""

    def __init__(
        self, words: int, layers: int, hidden: int, embedding: int, dropout: float, cutoffs: list[int]
    ) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, embedding)
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.lstm = nn.LSTM(embedding, hidden, layers, batch_first=True, dropout=dropout if layers > 1 else 0.0)
        self.dropout = nn.Dropout(dropout)
        self.softmax = WordSoftmax(hidden, words, cutoffs)

    def read(self, tokens: Tensor) -> Tensor:
        """Return the top layer's output before each word and before the end. (B, L) -> (B, L + 1, H)"""
        # Under any autocast cuDNN would work in float16, whose small gradients vanish without loss scaling.
        with torch.autocast("cuda", enabled=False):
            return self.lstm(self.dropout(self.embedding(with_start(tokens))))[0]

    def forward(self, tokens: Tensor) -> Tensor:
        """Return the log probability of each word and of the end, and 0 at padding. (B, L) -> (B, L + 1)"""
        targets = with_end(tokens)
        real = targets != PAD
        scores = self.softmax(self.dropout(self.read(tokens)[real]), targets[real])
        return scores.new_zeros(targets.shape).masked_scatter(real, scores)


class BidirectionalLstm(Stored):
    """The language model's network: an `Lstm` for each direction."""

    def __init__(
        self, words: int, layers: int, hidden: int, embedding: int, dropout: float, cutoffs: list[int]
    ) -> None:
        super().__init__(
            words=words, layers=layers, hidden=hidden, embedding=embedding, dropout=dropout, cutoffs=cutoffs
        )
        self.forwards = Lstm(words, layers, hidden, embedding, dropout, cutoffs)
        self.backwards = Lstm(words, layers, hidden, embedding, dropout, cutoffs)

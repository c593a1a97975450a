"""The bi-directional language model: one LSTM reads left to right, the other right to left."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad as pad_tensor
from torchmetrics import MeanMetric

from lightning_upsa.models.softmax import WordSoftmax
from lightning_upsa.states.sources import pad
from lightning_upsa.text.vocabulary import END, PAD, START
from lightning_upsa.training.modules import Model, drain


def reverse(tokens: Tensor) -> Tensor:
    """Each row backwards, its padding still at the end. (B, L) -> (B, L)"""
    index = (tokens != PAD).sum(1, keepdim=True) - 1 - torch.arange(tokens.shape[1], device=tokens.device)
    return tokens.gather(1, index.clamp(min=0)).masked_fill(index < 0, PAD)


def with_end(tokens: Tensor) -> Tensor:
    """(B, L) -> (B, L + 1)"""
    return pad_tensor(tokens, (0, 1), value=PAD).scatter(1, (tokens != PAD).sum(1, keepdim=True), END)


def with_start(tokens: Tensor) -> Tensor:
    """(B, L) -> (B, L + 1)"""
    return pad_tensor(tokens, (1, 0), value=START)


class Lstm(nn.Module):
    """One direction."""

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
        """The top layer's output before each word and before the end. (B, L) -> (B, L + 1, H)"""
        return self.lstm(self.dropout(self.embedding(with_start(tokens))))[0]

    def forward(self, tokens: Tensor) -> Tensor:
        """The log probability of each word and of the end, and 0 at padding. (B, L) -> (B, L + 1)"""
        targets = with_end(tokens)
        real = targets != PAD
        scores = self.softmax(self.dropout(self.read(tokens)[real]), targets[real])
        return scores.new_zeros(targets.shape).masked_scatter(real, scores)


class LanguageModel(Model):
    name = "lm"

    def __init__(
        self, words: int, layers: int, hidden: int, embedding: int, dropout: float, cutoffs: list[int]
    ) -> None:
        super().__init__()
        self.save_hyperparameters(logger=False)
        self.forwards = Lstm(words, layers, hidden, embedding, dropout, cutoffs)
        self.backwards = Lstm(words, layers, hidden, embedding, dropout, cutoffs)
        self.valid_losses = nn.ModuleList([MeanMetric(), MeanMetric()])

    @staticmethod
    def collate(rows: dict[str, list[Any]]) -> Tensor:
        return pad(rows["tokens"])

    def losses(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Each direction's loss for a token, and the number of tokens. (B, L) -> (2,), ()"""
        count = (tokens != PAD).sum() + len(tokens)
        return -torch.stack([self.forwards(tokens).sum(), self.backwards(reverse(tokens)).sum()]) / count, count

    def training_step(self, tokens: Tensor) -> Tensor:
        losses, count = self.losses(tokens)
        self.log("lm/train_loss", losses.mean(), prog_bar=True)
        # A batch holds one length, so a mean over its tokens would favour short sentences.
        return losses.mean() * count / len(tokens) / 16

    def validation_step(self, tokens: Tensor) -> None:
        losses, count = self.losses(tokens)
        for metric, loss in zip(self.valid_losses, losses, strict=True):
            metric(loss, count)

    def on_validation_epoch_end(self) -> None:
        forward, backward = (drain(metric) for metric in self.valid_losses)
        self.log("lm/valid_perplexity", forward.exp(), prog_bar=True)
        self.log_dict({"lm/valid_loss": (forward + backward) / 2, "lm/valid_backward_perplexity": backward.exp()})

"""A sentence VAE (Bowman et al., 2016), made of a language model's two LSTMs."""

from typing import Any

import torch
from torch import Tensor, nn

from lightning_upsa.models.lm import Lstm, reverse, with_end, with_start
from lightning_upsa.models.stored import Stored
from lightning_upsa.text.vocabulary import END, PAD, START, UNKNOWN

EXTRA_WORDS = 4  # how much longer than its input an output may be


class Vae(Stored):
    """A VAE whose backward LSTM encodes, and whose forward LSTM decodes with the latent vector at every word."""

    def __init__(self, latent: int, **sizes: Any) -> None:
        super().__init__(latent=latent, **sizes)
        self.words, self.forwards, self.backwards = sizes["words"], Lstm(**sizes), Lstm(**sizes)
        self.moments = nn.Linear(sizes["hidden"] + sizes["embedding"], 2 * latent)
        self.before, self.after = nn.Linear(latent, sizes["embedding"]), nn.Linear(latent, sizes["hidden"])

    def posterior(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Return the posterior's mean and standard deviation. (B, L) -> (B, Z), (B, Z)"""
        tokens = tokens.masked_fill(tokens >= self.words, UNKNOWN)
        real = (tokens != PAD)[..., None]
        read = torch.cat([self.backwards.read(reverse(tokens))[:, 1:], self.forwards.embedding(tokens)], 2)
        mean, spread = self.moments((read * real).sum(1) / real.sum(1).sqrt()).float().chunk(2, 1)
        return mean, (spread - 2).sigmoid()

    def forward(self, latent: Tensor, tokens: Tensor) -> Tensor:
        """Return the summed log probability of the sentences, given their latent vectors. (B, Z), (B, L) -> ()"""
        targets, hidden = with_end(tokens), self._read(latent, with_start(tokens))[0]
        return self.forwards.softmax(hidden[targets != PAD], targets[targets != PAD]).sum()

    def decode(self, latent: Tensor, like: Tensor) -> Tensor:
        """Return greedy decodings, at most `EXTRA_WORDS` longer than the rows of `like`. (B, Z), (B, L) -> (B, L')"""
        limits, written = (like != PAD).sum(1) + EXTRA_WORDS, like.new_zeros(len(like), like.shape[1] + EXTRA_WORDS)
        rows, words, memory = torch.arange(len(like), device=like.device), like[:, 0] * 0 + START, None
        for at in range(written.shape[1]):
            hidden, memory = self._read(latent[rows], words[:, None], memory)
            first = END + (at == 0)
            words = self.forwards.softmax.distribution(hidden[:, 0])[:, first:].argmax(1) + first
            going = (words != END) & (at < limits[rows])
            rows, words, memory = rows[going], words[going], tuple(part[:, going] for part in memory)
            written[rows, at] = words
            if not len(rows):
                break
        return written

    def _read(self, latent: Tensor, tokens: Tensor, memory: Any = None) -> tuple[Tensor, Any]:
        """Return the decoder's outputs and its LSTM state after `tokens`."""
        inputs = self.forwards.embedding(tokens) + self.before(latent)[:, None]
        with torch.autocast("cuda", enabled=False):  # as in Lstm.read
            hidden, memory = self.forwards.lstm(inputs.float(), memory)
        return hidden + self.after(latent)[:, None], memory

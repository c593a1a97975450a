"""A Transformer that learns to go from a search's input straight to its output."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from lightning_upsa.models.lm import with_end, with_start
from lightning_upsa.models.softmax import WordSoftmax
from lightning_upsa.models.stored import Stored
from lightning_upsa.text.vocabulary import PAD, UNKNOWN

NEVER = -1e4  # a log probability of minus infinity would make gradients NaN


class WordTransformer(Stored):
    """An encoder-decoder over the `words` most frequent words.

    With `copy` it can also point at the input's words (See et al., 2017). Its token ids are the search's, so an unknown
    word of the input is copied under its own id.
    """

    def __init__(self, words: int, layers: int, heads: int, size: int, dropout: float, copy: bool) -> None:
        super().__init__(words=words, layers=layers, heads=heads, size=size, dropout=dropout, copy=copy)
        self.words, self.size, self.copies = words, size, copy
        self.embedding = nn.Embedding(words, size)
        layer: dict[str, Any] = {
            "dim_feedforward": 2 * size,
            "dropout": dropout,
            "batch_first": True,
            "norm_first": True,
        }
        encoder, decoder = (
            nn.TransformerEncoderLayer(size, heads, **layer),
            nn.TransformerDecoderLayer(size, heads, **layer),
        )
        self.encoder = nn.TransformerEncoder(encoder, layers, nn.LayerNorm(size), enable_nested_tensor=False)
        self.decoder = nn.TransformerDecoder(decoder, layers, nn.LayerNorm(size))
        self.softmax = WordSoftmax(size, words, [512, 4096])
        self.query, self.gate = nn.Linear(size, size), nn.Linear(size, 1)

    def encode(self, source: Tensor) -> tuple[Tensor, Tensor]:
        """Return the input with END appended, and its encoding. (N, S) -> (N, S + 1), (N, S + 1, D)"""
        source = with_end(source)
        return source, self.encoder(self._embed(source), src_key_padding_mask=source == PAD)

    def forward(self, source: Tensor, memory: Tensor, output: Tensor) -> Tensor:
        """Return the log probability of each output, with its end, given `encode`'s two results. (N, L) -> (N,)"""
        targets, hidden = with_end(output), self._decode(source, memory, output)
        real = targets != PAD
        scores = hidden.new_zeros(targets.shape).masked_scatter(
            real, self.softmax(hidden[real], self._mask_unknown(targets[real]))
        )
        # The unknown word stands for very many, so one of them gets only a sliver of its probability.
        scores = scores - (targets >= self.words) * math.log(self.words)
        if self.copies:
            generating, pointing = self._copy(source, memory, hidden)
            copied = pointing.masked_fill(targets[:, :, None] != source[:, None], NEVER).logsumexp(2)
            scores = torch.logaddexp(scores + generating, copied)
        return (scores * real).sum(1)

    def next_words(self, source: Tensor, memory: Tensor, prefix: Tensor) -> tuple[Tensor, Tensor]:
        """Return the words that may follow each prefix, and their log probabilities, both as (N, W).

        A word that is listed several times gets all its probability at its first mention.
        """
        hidden = self._decode(source, memory, prefix)[:, -1:]
        scores = self.softmax.distribution(hidden[:, 0])
        words = torch.arange(self.words, device=source.device).expand_as(scores)
        if not self.copies:
            return words, scores
        generating, pointing = self._copy(source, memory, hidden)
        words, shares = torch.cat([words, source], 1), torch.cat([scores + generating, pointing[:, 0] + NEVER], 1).exp()
        first = (source[:, :, None] == source[:, None]).int().argmax(2)
        slots = torch.where(source < self.words, source, self.words + first)
        return words, shares.scatter_add(1, slots, pointing[:, 0].exp()).log()

    def _mask_unknown(self, tokens: Tensor) -> Tensor:
        return tokens.masked_fill(tokens >= self.words, UNKNOWN)

    def _embed(self, tokens: Tensor) -> Tensor:
        """Return word embeddings plus sinusoidal positions. (N, L) -> (N, L, D)"""
        rates = 300.0 ** -torch.linspace(0, 1, self.size // 2, device=tokens.device)
        angles = torch.arange(tokens.shape[1], device=tokens.device)[:, None] * rates
        return self.embedding(self._mask_unknown(tokens)) + torch.cat([angles.sin(), angles.cos()], 1)

    def _decode(self, source: Tensor, memory: Tensor, output: Tensor) -> Tensor:
        """Return the decoder's states before each word and before the end. (N, L) -> (N, L + 1, D)"""
        tokens = with_start(output)
        inputs = self._embed(tokens)
        if self.copies:
            # Show where in the input the last word stood, since a rare word's embedding cannot (Gu et al., 2016).
            same = (tokens[:, :, None] == source[:, None]).to(memory.dtype)
            inputs = inputs + same / same.sum(2, keepdim=True).clamp(min=1) @ memory
        causal = nn.Transformer.generate_square_subsequent_mask(tokens.shape[1], tokens.device)
        return self.decoder(inputs, memory, tgt_mask=causal, tgt_is_causal=True, memory_key_padding_mask=source == PAD)

    def _copy(self, source: Tensor, memory: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """Return the log probabilities of generating, (N, L), and of copying each input token, (N, L, S)."""
        gate = self.gate(hidden)
        attention = (self.query(hidden) @ memory.mT / self.size**0.5).masked_fill(source[:, None] == PAD, NEVER)
        return logsigmoid(gate[..., 0]), attention.log_softmax(2) + logsigmoid(-gate)

"""One direction of the LSTM with a cache, so that an edit pays only for the words that are read after it."""

import torch
from torch import Tensor
from torch.nn.utils.rnn import pack_padded_sequence

from lightning_upsa.models.kernels.linear import compiled_loops
from lightning_upsa.models.kernels.lstm_steps import LstmStep
from lightning_upsa.states.states import pad_to_width
from lightning_upsa.text.vocabulary import PAD, START


class LstmReader:
    """A cache of one direction's LSTM state after each prefix of each row. Tokens are given in reading order."""

    tokens: Tensor  # (B, L): what the cache has read
    memory: Tensor  # (B, L + 1, layers, 2, H): h and c after each number of words

    def __init__(self, step: LstmStep) -> None:
        self.step = step

    def reset(self, size: int, width: int) -> None:
        """Empty the cache, and make room for `size` rows of `width` words."""
        gates = self.step.gates
        self.tokens = torch.full((size, width), PAD, device=gates.device)
        self.memory = gates.new_zeros(size, width + 1, len(self.step.layers), 2, gates.shape[1] // 4)
        self.memory[:, 0] = self.step(self.tokens[:1, 0] + START, self.memory[:1, 0])

    def output(self, rows: Tensor, words_read: Tensor) -> Tensor:
        """Return the top layer's output after each row's first `words_read` words. (N,), (N,) -> (N, H)"""
        return self.memory[rows, words_read, -1, 0]

    def follow(self, tokens: Tensor) -> Tensor:
        """Update the cache, and return how many leading tokens of each row are unchanged, padding included."""
        tokens = pad_to_width(tokens, self.tokens.shape[1])
        kept = (tokens == self.tokens).cumprod(1).sum(1)
        rows, at, memory = self.advance(torch.arange(len(tokens), device=tokens.device), tokens, kept)
        self.tokens, self.memory[rows, at] = tokens, memory
        return kept

    def advance(self, rows: Tensor, tokens: Tensor, start: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Read each line of `tokens` on from `start`, up to which it is the same as the cached row.

        Returns, for every word read: its line, the number of words read with it, and the memory after it.
        """
        left = (tokens != PAD).sum(1) - start
        lines = (left > 0).nonzero().squeeze(1)
        if not len(lines):
            return lines, lines, self.memory[:0, 0]
        at = start[lines, None] + torch.arange(int(left.max()), device=rows.device)
        grid = torch.stack([lines[:, None].expand_as(at), at], 2)
        packed = pack_padded_sequence(grid, left[lines].cpu(), batch_first=True, enforce_sorted=False)
        (lines, at), sizes = packed.data.unbind(1), packed.batch_sizes.tolist()
        first = self.memory[rows[lines[: sizes[0]]], at[: sizes[0]]]
        return lines, at + 1, self.step.unroll(tokens[lines, at], sizes, first, compiled_loops(self.tokens))

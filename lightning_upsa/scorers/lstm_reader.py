"""One direction of the LSTM with a cache, so that an edit pays only for the words that are read after it."""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear
from torch.nn.utils.rnn import pack_padded_sequence

from lightning_upsa.models.lm import Lstm
from lightning_upsa.states.states import resized
from lightning_upsa.text.vocabulary import PAD, START


class LstmReader(nn.Module):
    """Tokens are given in reading order."""

    gates: Tensor  # (V, 4H): the first layer's input projection, as a table
    tokens: Tensor  # (B, L): what the cache has read
    memory: Tensor  # (B, L + 1, layers, 2, H): h and c after each number of words

    def __init__(self, model: Lstm) -> None:
        super().__init__()
        self.model = model
        weight, _, bias, more_bias = model.lstm.all_weights[0]
        self.register_buffer("gates", linear(model.embedding.weight, weight, bias + more_bias).detach())
        self.layers = nn.ModuleList()  # each takes its own output, after that of the layer below if there is one
        for layer, (weight, recurrent, bias, more_bias) in enumerate(model.lstm.all_weights):
            joined = torch.cat([weight, recurrent], 1) if layer else recurrent
            self.layers.append(product := nn.Linear(joined.shape[1], len(joined), bias=layer > 0, device="meta"))
            weights = {"weight": joined} | ({"bias": bias + more_bias} if layer else {})
            product.load_state_dict(weights, assign=True)
        self.layers.requires_grad_(False)

    def reset(self, size: int, width: int) -> None:
        lstm = self.model.lstm
        self.tokens = torch.full((size, width), PAD, device=self.gates.device)
        self.memory = self.gates.new_zeros(size, width + 1, lstm.num_layers, 2, lstm.hidden_size)
        self.memory[:, 0] = self._step(self.tokens[:1, 0] + START, self.memory[:1, 0])

    def output(self, rows: Tensor, words_read: Tensor) -> Tensor:
        """(N,), (N,) -> (N, H)"""
        return self.memory[rows, words_read, -1, 0]

    def follow(self, tokens: Tensor) -> Tensor:
        """Bring the cache up to date. Returns how many leading tokens of each row stayed, padding included."""
        tokens = resized(tokens, self.tokens.shape[1])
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
        steps = [self.memory[rows[lines[: sizes[0]]], at[: sizes[0]]]]
        for words in tokens[lines, at].split(sizes):
            steps.append(self._step(words, steps[-1][: len(words)]))
        return lines, at + 1, torch.cat(steps[1:])

    def _step(self, words: Tensor, before: Tensor) -> Tensor:
        """(N,), (N, layers, 2, H) -> (N, layers, 2, H)"""
        after, size = torch.empty_like(before), before.shape[3]
        for layer, product in enumerate(self.layers):
            if layer:
                gates = product(torch.cat([after[:, layer - 1, 0], before[:, layer, 0]], 1))
            else:
                gates = product(before[:, 0, 0]).add_(self.gates.index_select(0, words))
            new = gates[:, 2 * size : 3 * size].tanh()
            enter, forget, _, leave = gates.sigmoid_().split(size, 1)
            cell = torch.addcmul(new.mul_(enter), forget, before[:, layer, 1], out=after[:, layer, 1])
            torch.mul(leave, cell.tanh(), out=after[:, layer, 0])
        return after

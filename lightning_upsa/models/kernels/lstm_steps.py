"""The language model's weights, laid out for a search that reads one word at a time."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from lightning_upsa.models.kernels.int8 import BoundedLinear
from lightning_upsa.models.lm import BidirectionalLstm, Lstm
from lightning_upsa.text.tokens import is_word
from lightning_upsa.text.vocabulary import Vocabulary

WIDE = 128  # a narrower LSTM gains nothing from 8 bits


class LstmStep(nn.Module):
    """One time step of an `Lstm`, with one matrix product for each layer."""

    gates: Tensor  # (V, 4H): the first layer's input projection, as a table

    def __init__(self, model: Lstm) -> None:
        super().__init__()
        weight, _, bias, more_bias = model.lstm.all_weights[0]
        self.register_buffer("gates", linear(model.embedding.weight, weight, bias + more_bias).detach())
        self.layers = nn.ModuleList()  # each takes its own output, after that of the layer below if there is one
        for layer, (weight, recurrent, bias, more_bias) in enumerate(model.lstm.all_weights):
            joined = torch.cat([weight, recurrent], 1) if layer else recurrent
            self.layers.append(product := nn.Linear(joined.shape[1], len(joined), bias=layer > 0, device="meta"))
            weights = {"weight": joined} | ({"bias": bias + more_bias} if layer else {})
            product.load_state_dict(weights, assign=True)
        self.layers.requires_grad_(False)

    def unroll(self, words: Tensor, sizes: list[int], first: Tensor, loops: Any) -> Tensor:
        """Return the state after each word of a packed sequence, starting from `first`. -> (N, layers, 2, H)

        `sizes` is the number of words in each time step.
        """
        if loops is None:
            steps = [first]
            for step_words in words.split(sizes):
                steps.append(self(step_words, steps[-1][: len(step_words)]))
            return torch.cat(steps[1:])
        memory = torch.cat([first, first.new_empty(len(words), *first.shape[1:])])
        outputs, cells, table, ids = memory[:, :, 0].unbind(1), memory.numpy(), self.gates.numpy(), words.numpy()
        was, at = 0, len(first)
        for size in sizes:
            old, new = slice(was, was + size), slice(at, at + size)
            for layer, product in enumerate(self.layers):
                inputs = torch.cat([outputs[layer - 1][new], outputs[layer][old]], 1) if layer else outputs[0][old]
                loops.lstm_gates(
                    product(inputs).numpy(), table, ids[at - len(first) :][:size], cells[old], cells[new], layer
                )
            was, at = at, at + size
        return memory[len(first) :]

    def forward(self, words: Tensor, before: Tensor) -> Tensor:
        """Return the state after one more word. (N,), (N, layers, 2, H) -> (N, layers, 2, H)"""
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


class SteppedLm(nn.Module):
    """A `BidirectionalLstm` with an `LstmStep` for each direction, and the unigram log probabilities."""

    unigram: Tensor
    banned: Tensor  # minus infinity for what is no word

    def __init__(self, lm: BidirectionalLstm, vocabulary: Vocabulary, int8: bool = False) -> None:
        super().__init__()
        self.lm, self.forwards, self.backwards = lm, LstmStep(lm.forwards), LstmStep(lm.backwards)
        self.register_buffer("unigram", (torch.tensor(vocabulary.counts) + 1.0).log().log_softmax(0))
        self.register_buffer("banned", torch.tensor([0.0 if is_word(w) else -torch.inf for w in vocabulary.words]))
        if int8 and lm.forwards.lstm.hidden_size >= WIDE:
            for step, direction in ((self.forwards, lm.forwards), (self.backwards, lm.backwards)):
                step.layers = nn.ModuleList(map(BoundedLinear, step.layers))
                direction.softmax.head = BoundedLinear(direction.softmax.head)  # type: ignore[assignment]

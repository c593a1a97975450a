"""The language model as the search uses it: with cached activations, an edit pays only for the words after it."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad
from torch.nn.utils.rnn import pack_padded_sequence

from lightning_upsa.models.lm import LanguageModel, Lstm, reverse, with_end, with_start
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.states import States, resized
from lightning_upsa.text.tokens import is_word
from lightning_upsa.text.vocabulary import END, PAD, UNKNOWN, Vocabulary

SPARE_GAPS = 12  # room for sentences to grow before the caches must be made again


class LstmScorer(nn.Module):
    """A `Scorer` and a `Proposer`. The caches are indexed by row and gap: gap i lies before word i."""

    seen: States | None
    unigram: Tensor
    banned: Tensor
    memory: Tensor  # (B, L + 1, 2, layers, H): the forward h and c after reading up to the gap
    ahead: Tensor  # (B, L + 1, H): the backward output after reading back to the gap
    prefix: Tensor  # (B, L + 2): the log probability up to the gap; the last is the whole sentence's

    def __init__(self, lm: LanguageModel, vocabulary: Vocabulary, common_words: int | None = None) -> None:
        super().__init__()
        self.lm, self.seen = lm, None
        self.register_buffer("unigram", (torch.tensor(vocabulary.counts) + 1.0).log().log_softmax(0))
        words = vocabulary.words[: common_words and max(common_words, END + 2)]
        self.register_buffer("banned", torch.tensor([0.0 if is_word(word) else -torch.inf for word in words]))

    def current(self, states: States) -> Tensor:
        self._follow(states)
        return self.prefix[:, -1]

    def log_prob(self, candidates: Candidates) -> Tensor:
        scores = self.current(candidates.states)[candidates.rows, None].expand_as(candidates.valid).clone()
        r, c = (~candidates.unchanged).nonzero(as_tuple=True)
        if len(r):
            scores[r, c] = self._rescore(candidates.take(r, c))
        return scores

    def shortlist(
        self, states: States, rows: Tensor, start: Tensor, stop: Tensor, count: int, extra: Tensor
    ) -> tuple[Tensor, Tensor]:
        common, (left, right) = len(self.banned), self._sides(states, rows, start, stop)
        forward = self.lm.forwards.softmax.distribution(left, common)
        backward = self.lm.backwards.softmax.distribution(right, common)
        best = (forward + backward).add_(self.banned).topk(min(count, common), sorted=False)
        words = torch.cat([resized(best.indices.masked_fill(best.values.isinf(), PAD), count), extra], 1)

        def lift(distribution: Tensor, tokens: Tensor) -> Tensor:
            """How much likelier one side makes a word. A rare word is taken to behave like an unknown one."""
            tokens = tokens.masked_fill(tokens >= common, UNKNOWN)
            return distribution.gather(1, tokens) - self.unigram[tokens]

        def fit(tokens: Tensor) -> Tensor:
            return self.unigram[self._known(tokens)] + lift(forward, tokens) + lift(backward, tokens)

        framed = pad(with_end(states.tokens[rows]), (1, 0), value=END)
        before, old = framed.gather(1, start[:, None]), framed.gather(1, start[:, None] + 1)
        empty = (lift(forward, old) + lift(backward, before)) / 2
        return words, fit(words) - torch.where((stop > start)[:, None], fit(old), empty)

    def _sides(self, states: States, rows: Tensor, start: Tensor, stop: Tensor) -> tuple[Tensor, Tensor]:
        """What each direction has read on reaching a span. -> (R, H), (R, H)"""
        self._follow(states)
        return self.memory[rows, start, 0, -1], self.ahead[rows, stop]

    def _known(self, tokens: Tensor) -> Tensor:
        return tokens.masked_fill(tokens >= len(self.unigram), UNKNOWN)

    def _rescore(self, singles: Candidates) -> Tensor:
        """Go on from the cached prefix of each candidate, all in one pass. -> (N,)"""
        model, rows, start = self.lm.forwards, singles.rows, singles.start[:, 0]
        ended = with_end(self._known(singles.tokens[:, 0]))
        left = singles.lengths[:, 0] - start
        at = start[:, None] + torch.arange(int(left.max()) + 1, device=rows.device)
        rest = ended.gather(1, at.clamp(max=ended.shape[1] - 1))
        memory = self.memory[rows, start]
        hidden, targets, owners = [memory[:, 0, -1]], [rest[:, 0]], [torch.arange(len(rows), device=rows.device)]
        going = left.argsort(descending=True)[: int((left > 0).sum())]
        if len(going):
            columns = torch.stack([rest[going, :-1], rest[going, 1:], going[:, None].expand(-1, at.shape[1] - 1)], 2)
            packed = pack_padded_sequence(columns, left[going].cpu(), batch_first=True)
            h, c = memory[going].permute(1, 2, 0, 3).contiguous()
            hidden.append(model.lstm(packed._replace(data=model.embedding(packed.data[:, 0])), (h, c))[0].data)
            targets.append(packed.data[:, 1])
            owners.append(packed.data[:, 2])
        return self.prefix[rows, start].index_add(
            0, torch.cat(owners), model.softmax(torch.cat(hidden), torch.cat(targets))
        )

    def _follow(self, states: States) -> None:
        """Bring the caches up to date, reading only the rows that moved."""
        if states is self.seen:
            return
        size, width = states.tokens.shape
        if self.seen is None or self.seen.sources is not states.sources or width >= self.ahead.shape[1]:
            lstm, gaps = self.lm.forwards.lstm, width + SPARE_GAPS
            self.memory = self.unigram.new_empty(size, gaps, 2, lstm.num_layers, lstm.hidden_size)
            self.ahead = self.unigram.new_empty(size, gaps, lstm.hidden_size)
            self.prefix = self.unigram.new_empty(size, gaps + 1)
            rows = torch.arange(size, device=states.tokens.device)
        else:
            rows = (states.tokens != resized(self.seen.tokens, width)).any(1).nonzero().squeeze(1)
        self.seen = states
        if len(rows):
            self._read(rows, self._known(states.tokens[rows]), states.lengths[rows])

    def _read(self, rows: Tensor, tokens: Tensor, lengths: Tensor) -> None:
        width = int(lengths.max())
        tokens = tokens[:, :width]
        memory, targets = _unroll(self.lm.forwards, tokens), with_end(tokens)
        real = targets != PAD
        scores = self.lm.forwards.softmax(memory[:, :, 0, -1][real], targets[real])
        scores = resized(scores.new_zeros(real.shape).masked_scatter(real, scores), self.prefix.shape[1] - 1)
        self.memory[rows, : width + 1], self.prefix[rows] = memory, pad(scores.cumsum(1), (1, 0))
        words_after = (lengths[:, None] - torch.arange(width + 1, device=rows.device)).clamp(min=0)
        backward = self.lm.backwards.read(reverse(tokens))
        self.ahead[rows, : width + 1] = backward[torch.arange(len(rows), device=rows.device)[:, None], words_after]


def _unroll(model: Lstm, tokens: Tensor) -> Tensor:
    """h and c at every position, which nn.LSTM does not give. (N, L) -> (N, L + 1, 2, layers, H)"""
    inputs, layers = model.embedding(with_start(tokens)), []
    for weights in model.lstm.all_weights:
        state = (inputs.new_zeros(len(tokens), model.lstm.hidden_size),) * 2
        steps = []
        for step in inputs.unbind(1):
            state = torch.lstm_cell(step, state, *weights)
            steps.append(torch.stack(state, 1))
        layers.append(torch.stack(steps, 1))
        inputs = layers[-1][:, :, 0]
    return torch.stack(layers, 3)

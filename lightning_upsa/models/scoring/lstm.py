"""The language model as the search uses it."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from lightning_upsa.models.kernels.linear import compiled_loops
from lightning_upsa.models.kernels.lstm_steps import SteppedLm
from lightning_upsa.models.lm import reverse, with_end
from lightning_upsa.models.scoring.lstm_reader import LstmReader
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.noise import scramble
from lightning_upsa.states.states import States, pad_to_width
from lightning_upsa.text.vocabulary import END, PAD, UNKNOWN

NEW_WORD = 3.0  # the unknown word stands for many, so one that an edit brings in pays this much more
REMEMBERED = 512  # scores for each chain, in a hash table
SPARE_WORDS = 12  # room for sentences to grow before the caches must be made again


class LstmScorer:
    """A `Scorer` and a `WordProposer` on the run's LSTM, which caches each chain's prefixes."""

    unknown = 0.0  # it scores them as one word
    seen: States | None
    scores: Tensor  # (B, L + 1): the log probability of each state's words and end

    def __init__(self, model: SteppedLm, common_words: int | None = None) -> None:
        self.lm, self.unigram, self.seen = model.lm, model.unigram, None
        self.forwards, self.backwards = LstmReader(model.forwards), LstmReader(model.backwards)
        self.banned = model.banned[: common_words and max(common_words, END + 2)]

    def current(self, states: States) -> Tensor:
        self._follow(states)
        return self.scores.sum(1) - self._surcharge(states.tokens, states.sources.lengths)

    def log_prob(self, candidates: Candidates) -> Tensor:
        scores = self.current(candidates.states)[candidates.rows, None].expand_as(candidates.valid).clone()
        # Most steps are rejected, so a chain meets the same candidates again.
        tokens = candidates.tokens
        keys = (tokens * scramble(torch.arange(1, tokens.shape[2] + 1, device=tokens.device))).sum(2)
        slots = candidates.rows[:, None] * REMEMBERED + scramble(keys) % REMEMBERED
        known = self.keys[slots] == keys
        scores = torch.where(known & ~candidates.unchanged, self.remembered[slots], scores)
        r, c = (~candidates.unchanged & ~known).nonzero(as_tuple=True)
        if len(r):
            scores[r, c] = self._rescore(candidates.take(r, c))
            self.keys[slots[r, c]] = keys[r, c]
            kept = self.keys[slots] == keys  # of several for one slot, any may have won
            self.remembered[slots[kept]] = scores[kept]
        return scores

    def log_prob_backwards(self, candidates: Candidates) -> Tensor:
        return (
            self.lm.backwards(reverse(self._mask_unknown(candidates.tokens.flatten(0, 1))))
            .sum(1)
            .view(candidates.valid.shape)
        )

    def guess(self, candidates: Candidates) -> Tensor | None:
        """Return a hopeful guess, in which the span and the next word cost nothing. It cannot rank rival candidates."""
        if not candidates.lone:
            return None
        current, at = self.current(candidates.states), torch.arange(self.scores.shape[1], device=self.scores.device)
        touched = (candidates.start <= at) & (at <= candidates.stop)
        return current[candidates.rows, None] - (self.scores[candidates.rows] * touched).sum(1, keepdim=True)

    def shortlist(
        self, states: States, rows: Tensor, start: Tensor, stop: Tensor, count: int, extra: Tensor
    ) -> tuple[Tensor, Tensor]:
        common, (left, right) = len(self.banned), self._sides(states, rows, start, stop)
        forward = self.lm.forwards.softmax.distribution(left, common, loops := compiled_loops(states.tokens))
        backward = self.lm.backwards.softmax.distribution(right, common, loops)
        if loops:
            words = torch.from_numpy(loops.best_sums(forward.numpy(), backward.numpy(), self.banned.numpy(), count))
        else:
            best = (forward + backward).add_(self.banned).topk(min(count, common), sorted=False)
            words = pad_to_width(best.indices.masked_fill(best.values.isinf(), PAD), count)
        words = torch.cat([words, extra], 1)

        def lift(distribution: Tensor, tokens: Tensor) -> Tensor:
            """Return the log ratio by which one side's context makes each word likelier than its unigram.

            A rare word is taken to behave like an unknown one.
            """
            tokens = tokens.masked_fill(tokens >= common, UNKNOWN)
            return distribution.gather(1, tokens) - self.unigram[tokens]

        def fit(tokens: Tensor) -> Tensor:
            return self.unigram[self._mask_unknown(tokens)] + lift(forward, tokens) + lift(backward, tokens)

        framed = pad(with_end(states.tokens[rows]), (1, 0), value=END)
        before, old = framed.gather(1, start[:, None]), framed.gather(1, start[:, None] + 1)
        empty = (lift(forward, old) + lift(backward, before)) / 2
        return words, fit(words) - torch.where((stop > start)[:, None], fit(old), empty)

    def _sides(self, states: States, rows: Tensor, start: Tensor, stop: Tensor) -> tuple[Tensor, Tensor]:
        """Return each direction's output on reaching a span. -> (R, H), (R, H)"""
        self._follow(states)
        return self.forwards.output(rows, start), self.backwards.output(rows, states.lengths[rows] - stop)

    def _mask_unknown(self, tokens: Tensor) -> Tensor:
        return tokens.masked_fill(tokens >= len(self.unigram), UNKNOWN)

    def _surcharge(self, tokens: Tensor, source_lengths: Tensor) -> Tensor:
        """Return each sentence's penalty for unknown words that its input lacks. (N, L), (N,) -> (N,)"""
        return NEW_WORD * (tokens >= len(self.unigram) + source_lengths[:, None]).sum(1)

    def _rescore(self, singles: Candidates) -> Tensor:
        """Return the candidates' log probabilities, continuing from their cached prefixes in one pass. -> (N,)"""
        rows, start, tokens = singles.rows, singles.start[:, 0], self._mask_unknown(singles.tokens[:, 0])
        lines, at, memory = self.forwards.advance(rows, tokens, start)
        lines, at = torch.cat([torch.arange(len(rows), device=rows.device), lines]), torch.cat([start, at])
        hidden = torch.cat([self.forwards.output(rows, start), memory[:, -1, 0]])
        prefix = pad(self.scores.cumsum(1), (1, 0))[rows, start]
        prefix = prefix - self._surcharge(singles.tokens[:, 0], singles.states.sources.lengths[rows])
        return prefix.index_add(0, lines, self._scores(hidden, with_end(tokens)[lines, at]))

    def _scores(self, hidden: Tensor, targets: Tensor) -> Tensor:
        return self.lm.forwards.softmax(hidden, targets, compiled_loops(self.scores))

    def _follow(self, states: States) -> None:
        """Bring the caches and `scores` up to date with the chains' current states."""
        if states is self.seen:
            return
        size, width = states.tokens.shape
        if self.seen is None or self.seen.sources is not states.sources or width >= self.scores.shape[1]:
            self.forwards.reset(size, width + SPARE_WORDS)
            self.backwards.reset(size, width + SPARE_WORDS)
            self.keys, self.remembered = (
                states.tokens.new_zeros(size * REMEMBERED),
                self.unigram.new_zeros(size * REMEMBERED),
            )
            self.scores = self.unigram.new_zeros(size, width + SPARE_WORDS + 1)
        self.seen, tokens = states, self._mask_unknown(states.tokens)
        self.backwards.follow(reverse(tokens))
        kept, targets = self.forwards.follow(tokens), with_end(self.forwards.tokens)
        stale = torch.arange(targets.shape[1], device=kept.device) >= kept[:, None]
        rows, at = (stale & (targets != PAD)).nonzero(as_tuple=True)
        self.scores.masked_fill_(stale, 0)
        self.scores[rows, at] = self._scores(self.forwards.output(rows, at), targets[rows, at])

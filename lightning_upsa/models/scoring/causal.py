"""Fluency from any causal language model."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from lightning_upsa.models.causal import Reader, Reading
from lightning_upsa.models.pieces import longest_input
from lightning_upsa.models.scoring.prose import all_prose
from lightning_upsa.models.scoring.protocols import SPELLED_OUT
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.states import States
from lightning_upsa.text.tokens import shared_prefix

CACHED_CHARACTERS = 24_000  # the most characters of candidates whose readings are kept: some 200 MB
OPTIMISM = 2.0  # added to each guess, since a candidate whose guess is too low is never scored
UNSCORED_PIECE = -4.0  # the log probability that a guess assumes for a piece that it has not scored


class CausalScorer:
    """A `Scorer`. A sentence is scored as it would be printed, between the start of a document and a line break."""

    unknown = SPELLED_OUT

    def __init__(self, reader: Reader) -> None:
        tokenizer = reader.tokenizer
        self.reader, self.tokenizer, self.limit = reader, tokenizer, longest_input(reader.model, tokenizer)
        starts = (tokenizer.bos_token_id, tokenizer.eos_token_id, tokenizer.cls_token_id, 0)
        self.start = next(piece for piece in starts if piece is not None)
        self.seen: States | None = None
        self.texts: list[str] = []  # of the states
        self.known: dict[str, float] = {}  # every text that this batch has scored
        self.each: dict[str, Tensor] = {}  # the same, piece by piece, which the critic asks for
        self.readings: dict[int, tuple[str, Reading]] = {}  # each row's last state that was read
        self.recent: dict[str, Reading] = {}  # of the last candidates, since a chain may move to one

    def pieces(self, texts: Sequence[str]) -> list[list[int]]:
        """Return each text's piece ids, between the start of a document and a line break."""
        if not texts:
            return []
        lines = self.tokenizer([text + "\n" for text in texts], add_special_tokens=False, verbose=False)["input_ids"]
        return [[self.start, *(line or [self.start])] for line in lines]

    def scores(self, texts: Sequence[str]) -> dict[str, Tensor]:
        """Return the log probability of each piece of each text, as far as the model's window reaches."""
        distinct = [text for text in dict.fromkeys(texts) if text not in self.each]
        lines = [line[: self.limit] for line in self.pieces(distinct)]
        readings = self.reader.read(lines, [None] * len(lines), keep=False)
        new = {text: reading.scores for text, reading in zip(distinct, readings, strict=True)}
        return {text: new[text] if text in new else self.each[text] for text in texts}

    def current(self, states: States) -> Tensor:
        self._follow(states)
        self._read_states([row for row, text in enumerate(self.texts) if text not in self.known])
        return torch.tensor([self.known[text] for text in self.texts], device=states.tokens.device)

    def log_prob(self, candidates: Candidates) -> Tensor:
        rows, texts = self._rows_and_texts(candidates)
        self._read_states([row for row, text in zip(rows, texts, strict=True) if text not in self.known])
        new = {text: row for row, text in zip(rows, texts, strict=True) if text not in self.known}
        keep = sum(map(len, new)) <= CACHED_CHARACTERS
        readings = self._read(list(new), list(new.values()), keep)
        self.recent = dict(zip(new, readings, strict=True)) if keep else {}
        return _scatter_valid(
            torch.tensor([self.known[text] for text in texts], device=candidates.rows.device), candidates
        )

    log_prob_backwards = log_prob

    def guess(self, candidates: Candidates) -> Tensor:
        """Return an estimate of `log_prob` with no pass of the model.

        The first piece that differs is scored from the cached hidden state, and `_estimate_change` covers the rest.
        """
        rows, texts = self._rows_and_texts(candidates)
        self._read_states([row for row, text in zip(rows, texts, strict=True) if text not in self.known])
        guesses = [self.known.get(text, 0.0) for text in texts]
        new = [index for index, text in enumerate(texts) if text not in self.known]
        read = {rows[index]: self.readings[rows[index]][1].scores for index in new}
        scores = dict(zip(read, pad_sequence([*read.values()], batch_first=True).tolist() if read else [], strict=True))
        contexts, pairs = [], []
        for index, line in zip(new, self.pieces([texts[index] for index in new]), strict=True):
            reading = self.readings[rows[index]][1]
            at = min(shared_prefix(line, reading.pieces), len(line) - 1, len(reading.pieces) - 1)
            guesses[index] = (
                self.known[self.texts[rows[index]]]
                + OPTIMISM
                + _estimate_change(reading.pieces, scores[rows[index]], line, at)
            )
            assert reading.hidden is not None
            contexts.append(reading.hidden[at - 1])
            pairs.append((line[at], reading.pieces[at]))
        found = torch.tensor(guesses, device=candidates.rows.device)
        if new:
            found[new] += self.reader.log_odds(torch.stack(contexts), candidates.rows.new_tensor(pairs))
        return _scatter_valid(found, candidates)

    def _rows_and_texts(self, candidates: Candidates) -> tuple[list[int], list[str]]:
        """Return the rows and the texts of the valid candidates."""
        self._follow(candidates.states)
        valid = candidates.valid
        rows = candidates.rows[:, None].expand_as(valid)[valid]
        return rows.tolist(), all_prose(
            candidates.states.sources, rows, candidates.tokens[valid], candidates.origin[valid]
        )

    def _follow(self, states: States) -> None:
        """Track the chains' current states, and clear the caches when a new batch begins."""
        if states is not self.seen:
            sources = states.sources
            if self.seen is None or self.seen.sources is not sources:
                self.known, self.each, self.readings = {}, {}, {}
            self.seen = states
            self.texts = all_prose(
                sources, torch.arange(len(states.tokens), device="cpu"), states.tokens, states.origin
            )
            self.readings |= {row: (t, self.recent[t]) for row, t in enumerate(self.texts) if t in self.recent}
            self.recent = {}

    def _read_states(self, rows: list[int]) -> None:
        """Bring these rows' cached prefixes up to date. Chains at one text share a reading."""
        ready = dict(self.readings.values())
        stale = {self.texts[row]: row for row in rows if self.texts[row] not in ready}
        ready |= zip(stale, self._read(list(stale), list(stale.values()), keep=True), strict=True)
        self.readings |= {row: (text, ready[text]) for row, text in enumerate(self.texts) if text in ready}

    def _read(self, texts: list[str], rows: list[int], keep: bool) -> list[Reading]:
        """Score the texts, cache their scores, and return their readings.

        A text that is longer than the model's window is read in several windows, and the first is returned.
        """
        jobs = [
            (text, line[at : at + self.limit], self.readings[row][1] if row in self.readings and not at else None)
            for text, row, line in zip(texts, rows, self.pieces(texts), strict=True)
            for at in range(0, len(line) - 1, self.limit - 1)
        ]
        readings = self.reader.read([line for _, line, _ in jobs], [known for *_, known in jobs], keep)
        sums = torch.stack([reading.scores.sum() for reading in readings]).tolist() if jobs else []
        totals, firsts = dict.fromkeys(texts, 0.0), dict[str, Reading]()
        for (text, *_), reading, total in zip(jobs, readings, sums, strict=True):
            totals[text] += total
            firsts.setdefault(text, reading)
        self.known |= {text: total for text, total in totals.items() if text not in self.known}
        self.each |= {text: reading.scores for text, reading in firsts.items()}
        return list(firsts.values())


def _estimate_change(old: Sequence[int], scores: list[float], new: Sequence[int], at: int) -> float:
    """Return the estimated change in log probability, apart from the piece at `at`.

    A piece that has only moved is taken to score as it did.
    """
    kept = shared_prefix(old[at:][::-1], new[at:][::-1])
    gone, came = range(at + 1, min(len(old) - kept + 1, len(old))), new[at + 1 : len(new) - kept + 1]
    before = {old[index]: scores[index - 1] for index in gone}
    assumed = [before.get(piece, UNSCORED_PIECE) for piece in came]
    return (
        sum(assumed[:-1])
        + sum((score + UNSCORED_PIECE) / 2 for score in assumed[-1:])
        - sum(scores[index - 1] for index in gone)
    )


def _scatter_valid(found: Tensor, candidates: Candidates) -> Tensor:
    """Return the valid candidates' scores in their places, with 0 elsewhere. (N,) -> (R, C)"""
    return found.new_zeros(candidates.valid.shape).masked_scatter(candidates.valid, found)

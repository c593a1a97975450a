"""The input sentences of a batch, one row for each chain."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import torch
from torch import Tensor

from lightning_upsa.text.styles import PROSE, Style
from lightning_upsa.text.tokens import Sentence, Words
from lightning_upsa.text.vocabulary import PAD, Vocabulary


def pad(rows: Sequence[Sequence[int]], value: int = PAD) -> Tensor:
    """Return the rows as one tensor on the CPU, padded with `value`. (rows, longest)"""
    width = max([1, *map(len, rows)])
    return torch.tensor([[*row, *[value] * (width - len(row))] for row in rows], dtype=torch.long, device="cpu")


@dataclass(frozen=True, eq=False)
class Sources:
    """The input sentences with their word ids, and the conversions between ids, words and text."""

    sentences: Sequence[Sentence]
    vocabulary: Vocabulary
    tokens: Tensor  # (B, L). An unknown word has an id of its own, past the vocabulary's end.
    style: Style = PROSE

    @classmethod
    def encode(
        cls,
        sentences: Sequence[Sentence],
        vocabulary: Vocabulary,
        device: torch.device | str = "cpu",
        style: Style = PROSE,
    ) -> Self:
        """Return the sentences as a batch, with their word ids on `device`."""
        rows = [vocabulary.encode_against(sentence.words, sentence.words) for sentence in sentences]
        return cls(sentences, vocabulary, pad(rows).to(device), style)

    @cached_property
    def lengths(self) -> Tensor:
        """Return each sentence's length in tokens. (B,)"""
        return (self.tokens != PAD).sum(1)

    @cached_property
    def first(self) -> Tensor:
        """Return whether each token is the first mention of its word in the sentence. (B, L)"""
        same = self.tokens[:, :, None] == self.tokens[:, None, :]
        return ~same.tril(-1).any(2) & (self.tokens != PAD)

    def tensor(self, rows: Sequence[Sequence[int]], value: int = PAD) -> Tensor:
        """Return per-sentence lists as a padded tensor on the batch's device."""
        return pad(rows, value).to(self.tokens.device)

    @cached_property
    def _unknown_words(self) -> list[list[str]]:
        """Return what each row's ids past the vocabulary's end stand for: its sentence's words, then those of edits."""
        return [list(sentence.words) for sentence in self.sentences]

    def ids(self, row: int, words: Sequence[str]) -> list[int]:
        """Return the ids of some words in one row. An unknown word that is new to the row is given the next id."""
        known, own = self.vocabulary.ids, self._unknown_words[row]
        own += dict.fromkeys(word for word in words if word not in known and word not in own)
        return [known.get(word) or len(self.vocabulary) + own.index(word) for word in words]

    def words(self, row: int, tokens: Sequence[int]) -> Words:
        """Return the words that some ids stand for in one row, without padding."""
        known, own, size = self.vocabulary.words, self._unknown_words[row], len(self.vocabulary)
        return tuple([known[token] if token < size else own[token - size] for token in tokens if token != PAD])

    def text(self, row: int, words: Sequence[str], origin: Sequence[int]) -> str:
        """Return a row's rewritten words as text. `origin` gives each word's position in the source, or NEW."""
        return self.style.write(self.sentences[row], words, origin, self.vocabulary)

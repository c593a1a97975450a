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
    """(rows, longest)"""
    width = max([1, *map(len, rows)])
    return torch.tensor([[*row, *[value] * (width - len(row))] for row in rows], dtype=torch.long, device="cpu")


@dataclass(frozen=True, eq=False)
class Sources:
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
        rows = [vocabulary.encode_against(sentence.words, sentence.words) for sentence in sentences]
        return cls(sentences, vocabulary, pad(rows).to(device), style)

    @cached_property
    def lengths(self) -> Tensor:
        return (self.tokens != PAD).sum(1)

    @cached_property
    def first(self) -> Tensor:
        """(B, L): whether a token is the first of its word in the sentence."""
        same = self.tokens[:, :, None] == self.tokens[:, None, :]
        return ~same.tril(-1).any(2) & (self.tokens != PAD)

    def tensor(self, rows: Sequence[Sequence[int]], value: int = PAD) -> Tensor:
        """Per-sentence lists from the host, padded and on the batch's device."""
        return pad(rows, value).to(self.tokens.device)

    @cached_property
    def _own(self) -> list[list[str]]:
        """What each row's ids past the vocabulary's end stand for: its sentence's words, then those of edits."""
        return [list(sentence.words) for sentence in self.sentences]

    def ids(self, row: int, words: Sequence[str]) -> list[int]:
        known, own = self.vocabulary.ids, self._own[row]
        own += dict.fromkeys(word for word in words if word not in known and word not in own)
        return [known.get(word) or len(self.vocabulary) + own.index(word) for word in words]

    def words(self, row: int, tokens: Sequence[int]) -> Words:
        known, own, size = self.vocabulary.words, self._own[row], len(self.vocabulary)
        return tuple([known[token] if token < size else own[token - size] for token in tokens if token != PAD])

    def text(self, row: int, words: Sequence[str], origin: Sequence[int]) -> str:
        return self.style.write(self.sentences[row], words, origin, self.vocabulary)

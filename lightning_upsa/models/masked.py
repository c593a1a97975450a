"""Ask a masked language model which words fit a gap."""

from typing import Any

import torch
from torch import Tensor, nn

from lightning_upsa.models.pieces import by_length, longest_input, predicting_at
from lightning_upsa.states.sources import pad
from lightning_upsa.states.states import pad_to_width
from lightning_upsa.text.tokens import is_word
from lightning_upsa.text.vocabulary import PAD, UNKNOWN, Vocabulary

GAP = "\ue000"  # stands for the missing word while a sentence is written out
RARE = -12.0  # the log probability of a word that is not one piece

Question = tuple[str, tuple[int, ...]]  # a text with a gap, and some words to ask about


class MaskedLm(nn.Module):
    """A masked language model that proposes only those vocabulary words that are a single piece."""

    pieces: Tensor  # (2, V): each word's piece inside a sentence and at its start, or -1

    def __init__(self, model: Any, tokenizer: Any, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.model, self.tokenizer = model, tokenizer
        framed = tokenizer("a", return_special_tokens_mask=True)
        ids, first = framed["input_ids"], framed["special_tokens_mask"].index(0)
        self.opening, self.closing = ids[:first], ids[first + framed["special_tokens_mask"].count(0) :]
        self.reach = (longest_input(model, tokenizer) - len(ids) - 2) // 2  # the pieces that it sees on each side
        forms = [form if is_word(form) else "" for form in vocabulary.forms]
        tables = (self._encode([" " + form for form in forms]), self._encode([f[:1].upper() + f[1:] for f in forms]))
        whole = [[p[0] if len(p) == 1 and p[0] != tokenizer.unk_token_id else -1 for p in table] for table in tables]
        self.register_buffer("pieces", torch.tensor(whole).masked_fill(torch.tensor([not f for f in forms]), -1))

    def forward(self, keys: list[Question], count: int) -> dict[Question, tuple[Tensor, Tensor]]:
        """Return, for each question, the `count` likeliest words and those asked about, and their log probabilities."""
        found: dict[Question, tuple[Tensor, Tensor]] = {}
        sides = [text.partition(GAP)[::2] for text, _ in keys]
        lefts = [[*self.opening, *left[-self.reach :]] for left in self._encode([left.rstrip() for left, _ in sides])]
        rights = [[*right[: self.reach], *self.closing] for right in self._encode([right for _, right in sides])]
        lines = [[*left, self.tokenizer.mask_token_id, *right] for left, right in zip(lefts, rights, strict=True)]
        for batch in by_length([*map(len, lines)], self.model):
            ids = pad([lines[index] for index in batch], -1).to(self.pieces.device)
            gaps = ids.new_tensor([len(lefts[index]) for index in batch])
            wanted = torch.arange(ids.shape[1], device=ids.device) == gaps[:, None]
            with predicting_at(self.model, wanted) as given:
                filler = self.tokenizer.pad_token_id or 0
                logits = self.model(input_ids=ids.masked_fill(ids < 0, filler), attention_mask=(ids >= 0).long()).logits
            pieces = self.pieces[(gaps == len(self.opening)).long()]
            scores = (logits[0] if given else logits[wanted]).log_softmax(1).gather(1, pieces.clamp(min=0))
            best = scores.masked_fill(pieces < 0, -torch.inf).topk(min(count, scores.shape[1]))
            others = ids.new_tensor([keys[index][1] for index in batch])
            words = torch.cat([pad_to_width(best.indices.masked_fill(best.values.isinf(), PAD), count), others], 1)
            scores = scores.masked_fill(pieces < 0, RARE).gather(
                1, words.masked_fill(words >= scores.shape[1], UNKNOWN)
            )
            found.update(zip([keys[index] for index in batch], zip(words, scores, strict=True), strict=True))
        return found

    def _encode(self, texts: list[str]) -> list[list[int]]:
        return self.tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"] if texts else []

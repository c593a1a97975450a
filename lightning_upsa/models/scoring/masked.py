"""Word proposals from any masked language model."""

import torch
from torch import Tensor

from lightning_upsa.models.masked import GAP, MaskedLm, Question
from lightning_upsa.models.scoring.prose import prose
from lightning_upsa.states.sources import Sources
from lightning_upsa.states.states import States, pad_to_width
from lightning_upsa.text.alignment import NEW
from lightning_upsa.text.vocabulary import PAD

EMPTY = 4.0  # the model takes it as given that a word is missing, so an insertion pays this much more


class MaskedProposer:
    """A `WordProposer` that masks the span, and caches the model's answers for one batch."""

    def __init__(self, model: MaskedLm) -> None:
        self.model = model
        self.sources: Sources | None = None
        self.known: dict[tuple[int, Question], tuple[Tensor, Tensor]] = {}  # a chain that stays put asks again

    def shortlist(
        self, states: States, rows: Tensor, start: Tensor, stop: Tensor, count: int, extra: Tensor
    ) -> tuple[Tensor, Tensor]:
        sources, tokens = states.sources, states.tokens[rows]
        if sources is not self.sources:
            self.sources, self.known = sources, {}
        old = pad_to_width(tokens, tokens.shape[1] + 1).gather(1, start[:, None]) * (stop > start)[:, None]
        asked, keys = torch.cat([extra, old], 1), []
        columns = (rows, tokens, states.origin[rows], start, stop, asked)
        for row, ids, origin, a, b, others in zip(*(column.tolist() for column in columns), strict=True):
            around = sources.words(row, ids)
            text = prose(sources, row, (*around[:a], GAP, *around[b:]), [*origin[:a], NEW, *origin[b:]])
            keys.append((count, (text, tuple(others))))
        new = self.model([key[1] for key in dict.fromkeys(keys) if key not in self.known], count)
        self.known |= {(count, question): answer for question, answer in new.items()}
        words, scores = (torch.stack(parts) for parts in zip(*(self.known[key] for key in keys), strict=True))
        return words[:, :-1], scores[:, :-1] - torch.where(old != PAD, scores[:, -1:], EMPTY)

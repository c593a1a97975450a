"""Edits that a table or a corpus offers. Their candidates are built on the host, and scored as one batch."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import torch
from torch import Tensor

from lightning_upsa.objective.terms.constraints import Keep
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.noise import Noise
from lightning_upsa.states.states import States
from lightning_upsa.text.alignment import NEW, align
from lightning_upsa.text.tokens import Sentence, Words

Offer = Callable[[Words, Sentence], Iterable[Words]]
"""Returns whole sentences, given a state's words and the input."""


class Rewrite:
    """An edit that works on words and not on tensors. A subclass overrides `offer`."""

    def offer(self, words: Words, source: Sentence) -> Iterable[Words]:
        """Return whole sentences that `words` may become. `source` is the input, with its `text` and its `words`."""
        raise NotImplementedError


@dataclass(frozen=True)
class Phrases:
    """An `Edit` that proposes the first `most` sentences from `offer` that its guard allows."""

    kind: str
    offer: Offer
    most: int
    guard: Keep | None = None

    def allowed(self, row: int, old: Words, source: Sentence) -> list[Words]:
        """Return the first `most` distinct, non-empty rewrites of `old` that the guard allows."""
        news = (new for new in dict.fromkeys(map(tuple, self.offer(old, source))) if new)
        return list(islice((new for new in news if not self.guard or self.guard.allows(row, old, new)), self.most))

    def propose(self, states: States, rows: Tensor, step: int, noise: Noise) -> Candidates:
        sources = states.sources
        olds = zip(rows.tolist(), states.tokens[rows].tolist(), strict=True)
        news = [self.allowed(row, sources.words(row, old), sources.sentences[row]) for row, old in olds]
        return sentence_candidates(states, rows, news)


def sentence_candidates(states: States, rows: Tensor, sentences: Sequence[Sequence[Words]]) -> Candidates:
    """Return each row's whole sentences as candidates, each being the span rewrite that leads to it."""
    sources, count = states.sources, max(1, *map(len, sentences))
    spans, words, places = [], [], []
    for row, tokens, news in zip(rows.tolist(), states.tokens[rows].tolist(), sentences, strict=True):
        old = sources.words(row, tokens)
        for start, stop, new, was in [*(align(old, new) for new in news), *[(0, 0, (), ())] * (count - len(news))]:
            spans.append((start, stop))
            words.append(sources.ids(row, new))
            places.append(was)
    shape = (len(rows), count)
    at = sources.tensor(places, NEW)
    origin = states.origin[rows].gather(1, at.clamp(min=0).view(len(rows), -1)).view_as(at).masked_fill(at == NEW, NEW)
    start, stop = sources.tensor(spans).unflatten(0, shape).unbind(2)
    valid = torch.arange(count, device=rows.device) < rows.new_tensor([*map(len, sentences)])[:, None]
    return Candidates(
        states, rows, start, stop, sources.tensor(words).unflatten(0, shape), origin.unflatten(0, shape), valid
    )

"""Texts go into a search as sentences, and come back whole, in their own layout."""

import operator
from collections.abc import Sequence
from typing import Self

from lightning_upsa.config import Config
from lightning_upsa.english.protected import term_patterns
from lightning_upsa.metrics.paraphrase import is_unchanged
from lightning_upsa.search.selection import ranked
from lightning_upsa.search.trajectory import Trajectory
from lightning_upsa.text.sentences import sentence_spans


class Result(str):
    """A rewritten text. It is a string, with two more attributes."""

    score: float | None
    """The objective's value, for comparing results of one input. None if the text was not searched."""
    changed: bool
    """False if the input came back as it was. Case and punctuation count as a change only in a correction."""

    def __new__(cls, text: str, score: float | None = None, changed: bool = False) -> Self:
        result = super().__new__(cls, text)
        result.score, result.changed = score, changed
        return result


class Results:
    """Search its `sentences`, pass their trajectories to `receive`, and then ask for the `whole` texts."""

    def __init__(self, texts: Sequence[str], config: Config, n: int = 1) -> None:
        self.texts, self.config, self.n = texts, config.search, n
        # A correction may be no more than a comma or a capital.
        self.same = operator.eq if config.task == "correct" else is_unchanged
        kept = term_patterns(config.keep)
        self.spans = [sentence_spans(text, kept) if config.search.by_sentence else [(0, len(text))] for text in texts]
        first: dict[str, int] = {}
        for row, (text, spans) in enumerate(zip(texts, self.spans, strict=True)):
            for start, stop in spans:
                first.setdefault(text[start:stop], row)
        self.sentences, self.rows = list(first), list(first.values())  # each sentence once, and where it first stood
        self.found = {sentence: [Result(sentence)] for sentence in self.sentences}

    def receive(self, index: int, trajectories: list[Trajectory]) -> None:
        sentence, first, found = self.sentences[index], trajectories[0].visits[0], list[Result]()
        for visit in ranked(trajectories, self.config):
            if len(found) < self.n and not any(self.same(other, visit.text) for other in (first.text, *found)):
                found.append(Result(visit.text, visit.score, changed=True))
        self.found[sentence] = found or [Result(first.text, first.score, not self.same(sentence, first.text))]

    def whole(self) -> list[list[Result]]:
        """A text's i-th result has each sentence's i-th, or its last if it has fewer."""
        results = []
        for text, spans in zip(self.texts, self.spans, strict=True):
            options = [self.found[text[start:stop]] for start, stop in spans]
            ranks = range(max(map(len, options), default=1))
            results.append([_joined(text, spans, [found[: rank + 1][-1] for found in options]) for rank in ranks])
        return results


def _joined(text: str, spans: Sequence[tuple[int, int]], parts: Sequence[Result]) -> Result:
    pieces, at = [], 0
    for (start, stop), part in zip(spans, parts, strict=True):
        pieces += [text[at:start], part]
        at = stop
    scores = [part.score for part in parts if part.score is not None]
    return Result("".join(pieces) + text[at:], sum(scores) if scores else None, any(part.changed for part in parts))

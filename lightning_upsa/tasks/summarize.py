"""Summaries of a sentence or a document: its central sentences are selected, and then compressed."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from lightning_upsa.models.drafting.protocol import Request
from lightning_upsa.search.methods.parts import Models, Recipe
from lightning_upsa.search.proposers.excerpts import cut_short, excerpts
from lightning_upsa.search.proposers.pool import Hypothesis, Offers, Pool, Proposer
from lightning_upsa.tasks.base import Task
from lightning_upsa.text.english.protected import term_patterns
from lightning_upsa.text.english.wording import word_count
from lightning_upsa.text.prompts import instruction
from lightning_upsa.text.styles import Exact
from lightning_upsa.text.surface import as_sentence

FILLED = 0.1  # the nats that it gains to use all the words allowed
SHARES = (1, 0.8, 1, 0.65, 0.8)  # of the length, for each attempt to ask for, since the writer counts badly


class Summarize(Task):
    name = "summarize"
    floors = 0.3, 0.5
    style = Exact()
    recombines = False

    def __init__(self, models: Models, n: int) -> None:
        super().__init__(models, n)
        self.headline = self.config.summarize.style == "headline"
        self.sizes: dict[str, int] = {}  # of each excerpt's summary

    def wanted(self, source: str) -> int:
        return self.n * (word_count(source) > self.sizes[source])

    def request(self, source: str, text: str, attempt: int) -> Request:
        words = math.ceil(self.sizes[source] * SHARES[attempt % len(SHARES)])
        return Request(instruction(self.name, ["headline"] * self.headline, words), text)

    def tidy(self, source: str, draft: str) -> str:
        text = as_sentence(draft).removesuffix(".").strip() if self.headline else as_sentence(draft)
        return text.lower() if source.islower() else text

    def refusal(self, source: str, text: str) -> str | None:
        size = self.sizes[source]
        return f"has over {size} words" if word_count(text) > size else self.guards(source).partial(text)

    def bonus(self, source: str, text: str) -> float:
        return FILLED * word_count(text) / self.sizes[source]

    def proposers(self) -> list[Proposer]:
        drafts, *others = super().proposers()

        def with_cuts(pools: Sequence[Pool]) -> Iterator[Offers]:
            """A draft that runs too long is also offered without its last phrases."""
            for offers in drafts(pools):
                yield offers + [
                    (pool, Hypothesis(self.tidy(pool.source, text), "search"))
                    for pool, one in offers
                    if one.text != pool.source
                    for text in cut_short(one.text, self.sizes[pool.source])
                ]

        return [with_cuts, *others]

    def recipe(self) -> Recipe:
        def in_order(pool: Pool) -> list[Hypothesis]:
            return [one for one in pool.hypotheses if not one.refusal]

        return replace(super().recipe(), select=in_order, max_words=self.config.summarize.max_words)

    def groups(self, pools: Sequence[Pool]) -> Iterator[Sequence[Pool]]:
        """Yield the excerpts' own pools, and afterwards join their results. If one fails, so does its text."""
        parts: dict[str, Pool] = {}
        plans: list[tuple[Pool, list[Pool]]] = []
        self.sizes.clear()
        for pool in pools:
            pool.input, words = replace(pool.input, score=0.0), word_count(pool.source)
            if words > (size := self.config.summarize.size(words)):
                shares = list(excerpts(pool.source, size, term_patterns(self.config.keep)))
                self.sizes.update({text: min(share, self.sizes.get(text, share)) for text, share in shares})
                plans.append((pool, [parts.setdefault(t, Pool(t, Hypothesis(t, "excerpt"))) for t, _ in shares]))
        yield from super().groups(list(parts.values()))
        for pool, own in plans:
            pool.skipped = next(filter(None, (part.skipped for part in own)), None if own else "it has no prose")
            if not pool.skipped:
                pool.hypotheses += _joined([[*islice(self.select(part), self.n)] or [part.input] for part in own])
            rivals = (one for part in own for one in part.hypotheses if one.refusal or pool.skipped)
            pool.hypotheses += [replace(one, refusal=one.refusal or one.passed_over) for one in rivals]


def _joined(options: list[list[Hypothesis]]) -> Iterator[Hypothesis]:
    """Yield the summaries. The i-th has each excerpt's i-th, or its last."""
    for rank in range(max(map(len, options))):
        parts = [own[: rank + 1][-1] for own in options]
        confidence = math.prod(one.confidence or 1 for one in parts)
        text, score = " ".join(one.text for one in parts), sum(one.score or 0 for one in parts)
        yield Hypothesis(text, parts[0].proposer, score, confidence=confidence)

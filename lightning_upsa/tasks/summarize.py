"""Summaries of a sentence or a document: its central sentences are selected, and then compressed."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, NonNegativeFloat, NonNegativeInt, PositiveInt

from lightning_upsa.config.methods import WORD_SEARCH, WRITER
from lightning_upsa.config.search import LONGEST_TEXT
from lightning_upsa.config.tasks import NoFlag
from lightning_upsa.models.drafting.protocol import Request
from lightning_upsa.search.proposers.excerpts import cut_short, excerpts
from lightning_upsa.search.proposers.pool import Hypothesis, Offers, Pool, Proposer
from lightning_upsa.tasks.base import Task
from lightning_upsa.text.english.protected import term_patterns
from lightning_upsa.text.english.wording import word_count
from lightning_upsa.text.prompts import instruction
from lightning_upsa.text.styles import Exact
from lightning_upsa.text.surface import as_sentence

if TYPE_CHECKING:
    from lightning_upsa.search.methods.parts import Models, Recipe
    from lightning_upsa.storage.tables import Benchmark

FILLED = 0.3  # the nats that it gains to use all the words allowed
# Each attempt's share of the length to ask for, and its boldness. Our writer often stops well short of what is asked.
ATTEMPTS = ((1, 0), (1.25, 0), (0.8, 0), (1, 0.8), (0.65, 0))
READ, WRITTEN = 2000, 20  # the characters of a text, and the words of its summary, that the server counts as a sentence


def _length(value: object) -> int | str:
    text = str(value).strip()
    number = text.removesuffix("%")
    if not (number.isdecimal() and len(number) < 20 and 0 < int(number) <= (LONGEST_TEXT if number == text else 100)):
        raise ValueError(f"give 1 to {LONGEST_TEXT:,} words, or a share of the input, such as 50%")
    return int(text) if number == text else text


class Summarize(Task):
    """Shorten each text to a sentence or a headline.

    A text may be a document of several pages.
    """

    name = like = "summarize"
    column = "summary"
    floors = 0.45, 0.5
    surer = -0.2  # the first draft that fits is the likeliest to be right
    style = Exact()
    recombines = False
    condenses = may_omit = True
    main_metrics = ("rouge1",)

    class Options(Task.Options):
        words: Annotated[int | str, BeforeValidator(_length)] = 10
        """The length: a number of words, by default 10, or a share of the input's, such as 50%."""
        style: Literal["sentence", "headline"] | None = None
        """By default, a sentence from the writer, and a headline from the word search."""
        max_words: Annotated[PositiveInt, NoFlag(WRITER)] = 20_000
        """A longer text comes back unchanged, with a warning."""
        salience: Annotated[NonNegativeFloat, NoFlag(WORD_SEARCH)] = 8.0
        """The weight of the preference for early words, content words and the corpus's own favourites."""
        cuts: Annotated[NonNegativeFloat, NoFlag(WORD_SEARCH)] = 2.0
        """What each gap between two chosen words costs."""
        exhaustive: Annotated[NonNegativeInt, NoFlag(WORD_SEARCH)] = 500
        """Try every subset of a sentence that has at most this many."""

        @property
        def styles(self) -> list[str]:
            return ["headline"] if self.style == "headline" else []

        @property
        def needs_writer(self) -> str | None:
            return "a summary as a sentence" if self.style == "sentence" else None

        def size(self, length: int) -> int:
            """Return the most words for the summary of a text that has `length`."""
            if isinstance(self.words, int):
                return self.words
            return max(math.ceil(length * int(self.words[:-1]) / 100), 1)

    options: Options

    def __init__(self, models: Models, n: int) -> None:
        super().__init__(models, n)
        self.headline = self.options.style == "headline"
        self.sizes: dict[str, int] = {}  # of each excerpt's summary

    @classmethod
    def metrics(cls, benchmark: Benchmark, outputs: Sequence[str]) -> Mapping[str, Any]:
        from lightning_upsa.tasks.metrics import counts, rouge

        overlaps = rouge.rouge(outputs, benchmark.references, "fmeasure", ("rouge1", "rouge2", "rougeL"))
        return {**overlaps, "words": counts.words(outputs)}

    @classmethod
    def baselines(cls, benchmark: Benchmark, options: Options) -> dict[str, list[str]]:
        sentences = [source.split() for source in benchmark.sources]  # as published, so a comma counts as a word
        return {"lead": [" ".join(words[: options.size(len(words))]) for words in sentences]}

    @classmethod
    def signature(cls) -> str:
        from lightning_upsa.tasks.metrics import rouge

        return f"{rouge.SIGNATURE}-f1"

    @classmethod
    def work(cls, text: str, options: Options) -> float:
        count = len(text.split())
        return len(text) / READ + min(options.size(count), count) / WRITTEN

    def word_search(self) -> Recipe:
        from lightning_upsa.search.methods.summarize import summarize

        return summarize(self.models, self.config)

    def wanted(self, source: str) -> int:
        return self.n * (word_count(source) > self.sizes[source])

    def request(self, source: str, text: str, attempt: int) -> Request:
        share, boldness = ATTEMPTS[attempt % len(ATTEMPTS)]
        words = math.ceil(self.sizes[source] * (min(share, 1) if self.config.writer.model else share))
        return Request(self.instruction or instruction(self.like, self.options.styles, words), text, boldness=boldness)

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
        return [drafts, self.cuts, *others]

    def cuts(self, pools: Sequence[Pool]) -> Iterator[Offers]:
        """Yield overlong drafts without their last phrases. That often loses the point, so it is a last resort."""
        yield [
            (pool, Hypothesis(self.tidy(pool.source, text), "search"))
            for pool in pools
            if not any(self.select(pool))
            for one in pool.hypotheses
            for text in cut_short(one.text, self.sizes[pool.source])
        ]

    def writer_recipe(self) -> Recipe:
        def in_order(pool: Pool) -> list[Hypothesis]:
            return [one for one in pool.hypotheses if not one.refusal]

        return replace(super().writer_recipe(), select=in_order, max_words=self.options.max_words)

    def groups(self, pools: Sequence[Pool]) -> Iterator[Sequence[Pool]]:
        """Yield the excerpts' own pools, and afterwards join their results. If one fails, so does its text."""
        parts: dict[str, Pool] = {}
        plans: list[tuple[Pool, list[Pool]]] = []
        self.sizes.clear()
        for pool in pools:
            pool.input, words = replace(pool.input, score=0.0), word_count(pool.source)
            if words > (size := self.options.size(words)):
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

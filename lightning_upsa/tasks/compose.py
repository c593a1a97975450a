"""A natural sentence that holds every keyword."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from random import Random
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import NonNegativeFloat, NonNegativeInt

from lightning_upsa.config.methods import WORD_SEARCH
from lightning_upsa.config.tasks import NoFlag
from lightning_upsa.models.drafting.protocol import Request
from lightning_upsa.objective.guards import malformed
from lightning_upsa.search.proposers.pool import Pool
from lightning_upsa.tasks.base import Task
from lightning_upsa.text.bleu import sentence_bleu
from lightning_upsa.text.english.keywords import RequiredKeywords
from lightning_upsa.text.english.wording import is_trivial
from lightning_upsa.text.prompts import instruction
from lightning_upsa.text.styles import Exact
from lightning_upsa.text.surface import as_sentence

if TYPE_CHECKING:
    from lightning_upsa.models.critic import Pair
    from lightning_upsa.search.methods.parts import Models, Recipe
    from lightning_upsa.storage.tables import Benchmark

ALIKE = 50  # the BLEU at which two sentences are not really different


class Compose(Task):
    """Write a sentence around each line of keywords.

    The keywords stand between commas, or else between spaces.
    """

    name = like = "compose"
    column = "composed"
    floors = 0.4, 0.6
    surer = 0.1  # the critic rates a composition so much higher than a rewrite
    style = Exact()
    recombines = False
    takes_keywords = True
    main_metrics = ("perplexity",)

    class Options(Task.Options):
        ordered: bool = False
        """Keep the keywords in their order. The word search always does."""
        exact: bool = False
        """Keep each keyword in its form. The word search always does."""
        words: Annotated[NonNegativeInt, NoFlag(WORD_SEARCH)] = 6
        """How many added words are rewarded."""
        reward: Annotated[NonNegativeFloat, NoFlag(WORD_SEARCH)] = 4.0
        """The log probability that each is worth."""

        @property
        def styles(self) -> list[str]:
            return ["ordered"] if self.ordered else []

    options: Options

    def __init__(self, models: Models, n: int) -> None:
        super().__init__(models, n)
        self.keywords = lru_cache(1 << 10)(
            partial(RequiredKeywords, ordered=self.options.ordered, exact=self.options.exact)
        )

    @classmethod
    def metrics(cls, benchmark: Benchmark, outputs: Sequence[str]) -> Mapping[str, Any]:
        from lightning_upsa.tasks.metrics import bleu, counts, perplexity

        def held(source: str, text: str) -> float:
            wanted = RequiredKeywords(source)
            return 100 - 100 * len(wanted.missing(text)) / max(len(wanted.keywords), 1)

        covered = [*map(held, benchmark.sources, outputs)]
        return {
            "corpus_bleu": bleu.corpus_bleu(outputs, benchmark.references),
            "perplexity": perplexity.perplexity(outputs),
            "keywords": covered,
            "all_keywords": [100.0 * (share == 100) for share in covered],
            "words": counts.words(outputs),
        }

    @classmethod
    def baselines(cls, benchmark: Benchmark, options: Options) -> dict[str, list[str]]:
        return {"copy": benchmark.sources, "real": [texts[0] for texts in benchmark.references]}

    @classmethod
    def signature(cls) -> str:
        from lightning_upsa.tasks.metrics import bleu, perplexity

        return f"perplexity:{perplexity.MODEL}|{bleu.CORPUS_SIGNATURE}"

    def word_search(self) -> Recipe:
        from lightning_upsa.search.methods.compose import compose

        return compose(self.models, self.config)

    def eligible(self, pools: Sequence[Pool]) -> list[Pool]:
        return list(pools)  # a few keywords do not show their language

    def request(self, source: str, text: str, attempt: int) -> Request:
        keywords, seed = list(RequiredKeywords(text).keywords), self.config.seed
        if (attempt or seed) and not self.options.ordered:  # the writer tends to follow their order
            Random(f"{seed} {attempt} {source}").shuffle(keywords)
        return Request(self.instruction or instruction(self.like, self.options.styles), ", ".join(keywords))

    def tidy(self, source: str, draft: str) -> str:
        return as_sentence(draft)

    def refusal(self, source: str, text: str) -> str | None:
        if missing := self.keywords(source).missing(text):
            return f'lacks "{missing[0]}"' + " in its place" * self.options.ordered
        return malformed(source, text)

    def pair(self, source: str, text: str) -> Pair:
        pair = super().pair(source, text)
        return pair._replace(source=", ".join(RequiredKeywords(pair.source).keywords))

    def alike(self, one: str, other: str) -> bool:
        return is_trivial(one, other) or sentence_bleu(other, [one]) > ALIKE

"""The task behind augmentation: paraphrases that keep a labelled example's own terms."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lightning_upsa.models.drafting.protocol import Request
from lightning_upsa.search.methods.parts import Models
from lightning_upsa.search.proposers.pool import Pool
from lightning_upsa.tasks.paraphrase import Paraphrase
from lightning_upsa.text.prompts import instruction

SPARE = 1  # further candidates, since the set's own filters refuse some
PLAIN = 3  # one attempt in so many is not told the label


class Hint(NamedTuple):
    """The terms that a sentence must keep, how many rewrites of it are wanted, and its label's words."""

    keep: tuple[str, ...]
    wanted: int
    topic: str = ""


class Augment(Paraphrase):
    """Paraphrasing in which each sentence has its own terms to keep and its own number of results."""

    floors, surer = (0.7, 0.7), 0.0

    def __init__(self, models: Models, hints: Mapping[str, Hint], n: int) -> None:
        """`hints` is filled by the caller, before each sentence is proposed for. `n` is the most that any wants."""
        super().__init__(models, n + SPARE)
        self.hints = hints

    def keep(self, source: str) -> Sequence[str]:
        return [*self.config.keep, *self.hints[source].keep]

    def wanted(self, source: str) -> int:
        return self.hints[source].wanted + SPARE

    def request(self, source: str, text: str, attempt: int) -> Request:
        """Most attempts are told the label, since its words are those that the few examples most often lack."""
        usual = super().request(source, text, attempt)
        if not (topic := self.hints[source].topic) or attempt % PLAIN == PLAIN - 1:
            return usual
        return usual._replace(instruction=instruction(self.like, self.options.styles, topic=topic))

    def eligible(self, pools: Sequence[Pool]) -> list[Pool]:
        self.guards.cache_clear()  # a sentence may come again with other terms
        return super().eligible(pools)

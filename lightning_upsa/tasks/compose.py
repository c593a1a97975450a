"""A natural sentence that holds every keyword."""

from collections.abc import Sequence
from functools import lru_cache, partial
from random import Random

from lightning_upsa.models.critic import Pair
from lightning_upsa.models.drafting.protocol import Request
from lightning_upsa.objective.guards import malformed
from lightning_upsa.search.methods.parts import Models
from lightning_upsa.search.proposers.pool import Pool
from lightning_upsa.tasks.base import Task
from lightning_upsa.text.bleu import sentence_bleu
from lightning_upsa.text.english.keywords import Wanted
from lightning_upsa.text.english.wording import is_trivial
from lightning_upsa.text.prompts import instruction
from lightning_upsa.text.styles import Exact
from lightning_upsa.text.surface import as_sentence

SURER = 0.1  # the critic rates a composition so much higher than a rewrite, so the search stops later
ALIKE = 50  # the BLEU at which two sentences are not really different


class Compose(Task):
    name = "compose"
    floors = 0.4, 0.6
    style = Exact()
    recombines = False

    def __init__(self, models: Models, n: int) -> None:
        super().__init__(models, n)
        self.settings = self.config.compose
        self.keywords = lru_cache(1 << 10)(partial(Wanted, ordered=self.settings.ordered, exact=self.settings.exact))
        self.budget = self.budget._replace(sure=self.config.critic.sure or self.budget.sure + SURER)

    def english(self, pools: Sequence[Pool]) -> list[Pool]:
        return list(pools)  # a few keywords do not show their language

    def request(self, source: str, text: str, attempt: int) -> Request:
        keywords, seed = list(Wanted(text).keywords), self.config.seed
        if (attempt or seed) and not self.settings.ordered:  # the writer tends to follow their order
            Random(f"{seed} {attempt} {source}").shuffle(keywords)
        return Request(instruction(self.name, ["ordered"] * self.settings.ordered), ", ".join(keywords))

    def tidy(self, source: str, draft: str) -> str:
        return as_sentence(draft)

    def refusal(self, source: str, text: str) -> str | None:
        if missing := self.keywords(source).missing(text):
            return f'lacks "{missing[0]}"' + " in its place" * self.settings.ordered
        return malformed(source, text)

    def pair(self, source: str, text: str) -> Pair:
        pair = super().pair(source, text)
        return pair._replace(source=", ".join(Wanted(pair.source).keywords))

    def alike(self, one: str, other: str) -> bool:
        return is_trivial(one, other) or sentence_bleu(other, [one]) > ALIKE

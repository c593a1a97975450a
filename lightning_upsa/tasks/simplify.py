"""Plain words and short sentences, with every fact kept."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, PositiveFloat

from lightning_upsa.config.methods import WORD_SEARCH
from lightning_upsa.config.tasks import NoFlag
from lightning_upsa.tasks.base import Task
from lightning_upsa.text.english.readability import grade_of, hard_words
from lightning_upsa.text.english.wording import is_trivial

if TYPE_CHECKING:
    from lightning_upsa.models.drafting.protocol import Request
    from lightning_upsa.search.methods.parts import Models, Recipe
    from lightning_upsa.storage.tables import Benchmark

PARSER = "en_core_web_sm"
PLAIN = 4  # the grade of a sentence that needs no help, if it has no hard word either
GRADE, AIMED, HARD = 0.06, 0.12, 0.2  # the nats that a grade too many costs, or does under --grade, and a hard word
# Each attempt's boldness. Under 0, the writer keeps a word unless it is sure of a plainer one, and so guesses less.
ATTEMPTS = (-1, 0, -2, -0.5, 0)


class Simplify(Task):
    """Make each text easier to read, and keep its facts."""

    name = like = "simplify"
    column = "simplified"
    floors = 0.5, 0.6
    surer = -0.12  # a longer search finds the critic's mistakes, and no better results
    main_metrics = ("sari",)
    may_omit = True

    class Options(Task.Options):
        grade: float | None = Field(None, ge=1, le=18)
        """The school grade to aim at, from 1 to 18. A sentence that is already as easy stays as it is."""
        allow_omissions: bool = False
        """Let details be left out. The word search always may."""
        parser: Annotated[str, NoFlag(WORD_SEARCH)] = PARSER
        """A spaCy model, by name or folder."""
        remove: Annotated[PositiveFloat, NoFlag(WORD_SEARCH)] = 1.1
        """The factor by which removing a phrase must raise the objective."""

        @property
        def needs_writer(self) -> str | None:
            return None if self.grade is None else "a reading grade"

        @property
        def code(self) -> set[str]:
            return {self.parser} - {PARSER}  # spaCy imports a package of that name

    options: Options

    def __init__(self, models: Models, n: int) -> None:
        super().__init__(models, n)
        self.goal = self.options.grade or PLAIN
        if self.options.allow_omissions:
            self.judged_as = "summarize"  # which may leave things out

    @classmethod
    def metrics(cls, benchmark: Benchmark, outputs: Sequence[str]) -> Mapping[str, Any]:
        from lightning_upsa.tasks.metrics import counts, sari

        return {
            "sari": sari.sari(benchmark.sources, outputs, benchmark.references),
            "grade": counts.grade(outputs),
            "words": counts.words(outputs),
            "untouched": counts.untouched(benchmark.sources, outputs),
        }

    @classmethod
    def signature(cls) -> str:
        from lightning_upsa.tasks.metrics import sari

        return sari.SIGNATURE

    def word_search(self) -> Recipe:
        from lightning_upsa.search.methods.simplify import simplify

        return simplify(self.models, self.config)

    def wanted(self, source: str) -> int:
        return self.n * bool(grade_of(source) > self.goal or (not self.options.grade and hard_words(source)))

    def request(self, source: str, text: str, attempt: int) -> Request:
        return super().request(source, text, attempt)._replace(boldness=ATTEMPTS[attempt % len(ATTEMPTS)])

    def refusal(self, source: str, text: str) -> str | None:
        guards = self.guards(source)
        if refusal := guards.partial(text) if self.options.allow_omissions else guards.complete(text):
            return refusal
        easier = grade_of(text) < grade_of(source) or len(hard_words(text)) < len(hard_words(source))
        return None if easier and not is_trivial(source, text) else "is no simpler"

    def bonus(self, source: str, text: str) -> float:
        excess = max(grade_of(text) - self.goal, 0)
        return -(AIMED if self.options.grade else GRADE) * excess - HARD * len(hard_words(text))

    def enough(self, source: str, text: str) -> bool:
        return not self.options.grade or grade_of(text) <= self.goal

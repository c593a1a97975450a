"""Plain words and short sentences, with every fact kept."""

from lightning_upsa.search.methods.parts import Models
from lightning_upsa.tasks.base import Task
from lightning_upsa.text.english.readability import grade_of, hard_words
from lightning_upsa.text.english.wording import is_trivial

PLAIN = 4  # the grade of a sentence that needs no help, if it has no hard word either
GRADE, AIMED, HARD = 0.06, 0.12, 0.2  # the nats that a grade too many costs, or does under --grade, and a hard word


class Simplify(Task):
    name = "simplify"
    floors = 0.35, 0.5

    def __init__(self, models: Models, n: int) -> None:
        super().__init__(models, n)
        self.settings = self.config.simplify
        self.goal = self.settings.grade or PLAIN
        if self.settings.allow_omissions:
            self.judged_as = "summarize"  # which may leave things out

    def wanted(self, source: str) -> int:
        return self.n * bool(grade_of(source) > self.goal or (not self.settings.grade and hard_words(source)))

    def refusal(self, source: str, text: str) -> str | None:
        guards = self.guards(source)
        if refusal := guards.partial(text) if self.settings.allow_omissions else guards.complete(text):
            return refusal
        easier = grade_of(text) < grade_of(source) or len(hard_words(text)) < len(hard_words(source))
        return None if easier and not is_trivial(source, text) else "is no simpler"

    def bonus(self, source: str, text: str) -> float:
        excess = max(grade_of(text) - self.goal, 0)
        return -(AIMED if self.settings.grade else GRADE) * excess - HARD * len(hard_words(text))

    def enough(self, source: str, text: str) -> bool:
        return not self.settings.grade or grade_of(text) <= self.goal

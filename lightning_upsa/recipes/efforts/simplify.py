"""Plain words and short sentences, with every fact kept. See docs/engineer.md."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from lightning_upsa.english.amounts import qualified_like
from lightning_upsa.english.plain import hard_words, plain_nouns
from lightning_upsa.english.readability import grade_of
from lightning_upsa.english.wording import is_trivial
from lightning_upsa.english.words import stem
from lightning_upsa.metrics.bleu import sentence_bleu
from lightning_upsa.objective.constraints import Constraints
from lightning_upsa.objective.faithfulness import broken_simplification, dated_like, facts
from lightning_upsa.objective.signals import Values
from lightning_upsa.proposers.pool import Pool
from lightning_upsa.proposers.steering import Ease
from lightning_upsa.recipes.efforts.written import Studio, critic_signals
from lightning_upsa.recipes.parts import Recipe
from lightning_upsa.text.surface import typed_like
from lightning_upsa.text.tokens import tokenize
from lightning_upsa.writers.protocol import Request

LEAST = 0.25  # confidence
PLAIN = 4  # the grade of a sentence that needs no help, if it has no hard word either
GRADE, HARD, NOUN = 0.02, 0.06, 0.2  # what a grade too many costs, and a hard word, and a lost noun


def simplify(studio: Studio) -> Recipe:
    settings = studio.config.simplify
    constraints = lru_cache(1 << 10)(partial(Constraints, keep=studio.config.keep))
    goal, urgency = (PLAIN, 1) if settings.grade is None else (settings.grade, 3)

    def request(source: str) -> Request:
        own = constraints(source)
        needed = own.terms if settings.allow_omissions else facts(own)
        steering = Ease(own, needed, settings.grade, settings.allow_omissions)
        return Request(source, ", ".join(steering.hard), steering)

    def constrain(source: str, text: str) -> str | None:
        if broken := broken_simplification(constraints(source), text, settings.allow_omissions):
            return broken
        easier = grade_of(text) < grade_of(source) - 1 or len(hard_words(text)) < len(hard_words(source))
        return None if easier and not is_trivial(source, text) else "is no simpler"

    def measure(source: str, text: str) -> Values:
        held = {stem(word)[0] for word in tokenize(text).words}
        return {
            "excess": max(grade_of(text) - goal, 0),
            "hard": len(hard_words(text)),
            "lost_nouns": sum(stem(noun)[0] not in held for noun in plain_nouns(source)),
            "change": 1 - sentence_bleu(text, [source]) / 100,
        }

    def worth(values: Values) -> float:
        lost = 0 if settings.allow_omissions else values["lost_nouns"]
        return -GRADE * urgency * values["excess"] - HARD * values["hard"] - NOUN * lost

    def groups(pools: Sequence[Pool]) -> Iterable[Sequence[Pool]]:
        hard = [p for p in pools if grade_of(p.source) > goal or (settings.grade is None and hard_words(p.source))]
        return recipe.groups(hard)

    choosing = replace(studio.choosing(LEAST), enough=lambda one: settings.grade is None or not one.scores["excess"])
    desk, signals = studio.desk("simplify", request, _tidy), critic_signals(studio.models, full=True)
    recipe: Recipe = studio.recipe(desk, constrain, signals, measure, worth, choosing)
    return replace(recipe, groups=groups)


def _tidy(source: str, text: str) -> str:
    return typed_like(source, qualified_like(source, dated_like(source, text)))

"""A natural sentence that holds every keyword, in any form and order. See docs/engineer.md."""

import math
from collections import Counter
from dataclasses import replace
from functools import lru_cache, partial
from random import Random

from lightning_upsa.english.keywords import Wanted
from lightning_upsa.english.wording import is_trivial, real_words
from lightning_upsa.english.words import FUNCTION_WORDS, stem
from lightning_upsa.metrics.bleu import sentence_bleu
from lightning_upsa.objective.faithfulness import broken_composition
from lightning_upsa.objective.signals import Values
from lightning_upsa.proposers.steering import Cover
from lightning_upsa.recipes.efforts.written import Studio, critic_signals
from lightning_upsa.recipes.parts import Recipe
from lightning_upsa.text.surface import as_sentence
from lightning_upsa.writers.protocol import Request

ALIKE = 50  # the BLEU at which two sentences are not really different
PADDING = 0.03  # what a content word costs that was not asked for


def compose(studio: Studio) -> Recipe:
    settings, seed = studio.config.compose, studio.config.seed
    wanted = lru_cache(1 << 10)(partial(Wanted, ordered=settings.ordered, exact=settings.exact))

    def request(source: str) -> Request:
        keywords = list(wanted(source).keywords)
        if seed and not settings.ordered:  # the writer tends to follow their order
            Random(f"{seed} {source}").shuffle(keywords)
        return Request(", ".join(keywords), steering=Cover(wanted(source), seed))

    def measure(source: str, text: str) -> Values:
        content = Counter(stem(word)[0] for word in real_words(text) if word not in FUNCTION_WORDS)
        asked = sum(len(one.split()) for one in wanted(source).keywords)
        return {
            "keywords": math.log(asked),
            "padding": content.total() - asked,
            "repeats": content.total() > len(content),
        }

    def tidy(source: str, text: str) -> str:
        return as_sentence(text)

    def alike(one: str, other: str) -> bool:
        return is_trivial(one, other) or sentence_bleu(other, [one]) > ALIKE

    return studio.recipe(
        studio.desk("compose-in-order" if settings.ordered else "compose", request, tidy),
        lambda source, text: broken_composition(wanted(source), text),
        critic_signals(studio.models, full=False),
        measure,
        lambda values: -PADDING * values["padding"],
        replace(studio.choosing(0), alike=alike),
        studio.last_resort(tidy),
    )

"""Simplification by edits to a parse (Kumar et al., 2020), with sentence splitting.

The objective multiplies fluency (SLOR), reading ease, the entities kept and brevity. The search is greedy, and each
kind of edit must raise the objective by a factor of its own.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any

from lightning_upsa.config import Config
from lightning_upsa.english import clauses
from lightning_upsa.english.parser import load_parser
from lightning_upsa.english.plain import plainer
from lightning_upsa.objective.ease import ReadingEase
from lightning_upsa.objective.fluency import Slor
from lightning_upsa.objective.length import Brevity
from lightning_upsa.objective.selection import Entities
from lightning_upsa.objective.similarity import Near
from lightning_upsa.recipes.parts import Models, Recipe, assemble, weighted
from lightning_upsa.search.phrases import Offer, Phrases
from lightning_upsa.text.tokens import Words


def simplify(models: Models, config: Config) -> Recipe:
    settings = config.simplify
    parser = load_parser(settings.parser)

    def parsed(edit: Callable[[Any], Iterable[Words]]) -> Offer:
        return lambda words, source: edit(parser(words, source))

    terms = weighted(
        slor=(lambda: Slor(models.scorer, models.vocabulary), config.objective.fluency),
        ease=(ReadingEase, settings.ease),
        entities=(lambda: Entities(parser.entities), settings.entities),
        brevity=(lambda: Brevity(settings.least_words, settings.least_share), settings.brevity),
        near=(lambda: Near(models.comparer, settings.least_cosine), settings.least_cosine > 0),
    )
    offers = {
        "remove": parsed(clauses.removals),
        "extract": parsed(clauses.extractions),
        "reorder": parsed(clauses.reorderings),
        "split": parsed(clauses.splits),
        "substitute": plainer,
    }
    edits = {
        Phrases(kind, offer, config.edits.top_k): 1 + 2 * (kind in ("remove", "substitute"))
        for kind, offer in offers.items()
    }
    return assemble(models, config, terms, edits, {kind: math.log(getattr(settings, kind)) for kind in offers})

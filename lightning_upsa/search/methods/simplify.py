"""Simplification by edits to a parse (Kumar et al., 2020), with sentence splitting.

The objective multiplies fluency (SLOR), reading ease, the entities kept and brevity. The search is greedy, and each
kind of edit must raise the objective by a factor of its own.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from lightning_upsa.config import Config
from lightning_upsa.objective.terms.ease import ReadingEase
from lightning_upsa.objective.terms.fluency import Slor
from lightning_upsa.objective.terms.length import Brevity
from lightning_upsa.objective.terms.selection import Entities
from lightning_upsa.objective.terms.similarity import MinSimilarity
from lightning_upsa.search.methods.parts import Models, Recipe, assemble, weighted_terms
from lightning_upsa.search.phrases import Offer, Phrases
from lightning_upsa.text.english import clauses
from lightning_upsa.text.english.parser import load_parser
from lightning_upsa.text.english.readability import hard_words
from lightning_upsa.text.english.words import article, readings, stem
from lightning_upsa.text.tokens import Sentence, Words

NEAREST, LEAST_COSINE, COMMONER = 3, 0.6, 3  # a substitute is among the nearest words, and COMMONER times as common
LEAST_WORDS, LEAST_SHARE, LEAST_SIMILARITY = 6, 0.5, 0.7  # floors on length, share of the input, and cosine
BREVITY = 0.25  # the exponent of 1 / length
FACTORS = {"extract": 5.0, "reorder": 1.0, "split": 0.8, "substitute": 0.6}  # how much each must multiply the objective


def simplify(models: Models, config: Config) -> Recipe:
    """Return the word search for simpler sentences."""
    settings = config.options
    parser = load_parser(settings.parser)

    def parsed(edit: Callable[[Any], Iterable[Words]]) -> Offer:
        return lambda words, source: edit(parser(words, source))

    terms = weighted_terms(
        slor=(lambda: Slor(models.scorer, models.vocabulary), config.objective.fluency),
        ease=(ReadingEase, 1),
        entities=(lambda: Entities(parser.entities), 1),
        brevity=(lambda: Brevity(LEAST_WORDS, LEAST_SHARE), BREVITY),
        near=(lambda: MinSimilarity(models.comparer, LEAST_SIMILARITY), 1),
    )
    offers = {
        "remove": parsed(clauses.removals),
        "extract": parsed(clauses.extractions),
        "reorder": parsed(clauses.reorderings),
        "split": parsed(clauses.splits),
        "substitute": _substitution_edit(models),
    }
    edits = {
        Phrases(kind, offer, config.edits.top_k): 1 + 2 * (kind in ("remove", "substitute"))
        for kind, offer in offers.items()
    }
    factors = FACTORS | {"remove": settings.remove}
    return assemble(models, config, terms, edits, {kind: math.log(factor) for kind, factor in factors.items()})


def _substitution_edit(models: Models) -> Offer:
    """Return the edit that swaps a hard word for a near and commoner one of the same part of speech and form."""
    vocabulary, table = models.vocabulary, models.vectors.table

    @cache
    def substitutes(word: str) -> list[str]:
        if (word_id := vocabulary.ids.get(word)) is None:
            return []
        cosines, near = (table @ table[word_id]).topk(min(8 * NEAREST, len(table)))
        common = (
            at
            for at in near[cosines >= LEAST_COSINE].tolist()
            if vocabulary.counts[at] > COMMONER * vocabulary.counts[word_id]
        )
        others = (other for other in map(vocabulary.words.__getitem__, common) if stem(other)[0] not in word)
        return [other for other in others if readings(other).keys() & readings(word).keys()][:NEAREST]

    def offer(words: Words, source: Sentence) -> Iterator[Words]:
        hard = set(hard_words(source.text))
        for at, word in enumerate(words):
            for new in substitutes(word) if word in hard else ():
                before = (article(new),) if words[at - 1 : at] == (article(word),) else words[at - 1 : at]
                yield (*words[: max(at - 1, 0)], *before, new, *words[at + 1 :])

    return offer

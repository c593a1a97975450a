"""Guarded phrase edits, ranked by how the corpus words such sentences. See `efforts`.

Edits come from the tables, from mined differences between near sentences, and from a neighbour's wording. None may
touch a name, literal, quotation, negation or direction. The objective is in BLEU points: agreement with the input, its
neighbours and its mined variants, less `variety` times self-BLEU, plus the change in fluency.
"""

import math
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice

from lightning_upsa.config import Config
from lightning_upsa.english.meaning import listed_phrases, listed_synonyms, loose_phrases, loose_synonyms
from lightning_upsa.mining.borrowing import borrowed
from lightning_upsa.objective.agreement import Agreement
from lightning_upsa.objective.diversity import Novelty
from lightning_upsa.objective.guard import TableRules
from lightning_upsa.objective.similarity import SentenceSimilarity
from lightning_upsa.objective.smoothness import Smoothness
from lightning_upsa.recipes.parts import Models, Recipe, assemble, weighted, word_edits
from lightning_upsa.search.phrases import Phrases
from lightning_upsa.search.starts import Best
from lightning_upsa.text.tokens import Words, shared_prefix

POINTS = 100  # agreement and novelty count in BLEU points
PER_WORD = 0.4  # the slack that a loose edit gains for each further word that it spans
ALONE = 2.5  # with no peers to hold a sentence back, novelty has this many times `variety` as its weight and its cap
MINED = 30  # how many of a state's mined edits are considered, likeliest first


def paraphrase(models: Models, config: Config) -> Recipe:
    settings, words, memory = config.paraphrase, config.edits, models.memory

    def neighbours(source: Words) -> dict[Words, float]:
        return memory.neighbours(source, settings.neighbours) if memory else {}

    def slack(old: Words, new: Words, source: Words) -> float:
        if new == old or new in listed_phrases(old):
            return settings.phrase_slack or math.inf
        if new in listed_synonyms(old, source):
            return settings.synonym_slack
        if settings.loose and (new in loose_phrases(old) or new in loose_synonyms(old, source)):
            moved = len(old) - shared_prefix(old, new) - shared_prefix(old[::-1], new[::-1])
            return min(settings.loose_slack + PER_WORD * max(moved - 1, 0), settings.synonym_slack)
        return settings.slack

    guard = TableRules(config.keep, neighbours, settings.grammar, settings.loose > 0)
    terms = weighted(
        fluency=(lambda: Smoothness(models.scorer, settings.loss_share, slack), config.objective.fluency),
        sentence=(lambda: SentenceSimilarity(models.comparer), config.objective.sentence),
        novelty=(
            lambda: Novelty(1 if memory else ALONE * settings.variety),
            POINTS * settings.variety * (1 if memory else ALONE),
        ),
        guard=(lambda: guard, 1),
    )
    if memory:
        terms["agreement"] = Agreement(partial(memory.peers, count=settings.neighbours)), POINTS * settings.agreement

    def phrases(kind: str, offer: Callable[[Words, Words], Iterable[Words]]) -> Phrases:
        return Phrases(kind, lambda old, source: offer(old, source.words), words.top_k, guard)

    odds = {
        phrases("phrase", lambda old, _: listed_phrases(old)): settings.phrases,
        phrases("synonym", listed_synonyms): settings.synonyms,
        phrases("loose phrase", lambda old, _: loose_phrases(old)): settings.loose,
        phrases("loose synonym", loose_synonyms): settings.loose,
    }
    if memory:
        odds[phrases("mined", lambda old, _: islice(memory.variants(old), MINED))] = settings.mined
        odds[phrases("borrowed", lambda old, source: borrowed(old, neighbours(source)))] = settings.borrowed
    odds = {edit: share for edit, share in odds.items() if share}
    first = list(odds)
    first += [phrases("neighbour", lambda _, source: neighbours(source))] * settings.neighbour_starts
    start = Best(first, config.search.chains, config.search.rescore)
    return assemble(models, config, terms, word_edits(models, words) | odds, start=start)

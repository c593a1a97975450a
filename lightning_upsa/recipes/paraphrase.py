"""The default: guarded phrase edits, ranked by how the corpus words such sentences. See docs/paraphrase.md."""

import math
from itertools import islice

from lightning_upsa.config import Config
from lightning_upsa.english.meaning import listed_phrases, listed_synonyms
from lightning_upsa.mining.borrowing import borrowed
from lightning_upsa.objective.agreement import Agreement
from lightning_upsa.objective.diversity import Novelty
from lightning_upsa.objective.guard import Guard
from lightning_upsa.objective.objective import Objective
from lightning_upsa.objective.smoothness import Smoothness
from lightning_upsa.recipes.parts import Models, extra_terms
from lightning_upsa.search.acceptance import Annealing
from lightning_upsa.search.edits import Delete, Insert, Replace
from lightning_upsa.search.loop import Recipe
from lightning_upsa.search.phrases import Offer, Phrases
from lightning_upsa.search.starts import Best
from lightning_upsa.text.tokens import Words

POINTS = 100  # agreement and novelty count in BLEU points
MINED = 30  # how many of a state's mined edits are considered, likeliest first


def paraphrase(models: Models, config: Config) -> Recipe:
    settings, words, memory = config.paraphrase, config.edits, models.memory
    assert memory is not None

    def neighbours(source: Words) -> dict[Words, float]:
        return memory.neighbours(source, settings.neighbours)

    def slack(old: Words, new: Words, source: Words) -> float:
        if new == old or new in listed_phrases(old):
            return math.inf
        return settings.synonym_slack if new in listed_synonyms(old, source) else settings.slack

    guard = Guard(config.keep, neighbours, settings.grammar)
    terms = {
        "fluency": (Smoothness(models.scorer, settings.loss_share, slack), config.objective.fluency),
        "agreement": (Agreement(lambda source: memory.peers(source, settings.neighbours)), POINTS * settings.agreement),
        "novelty": (Novelty(), POINTS * settings.variety),
        "guard": (guard, 1),
    }
    objective = Objective(terms | extra_terms(config.objective.extra, models), per_word=False)

    def phrases(kind: str, offer: Offer) -> Phrases:
        return Phrases(kind, offer, guard, words.top_k)

    odds = {
        phrases("phrase", lambda old, _: listed_phrases(old)): settings.phrases,
        phrases("synonym", listed_synonyms): settings.synonyms,
        phrases("mined", lambda old, _: islice(memory.variants(old), MINED)): settings.mined,
        phrases("borrowed", lambda old, source: borrowed(old, neighbours(source))): settings.borrowed,
    }
    first = [edit for edit, share in odds.items() if share]
    first += [phrases("neighbour", lambda _, source: neighbours(source))] * settings.neighbour_starts
    return Recipe(
        objective,
        edits=[*odds, Insert(models.proposer, words), Replace(models.proposer, words), Delete(words)],
        odds=[*odds.values(), words.insert, words.replace, words.delete],
        rule=Annealing(config.search.temperature),
        steps=config.search.steps,
        start=Best(objective, first, config.search.chains),
    )

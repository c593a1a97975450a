"""Phrase edits from a corpus, ranked by how the corpus words such sentences.

Edits are the mined differences between near sentences, and may change only small words. The objective is in BLEU
points: agreement with the input, its neighbours and its mined variants, less `variety` times self-BLEU, plus the change
in fluency. No critic reads the results.
"""

from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice

from lightning_upsa.config import Config
from lightning_upsa.errors import UpsaError
from lightning_upsa.objective.guards import Guards
from lightning_upsa.objective.terms.agreement import Agreement
from lightning_upsa.objective.terms.constraints import KeepContent
from lightning_upsa.objective.terms.diversity import Novelty
from lightning_upsa.objective.terms.similarity import SentenceSimilarity
from lightning_upsa.objective.terms.smoothness import Smoothness
from lightning_upsa.search.methods.parts import Models, Recipe, assemble, weighted_terms, word_edits
from lightning_upsa.search.phrases import Phrases
from lightning_upsa.search.starts import BestRewrites

POINTS = 100  # agreement and novelty count in BLEU points
MINED = 30  # how many of a state's mined edits are considered, likeliest first
NEIGHBOURS = 24  # how many of the nearest corpus sentences serve as peers, and as starts
LOSS_SHARE = 0.25  # how much a loss of fluency counts, relative to a gain
SLACK = 1.5  # the log probability that an edit may lose


def paraphrase(models: Models, config: Config) -> Recipe:
    """Return the word search for paraphrases."""
    settings, most, guard = config.options, config.edits.top_k, KeepContent(config.keep)
    if (memory := models.memory) is None:
        raise UpsaError("the word search takes a paraphrase's edits from a corpus: pass --run, or set method=writer")
    terms = weighted_terms(
        fluency=(lambda: Smoothness(models.scorer, LOSS_SHARE, SLACK), config.objective.fluency),
        sentence=(lambda: SentenceSimilarity(models.comparer), config.objective.sentence),
        novelty=(Novelty, POINTS * settings.variety),
        guard=(lambda: guard, 1),
        agreement=(lambda: Agreement(partial(memory.peers, count=NEIGHBOURS)), POINTS),
    )
    mined = Phrases("mined", lambda old, _: islice(memory.variants(old), MINED), most, guard)
    near = Phrases("neighbour", lambda _, source: memory.neighbours(source.words, NEIGHBOURS), most, guard)
    first = [mined] * bool(settings.mined) + [near]
    start = BestRewrites(first, config.search.chains, config.search.rescore)
    recipe = assemble(models, config, terms, word_edits(models, config.edits) | {mined: settings.mined}, start=start)
    guards = lru_cache(1 << 8)(Guards)  # a name or a quotation may be made of small words
    return replace(recipe, constrain=lambda old, new: guards(old).paraphrase(new))

"""UPSA: unsupervised paraphrasing by simulated annealing (Liu et al., 2020).

docs/researcher.md lists where it departs from the paper.
With sampling for its rule and no diversity term it is CGMH (Miao et al., 2019), as conf/cgmh.yaml sets it.
"""

from lightning_upsa.config import Config
from lightning_upsa.objective.terms.diversity import Diversity
from lightning_upsa.objective.terms.fluency import Fluency
from lightning_upsa.objective.terms.keywords import KeywordSimilarity
from lightning_upsa.objective.terms.similarity import SentenceSimilarity
from lightning_upsa.search.methods.parts import Models, Recipe, assemble, weighted, word_edits


def upsa(models: Models, config: Config) -> Recipe:
    weights = config.objective
    terms = weighted(
        fluency=(lambda: Fluency(models.scorer), weights.fluency),
        keywords=(lambda: KeywordSimilarity(models.vectors, weights.keyword_share), weights.keywords),
        sentence=(lambda: SentenceSimilarity(models.comparer), weights.sentence),
        diversity=(Diversity, weights.diversity),
    )
    return assemble(models, config, terms, word_edits(models, config.edits))

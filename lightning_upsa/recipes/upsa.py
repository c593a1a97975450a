"""UPSA: unsupervised paraphrasing by simulated annealing (Liu et al., 2020). docs/upsa.md lists where it departs."""

from lightning_upsa.config import Config
from lightning_upsa.objective.diversity import Diversity
from lightning_upsa.objective.fluency import Fluency
from lightning_upsa.objective.guard import Keep
from lightning_upsa.objective.keywords import KeywordSimilarity
from lightning_upsa.objective.objective import Objective
from lightning_upsa.objective.similarity import SentenceSimilarity
from lightning_upsa.recipes.parts import Models, extra_terms, weighted, word_edits
from lightning_upsa.search.acceptance import Annealing
from lightning_upsa.search.loop import Recipe


def upsa(models: Models, config: Config) -> Recipe:
    weights, odds = config.objective, word_edits(models, config.edits)
    terms = weighted(
        fluency=(lambda: Fluency(models.scorer), weights.fluency),
        keywords=(lambda: KeywordSimilarity(models.vectors, weights.keyword_share), weights.keywords),
        sentence=(lambda: SentenceSimilarity(models.comparer), weights.sentence),
        diversity=(Diversity, weights.diversity),
        keep=(lambda: Keep(config.keep), bool(config.keep)),
    )
    return Recipe(
        Objective(terms | extra_terms(weights.extra, models), weights.per_word),
        edits=list(odds),
        odds=list(odds.values()),
        rule=Annealing(config.search.temperature),
        steps=config.search.steps,
    )

"""UPSA: unsupervised paraphrasing by simulated annealing (Liu et al., 2020). docs/upsa.md lists where it departs."""

from lightning_upsa.config import Config
from lightning_upsa.objective.diversity import Diversity
from lightning_upsa.objective.fluency import Fluency
from lightning_upsa.objective.guard import Keep
from lightning_upsa.objective.keywords import KeywordSimilarity
from lightning_upsa.objective.objective import Objective
from lightning_upsa.objective.similarity import SentenceSimilarity
from lightning_upsa.recipes.parts import Models, extra_terms
from lightning_upsa.search.acceptance import Annealing
from lightning_upsa.search.edits import Delete, Insert, Replace
from lightning_upsa.search.loop import Recipe


def upsa(models: Models, config: Config) -> Recipe:
    weights, edits = config.objective, config.edits
    terms = {
        "fluency": (Fluency(models.scorer), weights.fluency),
        "keywords": (KeywordSimilarity(models.vectors, weights.keyword_share), weights.keywords),
        "sentence": (SentenceSimilarity(models.vectors, weights.idf), weights.sentence),
        "diversity": (Diversity(), weights.diversity),
        "keep": (Keep(config.keep), bool(config.keep)),
    }
    return Recipe(
        Objective(terms | extra_terms(weights.extra, models), weights.per_word),
        edits=[Insert(models.proposer, edits), Replace(models.proposer, edits), Delete(edits)],
        odds=[edits.insert, edits.replace, edits.delete],
        rule=Annealing(config.search.temperature),
        steps=config.search.steps,
    )

"""A writer that is learned from the corpus alone, and a choice by consensus.

A small T5 learns to rebuild each corpus sentence from cues: its content stems and a few other words, shuffled. The
candidates are its samples and the nearest corpus sentences. Each gets its expected BLEU against the samples, the
neighbours and the input, less a charge for copying. `consensus.caution` adds the critic's confidence.
"""

from dataclasses import replace
from functools import lru_cache, partial

from lightning_upsa.config import Config
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.critic import Pair
from lightning_upsa.objective.guards import Guards
from lightning_upsa.search.methods.parts import Models, Recipe, no_search
from lightning_upsa.search.proposers.pool import Hypothesis, Offers
from lightning_upsa.search.proposers.rebuilding import Rebuilding

SPARE = 5  # further candidates for the critic to choose from


def learned(models: Models, config: Config, n: int) -> Recipe:
    """Return the recipe that samples the learned writer, and chooses `n` results by consensus."""
    if config.is_steered:
        raise UpsaError("the learned method takes no guide, term or edit: leave it out, or set method=writer")
    writer, memory, caution = models.learned_writer, models.memory, config.consensus.caution
    assert memory is not None
    rebuilding = Rebuilding(writer, memory, models.vocabulary, config.seed, n + SPARE * bool(caution))
    guards = lru_cache(1 << 8)(partial(Guards, keep=config.keep))
    recipe = Recipe(no_search(), [rebuilding], lambda old, new: guards(old).paraphrase(new), groups=rebuilding.groups)
    if not caution:
        return recipe
    critic = models.critic

    def rescore(offers: Offers) -> list[Hypothesis]:
        chances = critic.chances([Pair("paraphrase", pool.source, one.text) for pool, one in offers])
        return [replace(one, score=(one.score or 0) + caution * c) for (_, one), c in zip(offers, chances, strict=True)]

    return replace(recipe, rescore=rescore)

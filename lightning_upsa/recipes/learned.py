"""A writer that is learned from the corpus alone, and a choice by consensus.

A small T5 learns to rebuild each corpus sentence from cues: its content stems and a few other words, shuffled. The
candidates are its samples, the nearest corpus sentences and the tables' edits. Each gets its expected BLEU against the
samples, the neighbours and the input, less a charge for copying, and `consensus.caution` rewards safe kinds of change.
"""

from functools import lru_cache, partial

from lightning_upsa.config import Config
from lightning_upsa.errors import UpsaError
from lightning_upsa.objective.constraints import Constraints
from lightning_upsa.proposers.rebuilding import Rebuilding
from lightning_upsa.recipes.parts import Models, Recipe, no_search


def learned(models: Models, config: Config, n: int) -> Recipe:
    if config.steered:
        raise UpsaError("the learned recipe has no search over words for a guide, term or edit to steer: leave it out")
    writer, memory = models.learned_writer, models.memory
    assert memory is not None
    rebuilding = Rebuilding(writer, memory, models.vocabulary, config.consensus, config.seed, n)
    constraints = lru_cache(1 << 8)(partial(Constraints, keep=config.keep))
    return Recipe(
        no_search(),
        [rebuilding],
        lambda source, text: constraints(source).broken(text),
        select=rebuilding.select,
        groups=rebuilding.groups,
    )

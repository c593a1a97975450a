"""One file a method: its objective, its edits and its acceptance rule."""

import inspect
from collections.abc import Callable

from lightning_upsa.config import Config
from lightning_upsa.config.methods import WORD_SEARCH
from lightning_upsa.errors import UpsaError
from lightning_upsa.search.methods import compose, correct, learned, paraphrase, simplify, summarize, upsa
from lightning_upsa.search.methods.extras import imported
from lightning_upsa.search.methods.guided import guided
from lightning_upsa.search.methods.parts import Models, Recipe

WORD_SEARCHES = {
    "paraphrase": paraphrase.paraphrase,
    "summarize": summarize.summarize,
    "simplify": simplify.simplify,
    "correct": correct.correct,
    "compose": compose.compose,
}
ON_UPSAS_OBJECTIVE: dict[str, Callable[[Models, Config], Recipe]] = {
    one.__name__: one for one in (upsa.upsa, upsa.adversarial, upsa.cgmh, upsa.mcts, upsa.latent, upsa.vae, upsa.direct)
}


def build(models: Models, config: Config, n: int = 1) -> Recipe:
    """Return the recipe of the config's method, for `n` results."""
    if config.method == "learned":
        return learned.learned(models, config, n)
    if config.method == WORD_SEARCH:
        return guided(WORD_SEARCHES[config.task](models, config), models, config)
    make = ON_UPSAS_OBJECTIVE.get(config.method) or imported(config.method)
    if not (inspect.isfunction(make) and isinstance(recipe := make(models, config), Recipe)):
        raise UpsaError(f"{config.method} is no method: make it a function that returns lightning_upsa.assemble(...)")
    return guided(recipe, models, config)

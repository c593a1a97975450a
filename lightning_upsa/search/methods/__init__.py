"""The search methods. Each file assembles an objective, edits and an acceptance rule into a recipe."""

import inspect
from collections.abc import Callable

from lightning_upsa.config import Config
from lightning_upsa.config.imports import import_object
from lightning_upsa.errors import UpsaError
from lightning_upsa.search.methods import learned, upsa
from lightning_upsa.search.methods.guided import with_guides
from lightning_upsa.search.methods.parts import Models, Recipe

ON_UPSAS_OBJECTIVE: dict[str, Callable[[Models, Config], Recipe]] = {
    one.__name__: one for one in (upsa.upsa, upsa.adversarial, upsa.cgmh, upsa.mcts, upsa.latent, upsa.vae, upsa.direct)
}


def build(models: Models, config: Config, n: int = 1) -> Recipe:
    """Return the recipe of `config.method` for `n` results, where that method does not belong to a task."""
    if config.method == "learned":
        return learned.learned(models, config, n)
    make = ON_UPSAS_OBJECTIVE.get(config.method) or import_object(config.method)
    if not (inspect.isfunction(make) and isinstance(recipe := make(models, config), Recipe)):
        raise UpsaError(f"{config.method} is no method: make it a function that returns lightning_upsa.assemble(...)")
    return with_guides(recipe, models, config)

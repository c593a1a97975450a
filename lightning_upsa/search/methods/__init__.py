"""One file a method: its objective, its edits and its acceptance rule."""

import inspect
from dataclasses import replace

from lightning_upsa.config import Config
from lightning_upsa.errors import UpsaError
from lightning_upsa.search.methods import compose, correct, learned, paraphrase, simplify, summarize, upsa
from lightning_upsa.search.methods.extras import imported
from lightning_upsa.search.methods.guided import guided
from lightning_upsa.search.methods.parts import Models, Recipe

RECIPES = {
    "upsa": upsa.upsa,
    "paraphrase": paraphrase.paraphrase,
    "summarize": summarize.summarize,
    "simplify": simplify.simplify,
    "correct": correct.correct,
    "compose": compose.compose,
}


def build(models: Models, config: Config, n: int = 1) -> Recipe:
    if config.recipe == "learned":
        return learned.learned(models, config, n)
    make = RECIPES.get(config.recipe) or imported(config.recipe)
    if not (inspect.isfunction(make) and isinstance(recipe := make(models, config), Recipe)):
        raise UpsaError(f"{config.recipe} is no recipe: make it a function that returns lightning_upsa.assemble(...)")
    return replace(recipe, search=guided(recipe.search, models, config))

"""One file a method: its objective, its edits and its acceptance rule."""

from lightning_upsa.config import Config
from lightning_upsa.recipes.paraphrase import paraphrase
from lightning_upsa.recipes.parts import Models
from lightning_upsa.recipes.upsa import upsa
from lightning_upsa.search.loop import Recipe

RECIPES = {"upsa": upsa, "paraphrase": paraphrase}


def build(models: Models, config: Config) -> Recipe:
    return RECIPES[config.recipe](models, config)

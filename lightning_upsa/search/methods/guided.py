"""A learned guide, added to any recipe's search."""

from dataclasses import replace

from lightning_upsa.config import Config
from lightning_upsa.config.search import DECODER, GUIDES, NEIGHBOURS
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.loading.models import Models
from lightning_upsa.objective.guides import TERMS, Guided
from lightning_upsa.objective.objective import Objective
from lightning_upsa.search.methods.parts import Recipe
from lightning_upsa.search.starts import Beams


def with_guide(objective: Objective, models: Models, config: Config) -> Objective:
    """Return the objective with the config's guide mixed in, if it has one."""
    if not (settings := config.guide).k:
        return objective
    name, model = models.guide(kind := models.guide_kind)
    models.parts["guide"] = settings.model_dump(exclude={"beams", "checkpoint"}) | {"kind": kind, "model": name}
    return Guided(objective, TERMS[GUIDES[kind].model](model, settings), settings)


def with_guides(recipe: Recipe, models: Models, config: Config) -> Recipe:
    """Return the recipe with the config's guide in its objective, and with the seq2seq's beams as any start."""
    search = replace(recipe.search, objective=with_guide(recipe.search.objective, models, config))
    if config.guide.beams:
        search = replace(search, start=beam_start(models, config, config.guide.beams))
    return replace(recipe, search=search)


def beam_start(models: Models, config: Config, width: int) -> Beams:
    """Return a `Start` that puts the chains at the seq2seq's likeliest outputs."""
    if config.task != "paraphrase":
        raise UpsaError(f"the seq2seq's own outputs ignore the constraints of {config.task}: use it with --k alone")
    name, model = models.guide(kind := NEIGHBOURS if models.guide_kind == NEIGHBOURS else DECODER)
    models.parts["start"] = {"beams": width, "kind": kind, "model": name}
    return Beams(model, width, config.search.chains)

"""What `--effort` adds to each task: a writer proposes, constraints refuse, and a critic chooses."""

import logging
from collections.abc import Callable

from lightning_upsa.config import Config
from lightning_upsa.errors import UpsaError
from lightning_upsa.recipes.efforts import compose, correct, paraphrase, simplify, summarize
from lightning_upsa.recipes.efforts.written import Studio
from lightning_upsa.recipes.parts import Models, Recipe
from lightning_upsa.shelf.writers import writer

log = logging.getLogger(__name__)

WRITTEN = {
    "summarize": summarize.summarize,
    "simplify": simplify.simplify,
    "correct": correct.correct,
    "compose": compose.compose,
}


def with_effort(searching: Callable[[], Recipe], models: Models, config: Config, n: int) -> Recipe:
    """`searching` makes the task's search over words. A paraphrase builds on it, and the others fall back on it."""
    if config.task == "paraphrase":
        return paraphrase.paraphrase(searching(), models, config, n) if config.judged else searching()
    recipe = _written(searching, models, config, n) if config.writes else None
    if not recipe and config.needs_writer:
        raise UpsaError(
            f"{config.needs_writer} needs a writer, and there is none: use --effort standard, or leave it out"
        )
    recipe = recipe or searching()
    careful = config.task == "correct" and (config.judged or config.correct.dialect)
    return correct.careful(recipe, config) if careful else recipe


def _written(searching: Callable[[], Recipe], models: Models, config: Config, n: int) -> Recipe | None:
    if not (found := writer(models)):
        return None
    try:
        return WRITTEN[config.task](Studio(found, models, n, searching))
    except UpsaError as error:
        log.warning("Using no writer, as --effort quick does, since the critic cannot be had: %s.", error)
        return None

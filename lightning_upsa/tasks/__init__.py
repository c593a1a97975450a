"""The default: one file for each task, all on one writer and one critic."""

from lightning_upsa.errors import UpsaError
from lightning_upsa.search import methods
from lightning_upsa.search.methods.parts import Models, Recipe
from lightning_upsa.tasks.base import Task
from lightning_upsa.tasks.compose import Compose
from lightning_upsa.tasks.correct import Correct, in_dialect
from lightning_upsa.tasks.paraphrase import Paraphrase
from lightning_upsa.tasks.simplify import Simplify
from lightning_upsa.tasks.summarize import Summarize

TASKS: dict[str, type[Task]] = {task.name: task for task in (Paraphrase, Correct, Simplify, Summarize, Compose)}


def build(models: Models, n: int = 1) -> Recipe:
    """Return the config's method: its task with the writer and the critic, or a search over words."""
    config = models.config
    if not config.judged and config.needs_writer:
        raise UpsaError(
            f"{config.needs_writer} needs a writer, and the {config.method} method has none: set method=writer"
        )
    if config.judged and config.guide.beams:
        raise UpsaError(
            "guide.beams starts a search over words, and the writer method has none: set method=word-search"
        )
    recipe = TASKS[config.task](models, n).recipe() if config.judged else methods.build(models, config, n)
    return in_dialect(recipe, config) if config.task == "correct" and config.correct.dialect else recipe

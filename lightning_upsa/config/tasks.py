"""Find the built-in tasks and the user's. Each task brings its own section of the settings, so none is listed here."""

import pkgutil
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Literal, get_args

from pydantic.fields import FieldInfo

from lightning_upsa.config.imports import import_object
from lightning_upsa.config.section import Section
from lightning_upsa.errors import UpsaError

if TYPE_CHECKING:
    from lightning_upsa.tasks.base import Task

TaughtTask = Literal["paraphrase", "summarize", "simplify", "correct", "compose"]
"""The tasks that the writer and the critic have lessons in. Stored critics have a mark for each, in this order."""
Dialect = Literal["british", "american"]
PACKAGE = "lightning_upsa.tasks"  # each of its modules may hold a task, and none may import torch
SHARED_ARGUMENTS = {"self", "text", "texts", "task", "n", "seed", "keep", "effort", "min_confidence"}


@dataclass(frozen=True)
class NoFlag:
    """Marks an option, in its annotation, as one that only a config sets. `method` names its only reader, if any."""

    method: str | None = None


class TaskOptions(Section):
    """A task's section of the settings. Each field is also a flag, a keyword argument and a field of a request."""

    @classmethod
    def arguments(cls) -> dict[str, FieldInfo]:
        """Return the options that one request may set."""
        return {name: field for name, field in cls.model_fields.items() if not cls.no_flag(name)}

    @classmethod
    def no_flag(cls, name: str) -> NoFlag | None:
        """Return the NoFlag in an option's annotation, or None."""
        marks = cls.model_fields[name].metadata if name in cls.model_fields else []
        return next((mark for mark in marks if isinstance(mark, NoFlag)), None)

    @property
    def styles(self) -> list[str]:
        """Return the styles that these options add to the writer's instruction."""
        return []

    @property
    def needs_writer(self) -> str | None:
        """Return a phrase for what these options ask for that a search over words cannot give, or None."""
        return None

    @property
    def code(self) -> set[str]:
        """Return the import paths of the user's code that these options name."""
        return set()


@cache
def built_in_tasks() -> "dict[str, type[Task]]":
    """Return the package's own tasks by name, the taught ones first."""
    modules = (one.name for one in pkgutil.iter_modules(import_module(PACKAGE).__path__) if not one.ispkg)
    classes = (one for name in modules for one in vars(import_module(f"{PACKAGE}.{name}")).values())
    found = {one.name: one for one in classes if _is_task(one)}
    return {name: found[name] for name in (*get_args(TaughtTask), *found)}


def task_classes(paths: Iterable[str], taken: Iterable[str]) -> "dict[str, type[Task]]":
    """Return the built-in tasks and those at some import paths, by name. None may have a name that is `taken`."""
    found = dict(built_in_tasks())
    for path in paths:
        if not _is_task(task := import_object(path)):
            raise UpsaError(f"{path} is no task: subclass lightning_upsa.Task, and give it a `name`")
        if not str(task.name).isidentifier() or task.name in (*found, *taken):
            raise UpsaError(f"{path} cannot be named {task.name}: choose one word that no task or setting has")
        if not issubclass(task.Options, TaskOptions):
            raise UpsaError(f"{path}.Options is of the wrong kind: subclass lightning_upsa.Task.Options")
        if clashes := sorted(SHARED_ARGUMENTS & task.Options.model_fields.keys()):
            raise UpsaError(f"{path} cannot have an option {clashes[0]}, since every task has one: rename it")
        if bare := [name for name, field in task.Options.model_fields.items() if field.is_required()]:
            raise UpsaError(f"{path} has no default for its option {bare[0]}: give it one, such as None")
        if task.like not in get_args(TaughtTask):
            raise UpsaError(f"{path} cannot be like {task.like}: give one of {', '.join(get_args(TaughtTask))}")
        found[task.name] = task
    return found


def _is_task(value: object) -> bool:
    base = import_module(f"{PACKAGE}.base").Task
    return isinstance(value, type) and issubclass(value, base) and "name" in vars(value)

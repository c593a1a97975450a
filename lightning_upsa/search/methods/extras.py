"""The user's own terms and edits, which a config names by import path."""

import inspect
from collections.abc import Sequence
from typing import Any

from lightning_upsa.config.imports import import_object
from lightning_upsa.config.search import Extra
from lightning_upsa.errors import UpsaError


def instantiate(extras: Sequence[Extra], base: type, models: object) -> dict[str, tuple[Any, float]]:
    """Return an instance of each extra with its weight, under a unique name.

    Each must subclass `base`. A constructor with a `models` parameter is given the models.
    """
    instances: dict[str, tuple[Any, float]] = {}
    for extra in extras:
        kind = import_object(extra.class_path)
        if not (isinstance(kind, type) and issubclass(kind, base)):
            raise UpsaError(f"{extra.class_path} is of the wrong kind: subclass lightning_upsa.{base.__name__}")
        given = {"models": models} if "models" in inspect.signature(kind).parameters else {}
        try:
            part = kind(**extra.init_args, **given)
        except TypeError as error:
            raise UpsaError(f"cannot make {extra.class_path} ({error}): correct its init_args") from None
        instances[f"{kind.__name__}_{len(instances)}" if kind.__name__ in instances else kind.__name__] = (
            part,
            extra.weight,
        )
    return instances

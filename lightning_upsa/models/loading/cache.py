"""A cache of loaded models, which requests share."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from lightning_upsa.storage.runs.run import Run

T = TypeVar("T")


class ModelCache:
    """The weights and tables that have been loaded for one run, or for none. It holds no state of any search."""

    def __init__(self, run: Run | None) -> None:
        self.run, self._loaded = run, dict[Hashable, Any]()

    def get(self, key: Hashable, load: Callable[[], T]) -> T:
        """Return the value under `key`, calling `load` the first time."""
        if key not in self._loaded:
            self._loaded[key] = load()
        return self._loaded[key]

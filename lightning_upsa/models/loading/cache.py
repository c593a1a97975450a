"""What has been loaded from one run, or with none. It holds weights and tables, and nothing of any search."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from lightning_upsa.storage.runs.run import Run

T = TypeVar("T")


class ModelCache:
    def __init__(self, run: Run | None) -> None:
        self.run, self._loaded = run, dict[Hashable, Any]()

    def get(self, key: Hashable, load: Callable[[], T]) -> T:
        if key not in self._loaded:
            self._loaded[key] = load()
        return self._loaded[key]

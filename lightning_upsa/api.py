"""The Python interface."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self, overload

from lightning_upsa.config import resolve
from lightning_upsa.config.loading import Layer
from lightning_upsa.data.run import Run
from lightning_upsa.errors import UpsaError
from lightning_upsa.metrics.paraphrase import is_unchanged
from lightning_upsa.search.selection import ranked
from lightning_upsa.search.trajectory import Trajectory
from lightning_upsa.stages.engine import Engine


class Result(str):
    """A rewritten text. It is a string, with two more attributes."""

    score: float | None
    """The objective's value, for comparing results of one input. None if the text was not searched."""
    changed: bool
    """False if it differs from the input in no more than case, spacing and punctuation."""

    def __new__(cls, text: str, score: float | None = None, changed: bool = False) -> Self:
        result = super().__new__(cls, text)
        result.score, result.changed = score, changed
        return result


class Rewriter:
    """A fitted run, ready to use. `load` makes one."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @overload
    def paraphrase(self, texts: str, n: int = 1, seed: int | None = None) -> list[Result]: ...  # type: ignore[overload-overlap]
    @overload
    def paraphrase(self, texts: Iterable[str], n: int = 1, seed: int | None = None) -> list[list[Result]]: ...
    def paraphrase(self, texts: Any, n: int = 1, seed: int | None = None) -> Any:
        """Up to `n` distinct paraphrases of each text, best first. With none to offer, the text itself, unchanged."""
        if isinstance(texts, str):
            return self.paraphrase([texts], n, seed)[0]
        if n < 1:
            raise UpsaError(f"n is {n}: ask for at least 1 paraphrase")
        texts = list(texts)
        results = [[Result(text)] for text in texts]

        def receive(row: int, trajectories: list[Trajectory]) -> None:
            found: list[Result] = []
            for visit in ranked(trajectories, self._engine.config.search):
                if len(found) < n and not any(is_unchanged(other, visit.text) for other in (texts[row], *found)):
                    found.append(Result(visit.text, visit.score, changed=True))
            results[row] = found or [Result(texts[row], trajectories[0].visits[0].score)]

        self._engine.search(texts, receive, seed=seed)
        return results


def load(run: str | Path, config: Layer | Sequence[Layer] = ()) -> Rewriter:
    """Open a run. `config` changes its settings: shipped names, YAML files or dicts such as {"search.steps": 50}."""
    opened = Run(run)
    layers = config if isinstance(config, list | tuple) else [config]
    return Rewriter(Engine(opened, resolve(*opened.settings, *layers)))

"""The Python interface."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, overload

from lightning_upsa.config import resolve
from lightning_upsa.config.loading import Layer
from lightning_upsa.config.schema import MOST_RESULTS
from lightning_upsa.data.run import Run, settings_of
from lightning_upsa.errors import UpsaError
from lightning_upsa.search.results import Result
from lightning_upsa.stages.engine import Engine


class Rewriter:
    """A fitted run, ready to use. `load` makes one."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @overload
    def paraphrase(  # type: ignore[overload-overlap]
        self, texts: str, n: int = ..., seed: int | None = ..., keep: Iterable[str] = ..., variety: float | None = ...
    ) -> list[Result]: ...
    @overload
    def paraphrase(
        self,
        texts: Iterable[str | None],
        n: int = ...,
        seed: int | None = ...,
        keep: Iterable[str] = ...,
        variety: float | None = ...,
    ) -> list[list[Result]]: ...
    def paraphrase(
        self, texts: Any, n: int = 1, seed: int | None = None, keep: Iterable[str] = (), variety: float | None = None
    ) -> Any:
        """Up to `n` distinct paraphrases of each text, best first. With none to offer, the text itself, unchanged.

        The terms in `keep` stay as they are. A missing text, None, counts as an empty one.
        """
        if isinstance(texts, str):
            return self.paraphrase([texts], n, seed, keep, variety)[0]
        if not 1 <= n <= MOST_RESULTS:
            raise UpsaError(f"n is {n}: ask for 1 to {MOST_RESULTS} paraphrases")
        texts = ["" if text is None else text for text in texts]
        for row, text in enumerate(texts):
            if not isinstance(text, str):
                raise UpsaError(f"text {row} is a {type(text).__name__}: give strings, and None for a missing one")
        config = self._engine.config
        if variety is not None and config.recipe != "paraphrase":
            raise UpsaError(f"the {config.recipe} recipe has no variety: use the config paraphrase, or leave it out")
        settings = {
            "seed": seed,
            "keep": [*config.keep, *([keep] if isinstance(keep, str) else keep)],
            "paraphrase.variety": variety,
            "search.chains": max(config.search.chains, n),
        }
        return self._engine.changed({k: value for k, value in settings.items() if value is not None}).rewrite(texts, n)

    def __reduce__(self) -> tuple[Any, ...]:
        """`Dataset.map` pickles its function, to key its cache and to reach workers, which load the run again."""
        engine, run = self._engine, self._engine.models.run
        return _reload, (run and run.path.resolve(), engine.config.model_dump(), engine.inputs)


def load(run: str | Path | None = None, config: Layer | Sequence[Layer] = ()) -> Rewriter:
    """Open a run, or with none, use pretrained models.

    `config` changes the settings: shipped names, YAML files or dicts such as {"search.steps": 50}.
    """
    opened = None if run is None else Run(run)
    layers = config if isinstance(config, list | tuple) else [config]
    return Rewriter(Engine(opened, resolve(*settings_of(opened), *layers)))


def _reload(run: Path | None, config: dict[str, Any], inputs: dict[str, Any]) -> Rewriter:
    rewriter = load(run, config)
    if rewriter._engine.inputs != inputs:
        raise UpsaError(f"{run} has been fitted again since it was loaded: load it again")
    return rewriter

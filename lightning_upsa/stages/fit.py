"""All that a recipe needs, from unpaired sentences."""

from collections.abc import Sequence
from pathlib import Path

from lightning_upsa.config import Config, resolve
from lightning_upsa.config.loading import Layer
from lightning_upsa.data.corpora import load_corpus, trainable
from lightning_upsa.data.run import Run

SMALL_CORPUS = 30_000


def fit(corpus: str, path: Path, recipe: str, layers: Sequence[Layer], column: str | None = None) -> tuple[Run, Config]:
    """Settings come from a size that suits the corpus and the machine, then `recipe`, then `layers`."""
    data = resolve(*layers).data
    sentences = trainable(load_corpus(corpus, data, column), data)

    # Imported late, so that a bad file is reported without the wait for torch.
    import torch

    from lightning_upsa.stages.fit_vectors import check_source
    from lightning_upsa.stages.models import load_models
    from lightning_upsa.stages.train_lm import train_lm

    size = "demo" if len(sentences) < SMALL_CORPUS else "thesis" if torch.cuda.is_available() else "cpu"
    config = resolve(size, recipe, *layers)
    check_source(config.vectors)
    run = Run(path, create=True)
    train_lm(run, sentences, config)
    run.remember(config)
    load_models(run, config)
    return run, config

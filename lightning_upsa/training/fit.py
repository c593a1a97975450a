"""Fit all that a recipe needs, from unpaired sentences."""

import logging
from collections.abc import Sequence
from pathlib import Path

from lightning_upsa.config import resolve
from lightning_upsa.config.loading import Layer
from lightning_upsa.config.search import LSTM
from lightning_upsa.storage.corpora.loading import filter_trainable, load_corpus
from lightning_upsa.storage.runs.run import Run
from lightning_upsa.storage.tables import Reading
from lightning_upsa.text.stopwords import seems_english
from lightning_upsa.training.ranks import ranks

log = logging.getLogger(__name__)

SMALL_CORPUS = 30_000


def fit(corpus: str, path: Path, layers: Sequence[Layer], reading: Reading | None = None) -> None:
    """Store a corpus in the run at `path`, and train or fetch the models that its method needs.

    Settings come from a size and a fluency model that suit the corpus and the machine, and then from `layers`.
    """
    asked = resolve(*layers)
    sentences = filter_trainable(load_corpus(corpus, asked.data, reading), asked.data)
    if asked.data.english and not seems_english(sentences):
        log.warning(
            "The corpus has few English stop words. If it is in another language, add --set data.english=false."
        )

    # Imported late, so that a bad file is reported without the wait for torch.
    from lightning_upsa.models.devices import device_of
    from lightning_upsa.models.loading.cache import ModelCache
    from lightning_upsa.models.loading.models import Models
    from lightning_upsa.models.loading.vectors import check_source
    from lightning_upsa.training.lm import store_corpus, train_lm
    from lightning_upsa.training.pipelines import build_pipeline

    small = len(sentences) < SMALL_CORPUS
    size = "demo" if small else "thesis" if device_of(asked.trainer).type == "cuda" else "cpu"
    fluency = resolve("pretrained").models.fluency if small and asked.data.english else LSTM
    config = resolve(size, {"models.fluency": fluency}, *layers)
    check_source(config.vectors)
    run = Run(path, create=True)
    with ranks.writing(run.path):
        stage = store_corpus(run, sentences, config)
        if config.method == "learned":
            log.info("The small writer is trained in place of a language model.")
        elif config.models.fluency == LSTM:
            train_lm(run, stage, config)
        else:
            log.info(
                "Fluency comes from %s. To train on the corpus alone, set models.fluency=lstm.", config.models.fluency
            )
        run.remember(config)
        stage.make_current()
        # The writer and the critic learn nothing from a fit, and only a paraphrase uses the corpus.
        if config.uses_writer:
            _ = config.task == "paraphrase" and Models(ModelCache(run), config).memory
        else:  # this makes or fetches all else that the recipe uses
            build_pipeline(run, resolve(config, {"guide": {"k": 0, "beams": 0}}))

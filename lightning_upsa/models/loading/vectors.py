"""Make word vectors for the run's vocabulary and keep them in the run, which then needs no outside file."""

import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file, save

from lightning_upsa.config.learning import VectorsConfig
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.hub import identity, load_pretrained
from lightning_upsa.storage.atomic import write_bytes
from lightning_upsa.storage.runs.corpus import load_sentences, load_vocabulary
from lightning_upsa.storage.runs.run import Run, Stage, reading
from lightning_upsa.text import vectors
from lightning_upsa.text.vocabulary import Vocabulary

log = logging.getLogger(__name__)

HUB = "hub:"  # before the name of a model whose embeddings are the vectors


def check_source(config: VectorsConfig) -> None:
    """Raise an error if `vectors.source` names a file that does not exist."""
    if config.source != "corpus" and not config.source.startswith(HUB) and not Path(config.source).is_file():
        raise UpsaError(f"there is no vector file {config.source}: set vectors.source to a file, corpus or hub:NAME")


def hub_model(config: VectorsConfig) -> dict[str, str | None] | None:
    """Return the name and the revision of the model that the vectors come from, if they come from one."""
    return identity(config.source.removeprefix(HUB), "vectors.source") if config.source.startswith(HUB) else None


def fit_vectors(run: Run, lm: Stage, config: VectorsConfig) -> Stage:
    """Return the finished stage that holds the vectors."""
    digest = _digest(config)
    with run.derived_stage("vectors", lm=lm.id, vectors=config.model_dump()) as stage:
        if not (stage.done and digest in (None, stage.summary["file"])):
            log.info("Making word vectors from %s.", "the corpus" if config.source == "corpus" else config.source)
            corpus = load_sentences(lm)["tokens"].to_pylist() if config.source == "corpus" else ()
            table = make_vectors(config, load_vocabulary(lm), corpus)
            write_bytes(stage.path / "vectors.safetensors", save({"vectors": table}))
            stage.finish(words=int(table.any(1).sum()), file=digest, model=hub_model(config))
    return stage


def make_vectors(config: VectorsConfig, vocabulary: Vocabulary, corpus: Sequence[Sequence[int]] = ()) -> np.ndarray:
    """Return a vector for each word of the vocabulary, from the corpus, a model or a file. -> (V, D)"""
    check_source(config)
    if config.source == "corpus":
        table = vectors.fit_ppmi(corpus, len(vocabulary), config.size)
    elif config.source.startswith(HUB):
        name = config.source.removeprefix(HUB)
        table = vectors.from_model(*load_pretrained(name, "AutoModel", "vectors.source"), vocabulary)
    else:
        table = vectors.from_file(Path(config.source), vocabulary)
    return np.ascontiguousarray(vectors.whiten(table) if config.whiten else table, np.float32)


def load_vectors(stage: Stage) -> torch.Tensor:
    """Return the vectors that `stage` stores. -> (V, D)"""
    with reading(path := stage.path / "vectors.safetensors"):
        return torch.from_numpy(load_file(path)["vectors"])


def _digest(config: VectorsConfig) -> str | None:
    """Return a fingerprint of the vector file, if there is one. Only its ends are read, since it may be gigabytes."""
    path = Path(config.source)
    if config.source == "corpus" or not path.is_file():
        return None
    with path.open("rb") as file:
        head = file.read(1 << 20)
        size = file.seek(0, 2)
        file.seek(max(size - (1 << 20), 0))
        return f"{size}-{hashlib.sha256(head + file.read()).hexdigest()[:12]}"

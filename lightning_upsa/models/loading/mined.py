"""Mine the run's corpus for neighbours and phrase edits."""

import logging
import time

import pyarrow.parquet as pq

from lightning_upsa.models.mining.memory import Memory
from lightning_upsa.storage.atomic import atomic
from lightning_upsa.storage.runs.corpus import load_sentences
from lightning_upsa.storage.runs.run import Run, Stage, code_version, reading
from lightning_upsa.text.sentences import sentence_spans
from lightning_upsa.text.tokens import tokenize

log = logging.getLogger(__name__)

TABLES = ("sentences", "edits")


def mine(run: Run, lm: Stage) -> Stage:
    """Return the stage that holds the mined tables, mining the corpus first if need be."""
    code = code_version("models/mining", "text")
    with run.derived_stage("mined", lm=lm.id, code=code) as stage:
        if not stage.done:
            log.info("Mining the corpus for near-paraphrases.")
            started, texts = time.perf_counter(), load_sentences(lm)["text"].to_pylist()
            corpus = dict.fromkeys(tokenize(text[a:b]).words for text in texts for a, b in sentence_spans(text))
            memory = Memory.fit(list(corpus))
            for name in TABLES:
                with atomic(stage.path / f"{name}.parquet") as scratch:
                    pq.write_table(getattr(memory, name), scratch)
            stage.finish(edits=len(memory.edits), seconds=time.perf_counter() - started)
            log.info("Found %d phrase edits.", len(memory.edits))
    return stage


def load_memory(stage: Stage) -> Memory:
    """Return the `Memory` that a mined stage stores."""
    with reading(stage.path):
        return Memory(*(pq.ParquetFile(stage.path / f"{name}.parquet").read() for name in TABLES))

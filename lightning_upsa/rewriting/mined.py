"""Mine the run's corpus for neighbours and phrase edits."""

import logging
import time

import pyarrow as pa
import pyarrow.parquet as pq

from lightning_upsa.config.learning import MiningConfig
from lightning_upsa.errors import UpsaError
from lightning_upsa.files.atomic import atomic
from lightning_upsa.mining.memory import Memory
from lightning_upsa.runs.run import Run, Stage
from lightning_upsa.text.sentences import sentence_spans
from lightning_upsa.text.tokens import tokenize
from lightning_upsa.training.lm import load_sentences
from lightning_upsa.training.ranks import ranks

log = logging.getLogger(__name__)

TABLES = ("sentences", "edits")


def mine(run: Run, config: MiningConfig) -> Stage:
    stage = run.stage("mined", lm=run.lm.id, mining=config.model_dump())
    if ranks.leads and not stage.done:
        log.info("Mining the corpus for near-paraphrases.")
        started, texts = time.perf_counter(), load_sentences(run.lm).to_dict()["text"]
        corpus = dict.fromkeys(tokenize(text[a:b]).words for text in texts for a, b in sentence_spans(text))
        memory = Memory.fit(list(corpus), config)
        for name in TABLES:
            with atomic(stage.path / f"{name}.parquet") as scratch:
                pq.write_table(getattr(memory, name), scratch)
        stage.finish(edits=len(memory.edits), seconds=time.perf_counter() - started)
        log.info("Found %d phrase edits.", len(memory.edits))
    ranks.wait()
    return stage


def load_memory(stage: Stage) -> Memory:
    try:
        return Memory(*(pq.read_table(stage.path / f"{name}.parquet") for name in TABLES))
    except (OSError, pa.ArrowException):
        raise UpsaError(f"{stage.path} is damaged: delete that folder, and it will be mined again") from None

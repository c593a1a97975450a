"""The corpus, its vocabulary and the LSTM, in one folder. The LSTM is trained when something first needs it."""

import logging

import pyarrow as pa
import pyarrow.parquet as pq
import pytorch_lightning as pl
from datasets import Dataset
from pytorch_lightning.utilities.seed import isolate_rng

from lightning_upsa.config import Config, resolve
from lightning_upsa.errors import UpsaError
from lightning_upsa.files.atomic import atomic, write_json
from lightning_upsa.models.lm import LanguageModel
from lightning_upsa.runs.run import Run, Stage, fingerprint, read_json, reading
from lightning_upsa.text.tokens import tokenize
from lightning_upsa.text.vocabulary import SPECIALS, Vocabulary
from lightning_upsa.training.datamodule import DataModule, held_out
from lightning_upsa.training.ranks import ranks
from lightning_upsa.training.trainers import train

log = logging.getLogger(__name__)

MIN_WORDS = 10


def store_corpus(run: Run, texts: list[str], config: Config) -> Stage:
    stage = run.stage(
        "lm",
        corpus=fingerprint(texts),
        vocabulary=config.data.model_dump(include={"vocabulary_size", "min_count"}),
        lm=config.lm.model_dump(),
        seed=config.seed,
    )
    if ranks.leads and not stage.done:
        vocabulary = Vocabulary.fit(map(tokenize, texts), config.data.vocabulary_size, config.data.min_count)
        if len(vocabulary) - SPECIALS < MIN_WORDS:
            raise UpsaError(
                "the corpus has too few recurring words to train on: give more sentences, or another --column"
            )
        write_json(stage.path / "vocabulary.json", {"forms": vocabulary.forms, "counts": vocabulary.counts})
        tokens = [vocabulary.encode(tokenize(text).words) for text in texts]
        columns = {"text": texts, "tokens": tokens, "length": [*map(len, tokens)]}
        with atomic(stage.path / "corpus.parquet") as scratch:
            pq.write_table(pa.table(columns), scratch)
        stage.finish(sentences=len(tokens))
    ranks.wait()
    return stage


def train_lm(run: Run, stage: Stage, config: Config) -> None:
    if "valid_perplexity" in stage.summary:
        return
    config = resolve(config.model_dump(), {key: stage.inputs[key] for key in ("lm", "seed")})
    words = len(load_vocabulary(stage))
    corpus = load_sentences(stage).remove_columns("text")
    log.info("Training the language model on %d sentences, with %d words.", len(corpus), words - SPECIALS)
    with isolate_rng():
        pl.seed_everything(config.seed, verbose=False)
        sizes = config.lm.model_dump(include={"layers", "hidden", "embedding", "dropout", "cutoffs"})
        model, valid = LanguageModel(words, **sizes), held_out(len(corpus))
        splits = {"train": corpus.select((~valid).nonzero()[0]), "valid": corpus.select(valid.nonzero()[0])}
        data = DataModule(model.collate, config.lm.batch_size, **splits)
        train(model, data, config.lm, run, stage, config, sentences=len(corpus))
    log.info("The language model is ready: validation perplexity %.1f.", stage.summary["valid_perplexity"])


def load_lstm(run: Run, config: Config) -> LanguageModel:
    train_lm(run, run.lm, config)
    return LanguageModel.load(run.lm.path)


def load_vocabulary(lm: Stage) -> Vocabulary:
    with reading(path := lm.path / "vocabulary.json"):
        return Vocabulary(**read_json(path))


def load_sentences(lm: Stage) -> Dataset:
    """The corpus, with the columns text, tokens and length."""
    with reading(path := lm.path / "corpus.parquet"):
        return Dataset(pq.read_table(path), fingerprint=lm.id)

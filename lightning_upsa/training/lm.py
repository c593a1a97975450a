"""The corpus, its vocabulary and the LSTM, in one folder."""

import logging
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import pytorch_lightning as pl
import torch
from datasets import Dataset
from pytorch_lightning.utilities.seed import isolate_rng
from torch import Tensor, nn
from torchmetrics import MeanMetric

from lightning_upsa.config import Config, resolve
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.lm import LanguageModel, reverse
from lightning_upsa.states.sources import pad
from lightning_upsa.storage.atomic import atomic, write_json
from lightning_upsa.storage.runs.corpus import has_lstm, load_sentences, load_vocabulary
from lightning_upsa.storage.runs.run import Run, Stage, fingerprint
from lightning_upsa.text.tokens import tokenize
from lightning_upsa.text.vocabulary import PAD, SPECIALS, Vocabulary
from lightning_upsa.training.datamodule import DataModule, held_out
from lightning_upsa.training.modules import Training, drain
from lightning_upsa.training.ranks import ranks
from lightning_upsa.training.trainers import train

log = logging.getLogger(__name__)

MIN_WORDS = 10


class LmTraining(LanguageModel, Training):
    name = "lm"

    def __init__(self, **sizes: Any) -> None:
        super().__init__(**sizes)
        self.valid_losses = nn.ModuleList([MeanMetric(), MeanMetric()])

    @staticmethod
    def collate(rows: dict[str, list[Any]]) -> Tensor:
        return pad(rows["tokens"])

    def losses(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Each direction's loss for a token, and the number of tokens. (B, L) -> (2,), ()"""
        count = (tokens != PAD).sum() + len(tokens)
        return -torch.stack([self.forwards(tokens).sum(), self.backwards(reverse(tokens)).sum()]) / count, count

    def training_step(self, tokens: Tensor) -> Tensor:
        losses, count = self.losses(tokens)
        self.log("lm/train_loss", losses.mean(), prog_bar=True)
        # A batch holds one length, so a mean over its tokens would favour short sentences.
        return losses.mean() * count / len(tokens) / 16

    def validation_step(self, tokens: Tensor) -> None:
        losses, count = self.losses(tokens)
        for metric, loss in zip(self.valid_losses, losses, strict=True):
            metric(loss, count)

    def on_validation_epoch_end(self) -> None:
        forward, backward = (drain(metric) for metric in self.valid_losses)
        self.log("lm/valid_perplexity", forward.exp(), prog_bar=True)
        self.log_dict({"lm/valid_loss": (forward + backward) / 2, "lm/valid_backward_perplexity": backward.exp()})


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
    if has_lstm(stage):
        return
    config = resolve(config, {key: stage.inputs[key] for key in ("lm", "seed")})
    words = len(load_vocabulary(stage))
    corpus = Dataset(load_sentences(stage), fingerprint=stage.id).remove_columns("text")
    log.info("Training the language model on %d sentences, with %d words.", len(corpus), words - SPECIALS)
    with isolate_rng():
        pl.seed_everything(config.seed, verbose=False)
        sizes = config.lm.model_dump(include={"layers", "hidden", "embedding", "dropout", "cutoffs"})
        model, valid = LmTraining(words=words, **sizes), held_out(len(corpus))
        splits = {"train": corpus.select((~valid).nonzero()[0]), "valid": corpus.select(valid.nonzero()[0])}
        data = DataModule(model.collate, config.lm.batch_size, **splits)
        train(model, data, config.lm, run, stage, config, sentences=len(corpus))
    log.info("The language model is ready: validation perplexity %.1f.", stage.summary["valid_perplexity"])

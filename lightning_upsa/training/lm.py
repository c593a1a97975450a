"""Train the LSTM language model. One stage holds it, the corpus and the vocabulary."""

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
from lightning_upsa.models.lm import BidirectionalLstm, reverse
from lightning_upsa.states.sources import pad
from lightning_upsa.storage.atomic import atomic, write_json
from lightning_upsa.storage.runs.corpus import has_lstm
from lightning_upsa.storage.runs.run import Run, Stage, fingerprint
from lightning_upsa.text.tokens import tokenize
from lightning_upsa.text.vocabulary import PAD, SPECIALS, Vocabulary
from lightning_upsa.training.modules import Training, compute_and_reset
from lightning_upsa.training.ranks import ranks
from lightning_upsa.training.run_data import TrajectoryDataModule
from lightning_upsa.training.trainers import train

log = logging.getLogger(__name__)

MIN_WORDS = 10


class LanguageModel(Training):
    """Two LSTMs, of which one reads a sentence forwards and the other backwards.

    The arguments are the `lm` settings of the same names, and None means the run's.
    """

    name, section, network_type = "lm", "lm", BidirectionalLstm
    vocabulary: Vocabulary

    def __init__(
        self,
        layers: int | None = None,
        hidden: int | None = None,
        embedding: int | None = None,
        dropout: float | None = None,
        cutoffs: list[int] | None = None,
        learning_rate: float | None = None,
        warmup: float | None = None,
        weight_decay: float | None = None,
    ) -> None:
        super().__init__()
        self.save_hyperparameters()
        self.valid_losses = nn.ModuleList([MeanMetric(), MeanMetric()])

    def new_network(self, rows: Dataset) -> BidirectionalLstm:
        sizes = self.schedule.model_dump(include={"layers", "hidden", "embedding", "dropout", "cutoffs"})
        return BidirectionalLstm(len(self.vocabulary), **sizes)

    def collate(self, rows: dict[str, list[Any]]) -> Tensor:
        return pad(rows["tokens"])

    def forward(self, tokens: Tensor) -> Tensor:
        """Return each sentence's log probability, forwards and backwards. (B, L) -> (2, B)"""
        return torch.stack([self.network.forwards(tokens), self.network.backwards(reverse(tokens))]).sum(2)

    def losses(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Return each direction's mean loss per token, and the number of tokens. (B, L) -> (2,), ()"""
        count = (tokens != PAD).sum() + len(tokens)
        return -self(tokens).sum(1) / count, count

    def training_step(self, tokens: Tensor, batch_idx: int = 0) -> Tensor:
        losses, count = self.losses(tokens)
        self.log("lm/train_loss", losses.mean(), prog_bar=True)
        # A batch holds one length, so a mean over its tokens would favour short sentences.
        return losses.mean() * count / len(tokens) / 16

    def validation_step(self, tokens: Tensor, batch_idx: int = 0) -> None:
        losses, count = self.losses(tokens)
        for metric, loss in zip(self.valid_losses, losses, strict=True):
            metric(loss, count)

    def on_validation_epoch_end(self) -> None:
        forward, backward = (compute_and_reset(metric) for metric in self.valid_losses)
        self.log("lm/valid_perplexity", forward.exp(), prog_bar=True, sync_dist=True)
        self.log_validation({"valid_loss": (forward + backward) / 2, "valid_backward_perplexity": backward.exp()})


def store_corpus(run: Run, texts: list[str], config: Config) -> Stage:
    """Store the corpus with a vocabulary fitted on it, and return their stage."""
    data = config.data
    stage = run.stage(
        "lm",
        corpus=fingerprint(texts),
        vocabulary=data.model_dump(include={"vocabulary_size", "min_count"})
        | ({} if data.english else {"english": False}),
        lm=config.lm.model_dump(),
        seed=config.seed,
    )
    if ranks.leads and not stage.done:
        vocabulary = Vocabulary.fit(map(tokenize, texts), data.vocabulary_size, data.min_count, data.english)
        if len(vocabulary) - SPECIALS < MIN_WORDS:
            raise UpsaError(
                "the corpus has too few recurring words to train on: give more sentences, or another --column"
            )
        stored = {"forms": vocabulary.forms, "counts": vocabulary.counts, "english": vocabulary.english}
        write_json(stage.path / "vocabulary.json", stored)
        tokens = [vocabulary.encode(tokenize(text).words) for text in texts]
        columns = {"text": texts, "tokens": tokens, "length": [*map(len, tokens)]}
        with atomic(stage.path / "corpus.parquet") as scratch:
            pq.write_table(pa.table(columns), scratch)
        stage.finish(sentences=len(tokens))
    ranks.wait()
    return stage


def train_lm(run: Run, stage: Stage, config: Config) -> None:
    """Train the LSTM on a stage's corpus, with the settings that the stage records, unless it has one already."""
    if has_lstm(stage):
        return
    config = resolve(config, {key: stage.inputs[key] for key in ("lm", "seed")})
    with isolate_rng():
        pl.seed_everything(config.seed, verbose=False)
        module, data = LanguageModel(), TrajectoryDataModule.of_stages(run, config, stage)
        sentences, words = sum(data.serve(module).values()), len(module.vocabulary) - SPECIALS
        log.info("Training the language model on %d sentences, with %d words.", sentences, words)
        train(module, data, config.lm, run, stage, config, sentences=sentences)
    log.info("The language model is ready: validation perplexity %.1f.", stage.summary["valid_perplexity"])

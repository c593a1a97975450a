"""Train the sentence VAE. It starts from the run's language model, so it has only the latent vector to learn."""

import logging

import numpy as np
import pytorch_lightning as pl
import torch
from datasets import Dataset
from pytorch_lightning.utilities.seed import isolate_rng
from torch import Tensor
from torchmetrics import MeanMetric

from lightning_upsa.config import Config
from lightning_upsa.models.lm import BidirectionalLstm
from lightning_upsa.models.vae import Vae
from lightning_upsa.states.sources import pad
from lightning_upsa.storage.runs.corpus import load_sentences
from lightning_upsa.storage.runs.run import Run, Stage
from lightning_upsa.storage.runs.trained import stage_for
from lightning_upsa.text.vocabulary import PAD
from lightning_upsa.training.datamodule import DataModule, held_out
from lightning_upsa.training.lm import train_lm
from lightning_upsa.training.modules import Training, compute_and_reset
from lightning_upsa.training.trainers import train

log = logging.getLogger(__name__)


class VaeTraining(Training):
    """Trains the VAE on its reconstruction loss plus a weighted KL divergence."""

    name, network_type = "vae", Vae
    kl_weight = 1.0

    def __init__(self) -> None:
        super().__init__()
        self.valid_loss = MeanMetric()

    def loss(self, tokens: Tensor) -> Tensor:
        """Return the mean loss per token."""
        mean, deviation = self.network.posterior(tokens)
        divergence = ((mean**2 + deviation**2 - 1) / 2 - deviation.log()).sum()
        rebuilt = self.network(mean + deviation * torch.randn_like(mean), tokens)
        return (self.kl_weight * divergence - rebuilt) / ((tokens != PAD).sum() + len(tokens))

    def training_step(self, tokens: Tensor) -> Tensor:
        self.log("vae/train_loss", loss := self.loss(tokens), prog_bar=True)
        return loss

    def validation_step(self, tokens: Tensor) -> None:
        self.valid_loss(self.loss(tokens), len(tokens))

    def on_validation_epoch_end(self) -> None:
        self.log_validation({"valid_loss": compute_and_reset(self.valid_loss)})


def train_vae(run: Run, config: Config) -> None:
    """Train the run's VAE, and its language model first, unless they are stored already. Make the VAE current."""
    train_lm(run, run.lm, config)
    stage = stage_for(run, config, "vae")
    if not stage.done:
        with isolate_rng():
            pl.seed_everything(config.seed, verbose=False)
            _train(run, stage, config)
    stage.make_current()


def _train(run: Run, stage: Stage, config: Config) -> None:
    settings, lm = config.vae, BidirectionalLstm.load(run.lm.path)
    corpus = Dataset(load_sentences(run.lm), fingerprint=run.lm.id)
    rows = np.random.default_rng(config.seed).permutation(len(corpus))[: settings.sentences]
    log.info("Training the sentence VAE on %d sentences.", len(rows))
    network, valid = Vae(latent=settings.latent, **lm.arguments | {"dropout": 0.0}), held_out(len(rows))
    network.load_state_dict(lm.state_dict(), strict=False)
    model = VaeTraining.from_network(network)
    model.kl_weight = settings.kl_weight
    splits = {"train": corpus.select(rows[~valid]), "valid": corpus.select(rows[valid])}
    data = DataModule(lambda some: pad(some["tokens"]), settings.batch_size, **splits)
    train(model, data, settings, run, stage, config, sentences=len(rows))

"""Train the small writer."""

import logging
from typing import Any

import pytorch_lightning as pl
from datasets import Dataset
from pytorch_lightning.utilities.seed import isolate_rng
from torch import Tensor

from lightning_upsa.config import Config
from lightning_upsa.models.hub import identity
from lightning_upsa.models.small_writer import SmallWriter
from lightning_upsa.storage.revisions import pinned_section
from lightning_upsa.storage.runs.run import Run, Stage
from lightning_upsa.training.datamodule import DataModule, held_out
from lightning_upsa.training.seq2seq import Seq2Seq
from lightning_upsa.training.trainers import train

log = logging.getLogger(__name__)

Examples = list[list[tuple[str, str]]]
"""For each sentence, inputs and the outputs to learn for them. A sentence's are all on one side of the split."""


class SmallWriterTraining(Seq2Seq):
    """Trains the small writer on pairs of an input and an output."""

    def collate(self, rows: dict[str, list[Any]]) -> tuple[Tensor, Tensor]:
        return self.network.pieces(rows["input"]), self.network.pieces(rows["output"])

    def losses(self, batch: tuple[Tensor, Tensor]) -> tuple[Tensor, float, int]:
        each = self.network(*batch)
        return each.mean(), 0.0, len(each)


def train_writer(run: Run, stage: Stage, config: Config, section: str, examples: Examples, **summary: Any) -> None:
    """Train a small writer on the examples, and finish the stage.

    `section` is the part of the config that has its settings, and names its curves.
    """
    settings, valid = pinned_section(config, section), held_out(len(examples))
    summary["base"] = identity(settings.model, f"{section}.model")
    with isolate_rng():
        pl.seed_everything(config.seed, verbose=False)
        outputs = (output for own in examples[:50_000] for _, output in own)
        writer = SmallWriter.pretrained(settings.model, f"{section}.model", settings.layers, settings.pieces, outputs)
        writer.network.encoder.requires_grad_(False)  # this freezes the shared embeddings too
        model = SmallWriterTraining.from_network(writer)
        model.name, splits = section, {}
        for split, wanted in (("train", ~valid), ("valid", valid)):
            inputs, targets = zip(*(pair for at in wanted.nonzero()[0] for pair in examples[at]), strict=True)
            # Both sides count, since either is padded to the longest of its batch.
            sizes = ([*map(len, writer.tokenizer.encode_batch(list(texts)))] for texts in (inputs, targets))
            lengths = [1000 * out + given for given, out in zip(*sizes, strict=True)]
            splits[split] = Dataset.from_dict({"input": inputs, "output": targets, "length": lengths})
        log.info("Training the small writer on %d examples.", len(splits["train"]))
        data = DataModule(model.collate, settings.batch_size, **splits)
        counts = {name: len(rows) for name, rows in splits.items()}
        train(model.train(), data, settings, run, stage, config, examples=counts, **summary)
    log.info("The small writer is ready: validation perplexity %.2f.", stage.summary["valid_perplexity"])

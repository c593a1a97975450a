"""A researcher's script: `own_trainer.py RUN CHECKPOINT OUTPUT` validates and trains in two processes."""

import json
import sys
from pathlib import Path

import pytorch_lightning as pl

from lightning_upsa import LanguageModel, Searcher, Seq2Seq, TrajectoryDataModule, ValueRegressor

QUIET = {"accelerator": "cpu", "enable_progress_bar": False, "enable_model_summary": False, "logger": False}


class Terse(ValueRegressor):
    """A guide with code and a weight of its own, which charges for each piece."""

    def attach(self, network):
        super().attach(network)
        self.register_buffer("charge", network.head.bias.new_tensor(1.0))

    def forward(self, pairs):
        return super().forward(pairs) - self.charge * pairs["attention_mask"].sum(1)


def validated(run, checkpoint, **options):
    searcher = Searcher(run, "sample", k=0.5, rows=11, config={"search.shard": 4})
    trainer = pl.Trainer(callbacks=[searcher], enable_checkpointing=False, **QUIET, **options)
    [logged] = trainer.validate(Seq2Seq.load_from_checkpoint(checkpoint), TrajectoryDataModule(run), verbose=False)
    return {"outputs": searcher.outputs} | {name: value for name, value in logged.items() if "search/" in name}


if __name__ == "__main__":
    run, checkpoint, output = sys.argv[1:]
    together = {"devices": 2, "strategy": "ddp"}
    found = validated(run, checkpoint, **together)
    for module in (LanguageModel(), Seq2Seq(copy_words=False), ValueRegressor(loss="ranking")):
        callbacks = [Searcher(run, "sample", rows=1)]  # fewer pairs than processes
        limits = {"max_epochs": 1, "limit_train_batches": 3, "enable_checkpointing": False}
        trainer = pl.Trainer(callbacks=callbacks, **limits, **QUIET, **together)
        trainer.fit(module, TrajectoryDataModule(run, batch_size=8))
    if trainer.is_global_zero:
        Path(output).write_text(json.dumps(found))

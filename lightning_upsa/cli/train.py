"""The verbs that fill a run directory."""

from pathlib import Path
from typing import Annotated

import yaml
from typer import Option

from lightning_upsa.cli.options import Configs, Corpus, Devices, Nodes, RunDir, Seed, Sets, layers, with_reading_flags
from lightning_upsa.config import resolve
from lightning_upsa.config.loading import base_layers, read_layer
from lightning_upsa.config.search import LSTM
from lightning_upsa.storage.runs.configuring import stored_settings
from lightning_upsa.storage.runs.run import Run
from lightning_upsa.storage.tables import Reading
from lightning_upsa.training.ranks import ranks


@with_reading_flags
def fit(
    reading: Reading,
    corpus: Corpus,
    run: RunDir,
    seed: Seed = None,
    devices: Devices = None,
    nodes: Nodes = None,
    configs: Configs = None,
    sets: Sets = None,
) -> None:
    """Learn all that a method needs from unpaired sentences."""
    from lightning_upsa.training.fit import fit

    ranks.launch(resolve(*layers(configs, sets)).trainer.accelerator, devices, nodes)
    settings = layers(configs, sets, {"seed": seed})
    usual = "paraphrase" if resolve(*settings).data.english else "upsa-tuned"  # the writer knows only English
    fit(corpus, run, [*base_layers([usual], settings), *settings], reading)


@with_reading_flags
def train_lm(
    reading: Reading,
    corpus: Corpus,
    run: RunDir,
    seed: Seed = None,
    devices: Devices = None,
    nodes: Nodes = None,
    configs: Configs = None,
    sets: Sets = None,
) -> None:
    """Train the language model, for the upsa-tuned recipe."""
    from lightning_upsa.training.fit import fit

    ranks.launch(resolve(*layers(configs, sets)).trainer.accelerator, devices, nodes)
    settings = layers(configs, sets, {"seed": seed})
    fit(corpus, run, [*base_layers(["upsa-tuned"], settings), {"models.fluency": LSTM}, *settings], reading)


def config(
    run: Annotated[Path | None, Option("--run", help="Start from this run's settings.")] = None,
    configs: Configs = None,
    sets: Sets = None,
) -> None:
    """Print every setting, as YAML."""
    settings = layers(configs, sets)
    resolved = resolve(*base_layers(stored_settings(Run(run), settings) if run else [], settings), *settings)
    print(yaml.safe_dump(dict(read_layer(resolved)), sort_keys=False), end="")

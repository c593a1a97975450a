"""The verbs that fill a run directory."""

from pathlib import Path
from typing import Annotated

import yaml
from typer import Option

from lightning_upsa.cli.options import Column, Configs, Corpus, Devices, Nodes, RunDir, Seed, Sets, layers
from lightning_upsa.config import resolve
from lightning_upsa.config.search import LSTM
from lightning_upsa.runs.run import Run
from lightning_upsa.training.ranks import ranks


def fit(
    corpus: Corpus,
    run: RunDir,
    column: Column = None,
    seed: Seed = None,
    devices: Devices = None,
    nodes: Nodes = None,
    configs: Configs = None,
    sets: Sets = None,
) -> None:
    """Learn all that a recipe needs from unpaired sentences."""
    from lightning_upsa.training.fit import fit

    ranks.launch(resolve(*layers(configs, sets)).trainer.accelerator, devices, nodes)
    fit(corpus, run, ["paraphrase", *layers(configs, sets, {"seed": seed})], column)


def train_lm(
    corpus: Corpus,
    run: RunDir,
    column: Column = None,
    seed: Seed = None,
    devices: Devices = None,
    nodes: Nodes = None,
    configs: Configs = None,
    sets: Sets = None,
) -> None:
    """Train the language model, for the upsa-tuned recipe."""
    from lightning_upsa.training.fit import fit

    ranks.launch(resolve(*layers(configs, sets)).trainer.accelerator, devices, nodes)
    fit(corpus, run, ["upsa-tuned", {"models.fluency": LSTM}, *layers(configs, sets, {"seed": seed})], column)


def config(
    run: Annotated[Path | None, Option("--run", help="Start from this run's settings.")] = None,
    configs: Configs = None,
    sets: Sets = None,
) -> None:
    """Print every setting, as YAML."""
    resolved = resolve(*(Run(run).settings if run else []), *layers(configs, sets))
    print(yaml.safe_dump(resolved.model_dump(), sort_keys=False), end="")

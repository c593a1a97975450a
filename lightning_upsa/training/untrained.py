"""Train a model that a run was found to lack. The Python API runs this module as a subprocess."""

import json
import logging
import sys

from lightning_upsa.config import Config, resolve
from lightning_upsa.config.search import GUIDES
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.runs.run import Run
from lightning_upsa.training.guides import train_guide
from lightning_upsa.training.learned import learn_writer
from lightning_upsa.training.lm import train_lm
from lightning_upsa.training.vae import train_vae

log = logging.getLogger(__name__)


def train_part(run: Run, config: Config, part: str) -> None:
    """Train the model that `part` names: a guide, the learned writer, the VAE or the language model."""
    if part in GUIDES:
        log.info("The run has no %s guide yet, so it is trained first.", part)
        train_guide(run, config, part).make_current()
    elif part == "learned":
        learn_writer(run, config)
    elif part == "vae":
        train_vae(run, config)
    else:
        train_lm(run, run.lm, config)


if __name__ == "__main__":
    try:
        train_part(Run(sys.argv[1]), resolve(json.load(sys.stdin)), sys.argv[2])
    except (UpsaError, OSError) as error:
        print(error)
        sys.exit(1)

"""Train a guide on stored trajectories, or on the corpus."""

import logging

import pytorch_lightning as pl

from lightning_upsa.config import Config
from lightning_upsa.config.search import GUIDES, NEIGHBOURS, GuideKind
from lightning_upsa.models.hub import identity
from lightning_upsa.storage.revisions import pinned_section
from lightning_upsa.storage.runs.guides import current_trajectories
from lightning_upsa.storage.runs.run import Run, Stage
from lightning_upsa.training.regressor import ValueRegressor
from lightning_upsa.training.run_data import TrajectoryDataModule
from lightning_upsa.training.seq2seq import Seq2Seq
from lightning_upsa.training.trainers import train
from lightning_upsa.training.trajectories import learns_copies

log = logging.getLogger(__name__)


def train_guide(
    run: Run, config: Config, kind: GuideKind, trajectories: Stage | None = None, parent: Stage | None = None
) -> Stage:
    """Return the finished stage. By default it learns the run's current trajectories, if its kind learns any.

    With a `parent`, training goes on from that guide's weights.
    """
    trajectories = None if kind == NEIGHBOURS else trajectories or current_trajectories(run)
    settings, decodes = pinned_section(config, GUIDES[kind].model), GUIDES[kind].model == "seq2seq"
    # Stages from before there was a choice of loss name none, and must keep their fingerprints.
    named = settings.model_dump(exclude={"loss"} if getattr(settings, "loss", None) == "mse" else None)
    stage = run.stage(
        kind,
        lm=run.lm.id,
        trajectories=trajectories and trajectories.id,
        parent=parent and parent.id,
        settings=named,
        seed=config.seed,
        **({"copies": False} if trajectories and not learns_copies(kind, trajectories) else {}),
    )
    if not stage.done:
        pl.seed_everything(config.seed, verbose=False)
        module = Seq2Seq(target=kind) if decodes else ValueRegressor(kind)
        if parent:
            module.attach(module.network_type.load(parent.path).train().requires_grad_(True))
        data = TrajectoryDataModule.of_stages(run, config, run.lm, trajectories)
        examples = data.serve(module)
        log.info("Training the %s guide on %d examples.", kind, examples["train"])
        base = None if parent or decodes else identity(settings.model, "regressor.model")
        train(module, data, settings, run, stage, config, examples=examples, base=base)
    shown = ", ".join(f"{key} {value:.3f}" for key, value in stage.summary.items() if key.startswith("valid_"))
    log.info("The %s guide is ready: %s.", kind, shown)
    return stage

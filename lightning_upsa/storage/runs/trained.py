"""A run's small writers and its VAE. Each kind has a folder, and a section of the config, of its own name."""

from lightning_upsa.config import Config
from lightning_upsa.errors import Untrained, UpsaError
from lightning_upsa.storage.revisions import pinned_section
from lightning_upsa.storage.runs.run import Run, Stage


def stage_for(run: Run, config: Config, kind: str, **more: object) -> Stage:
    """Where one is trained."""
    return run.stage(kind, lm=run.lm.id, settings=pinned_section(config, kind).model_dump(), seed=config.seed, **more)


def trained(run: Run, config: Config, kind: str) -> Stage:
    """The current one, if it was made from this corpus with these settings."""
    stage, wanted = run.current(kind), pinned_section(config, kind).model_dump()
    if stage is None or stage.inputs["lm"] != run.lm.id or stage.inputs["settings"] != wanted:
        raise Untrained(kind)
    return stage


def distilled(run: Run) -> Stage:
    if (stage := run.current("distill")) is None:
        raise UpsaError(
            f"the run has no distilled writer: run `upsa distill --run {run.path}`, or use another --effort"
        )
    return stage

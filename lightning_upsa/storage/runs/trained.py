"""Find the stages of a run's small writers and its VAE. Each kind names its folder and its section of the config."""

from lightning_upsa.config import Config
from lightning_upsa.errors import Untrained, UpsaError
from lightning_upsa.storage.revisions import pinned_section
from lightning_upsa.storage.runs.run import Run, Stage


def stage_for(run: Run, config: Config, kind: str, **more: object) -> Stage:
    """Return the stage in which a model of this kind is trained under these settings."""
    return run.stage(kind, lm=run.lm.id, settings=pinned_section(config, kind).model_dump(), seed=config.seed, **more)


def trained_stage(run: Run, config: Config, kind: str) -> Stage:
    """Return the current stage of a kind. Raise `Untrained` unless it was made from this corpus and these settings."""
    stage, wanted = run.current(kind), pinned_section(config, kind).model_dump()
    if stage is None or stage.inputs["lm"] != run.lm.id or stage.inputs["settings"] != wanted:
        raise Untrained(kind)
    return stage


def distilled_stage(run: Run) -> Stage:
    """Return the stage of the run's distilled writer, or raise an error if there is none."""
    if (stage := run.current("distill")) is None:
        raise UpsaError(
            f"the run has no distilled writer: run `upsa distill --run {run.path}`, or use another --effort"
        )
    return stage

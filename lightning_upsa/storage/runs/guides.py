"""Find a run's current guides and trajectories, and check that they match its language model."""

from lightning_upsa.config.search import NEIGHBOURS, GuideKind
from lightning_upsa.errors import Untrained, UpsaError
from lightning_upsa.storage.runs.run import Run, Stage


def current_guide(run: Run, task: str, kind: GuideKind) -> Stage:
    """Return the stage of the current guide of a kind, which must match the run's language model and the task."""
    stage = run.current(kind)
    if kind == NEIGHBOURS:
        if task != "paraphrase":
            raise UpsaError(f"the {kind} guide only paraphrases: give {task} another --guide")
        if stage is None or stage.inputs["lm"] != run.lm.id:
            raise Untrained(kind)
        return stage
    if stage is None:
        current_trajectories(run)
        raise Untrained(kind)
    if stage.inputs["lm"] != run.lm.id:
        raise UpsaError(
            f"the {kind} guide belongs to another language model or vocabulary: "
            f"run `upsa collect --run {run.path}`, then `upsa train-guide {kind} --run {run.path}`"
        )
    learned = Stage(run.path / "trajectories" / stage.inputs["trajectories"])
    if learned.path.exists() and learned.inputs["task"] != task:
        raise UpsaError(
            f"the {kind} guide was trained for another task: "
            f"run `upsa collect --run {run.path} --config {task}`, "
            f"then `upsa train-guide {kind} --run {run.path}`"
        )
    return stage


def current_trajectories(run: Run) -> Stage:
    """Return the stage of the current trajectories, which must match the run's language model."""
    stage = run.current("trajectories")
    if stage is None:
        raise UpsaError(
            f"a guide learns from trajectories, and the run has none: run `upsa collect --run {run.path} --k 0`"
        )
    if stage.inputs["lm"] != run.lm.id:
        raise UpsaError(
            f"the trajectories belong to another language model or vocabulary: run `upsa collect --run {run.path}`"
        )
    return stage

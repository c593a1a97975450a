"""Find the writer and the critic, in a user's run or in the default run that ships in the package."""

from pathlib import Path

from lightning_upsa.errors import Unavailable
from lightning_upsa.storage.runs.run import Run, Stage, read_json, reading

SHIPPED = Path(__file__).parents[2] / "default"
WRITER, QUICK_WRITER, CRITIC = "writer", "quick-writer", "critic"  # its kinds of stage


def adapter_stage(run: Run | None, kind: str) -> Stage:
    """Return the stage of the run's own writer or critic, or else of the shipped one."""
    if stage := (run and run.current(kind)) or Run(SHIPPED).current(kind):
        return stage
    raise Unavailable(f"{SHIPPED} lacks its {kind}: install lightning_upsa again")


def base_model_name(stage: Stage) -> str:
    """Return the name of the pretrained model that a stage's adapter is for."""
    with reading(path := stage.path / "model.json"):
        return read_json(path)["base"]

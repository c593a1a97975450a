"""Rebuild the shipped run from the lessons: `python -m lightning_upsa.training.default LESSONS RUN`."""

import logging
import shutil
import sys
from pathlib import Path
from random import Random

from lightning_upsa.config import resolve
from lightning_upsa.config.learning import Schedule
from lightning_upsa.storage.runs.default import CRITIC, QUICK_WRITER, SHIPPED, WRITER
from lightning_upsa.storage.runs.lessons import ACCEPTED, Lesson, read_lessons
from lightning_upsa.storage.runs.run import Run, Stage
from lightning_upsa.training.faults import faults
from lightning_upsa.training.teaching import teach_critic, teach_writer

BASES = {
    WRITER: "google/flan-t5-large",
    QUICK_WRITER: "google/flan-t5-base",
    CRITIC: "cross-encoder/nli-deberta-v3-base",
}
FIRST = Schedule(epochs=1, batch_size=16, learning_rate=1e-3, warmup=0.05)
FIRST_CRITIC = Schedule(epochs=1, batch_size=16, learning_rate=6e-4, warmup=0.05)
LATER = 0.5  # a later round's learning rate, as a share of the first's
DRAWN = {WRITER: 520, QUICK_WRITER: 200}  # the most from each file of outputs: what two cores teach in under an hour
FAULTS = 0.08  # made ones, for each label
FILES = ("inputs.json", "model.json", "model.safetensors", "summary.json")


def build(lessons: Path, run: Run, bases: dict[str, str] = BASES) -> dict[str, Stage]:
    """Return each model's last stage. In each round, it goes on from the round before, on that round's lessons."""
    config, stages = resolve({"trainer.wandb": "disabled"}), dict[str, Stage]()
    for folder in sorted(lessons.glob("round-*"), key=lambda path: int(path.name.removeprefix("round-"))):
        files = [read_lessons([path]) for path in sorted(folder.glob("outputs/*.tsv"))]
        labels = read_lessons(sorted(folder.glob("labels/*.tsv")))
        for kind, base in bases.items():
            schedule = FIRST_CRITIC if kind == CRITIC else FIRST
            if kind in stages:
                schedule = schedule.model_copy(update={"learning_rate": LATER * schedule.learning_rate})
            if kind == CRITIC and labels:
                stages[kind] = teach_critic(run, config, schedule, labels, made_faults(labels), stages.get(kind, base))
            elif kind != CRITIC and files:
                outputs = [one for own in files for one in Random(0).sample(own, min(DRAWN[kind], len(own)))]
                stages[kind] = teach_writer(run, kind, config, schedule, outputs, stages.get(kind, base))
    return stages


def made_faults(labels: list[Lesson]) -> list[Lesson]:
    return list(faults([one for one in labels if one.label == ACCEPTED], int(FAULTS * len(labels)), seed=0))


def ship(stages: dict[str, Stage], target: Path) -> None:
    """Make `target` a run that has these stages alone, without their checkpoints."""
    Run(target, create=True)
    for kind, stage in stages.items():
        shutil.rmtree(target / kind, ignore_errors=True)
        (copy := Stage(target / kind / stage.id)).path.mkdir(parents=True)
        for name in FILES:
            shutil.copy(stage.path / name, copy.path)
        copy.make_current()


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("lightning_upsa").setLevel(logging.INFO)
    ship(build(Path(sys.argv[1]), Run(sys.argv[2], create=True)), SHIPPED)

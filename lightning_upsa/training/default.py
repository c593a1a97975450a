"""Rebuild the shipped run from the lessons: `python -m lightning_upsa.training.default LESSONS RUN`."""

import logging
import shutil
import sys
from pathlib import Path

from lightning_upsa.config import resolve
from lightning_upsa.config.learning import Schedule
from lightning_upsa.storage.runs.default import CRITIC, QUICK_WRITER, SHIPPED, WRITER
from lightning_upsa.storage.runs.lessons import ACCEPTED, Lesson, read_lessons
from lightning_upsa.storage.runs.run import Run, Stage
from lightning_upsa.text.english.wording import is_minor
from lightning_upsa.training.faults import faults
from lightning_upsa.training.teaching import teach_critic, teach_writer

BASES = {
    WRITER: "google/flan-t5-large",
    QUICK_WRITER: "google/flan-t5-base",
    CRITIC: "cross-encoder/nli-deberta-v3-base",
}
FIRST = Schedule(epochs=1, batch_size=16, learning_rate=1e-3, warmup=0.05)
FIRST_CRITIC = Schedule(epochs=1, batch_size=16, learning_rate=6e-4, warmup=0.05)
LATER, FEW = 0.5, 2000  # the share of that rate for the critic's later rounds, and a writer's of under FEW lessons
QUICK = 200  # the outputs from each file that the quick writer learns
FAULTS = 0.08  # made ones, for each label
FILES = ("inputs.json", "model.json", "model.safetensors", "summary.json")


def build(lessons: Path, run: Run, bases: dict[str, str] = BASES) -> dict[str, Stage]:
    """Return each model's last stage. In each round, it goes on from the round before, on that round's lessons."""
    config, stages = resolve({"trainer.wandb": "disabled"}), dict[str, Stage]()
    for folder in sorted(lessons.glob("round-*"), key=lambda path: int(path.name.removeprefix("round-"))):
        files = [read_lessons([path]) for path in sorted(folder.glob("outputs/*.tsv"))]
        taught = {
            WRITER: [one for own in files for one in own],
            QUICK_WRITER: [one for own in files for one in own[:QUICK]],
            CRITIC: read_lessons(sorted(folder.glob("labels/*.tsv"))),
        }
        for kind in (kind for kind in bases if taught[kind]):
            own, start = taught[kind], stages.get(kind, bases[kind])
            schedule = FIRST_CRITIC if kind == CRITIC else FIRST
            if kind in stages and (kind == CRITIC or len(own) < FEW):
                schedule = schedule.model_copy(update={"learning_rate": LATER * schedule.learning_rate})
            if kind == CRITIC:
                stages[kind] = teach_critic(run, config, schedule, own, derived(own), start)
            else:
                stages[kind] = teach_writer(run, kind, config, schedule, own, start)
    return stages


def derived(labels: list[Lesson]) -> list[Lesson]:
    """Return made faults, and the mended paraphrases that are still bold, since a critic comes to favour timid ones."""
    made = faults([one for one in labels if one.label == ACCEPTED], int(FAULTS * len(labels)), seed=0)
    mended = {one.source: one for one in labels if one.task == "paraphrase" and one.mended}.values()
    right = (one._replace(output=one.mended, label=ACCEPTED, mended="") for one in mended)
    return [*made, *(one for one in right if not is_minor(one.source, one.output))]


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

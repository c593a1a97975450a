"""The critic's AUC against the number of its labels, for two sizes of model.

python experiments/critic_curve.py RUN PICTURE [MODEL:LABELS]...

Each point trains on some of the first round's labels, and is scored on the inputs that validate in that round.
RUN keeps the finished points, so that the command resumes. With `make default`'s run, its own critic is one of them.
"""

import random
import sys
from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure

from lightning_upsa.config import resolve
from lightning_upsa.runs.default import CRITIC
from lightning_upsa.runs.lessons import read_lessons
from lightning_upsa.runs.run import Run
from lightning_upsa.training import default
from lightning_upsa.training.teaching import CRITIC_VALID, teach_critic, validating

LABELS = Path(__file__).parent.parent / "lessons" / "round-1" / "labels"
SIZES = ("cross-encoder/nli-deberta-v3-xsmall", default.BASES[CRITIC])
POINTS = [f"{model}:{count}" for model in SIZES for count in (400, 1600, "all")]


def main(folder: str, picture: str, *points: str) -> None:
    run, config = Run(folder, create=True), resolve({"trainer.wandb": "disabled"})
    lessons, curves = read_lessons(sorted(LABELS.glob("*.tsv"))), defaultdict(list)
    held = validating(lessons, CRITIC_VALID)
    valid, train = ([one for one, own in zip(lessons, held, strict=True) if own == wanted] for wanted in (True, False))
    for model, _, count in (point.rpartition(":") for point in points or POINTS):
        some = train if count == "all" else random.Random(0).sample(train, int(count))
        own, made = (lessons, default.made_faults(lessons)) if count == "all" else (valid + some, [])
        figures = teach_critic(run, config, default.FIRST_CRITIC, own, made, model).summary
        curves[model].append((len(some), figures["valid_auc"], figures["valid_auc_paraphrase"]))
        print(model, *curves[model][-1], flush=True)
    axes = Figure(figsize=(5, 3.4), layout="constrained").subplots()
    for model, curve in curves.items():
        axes.plot(*list(zip(*curve, strict=True))[:2], "o-", label=model.rpartition("/")[2])
    axes.set(xscale="log", xlabel="labels learned", ylabel=f"AUC on {len(valid):,} held-out labels")
    axes.legend()
    axes.figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    main(*sys.argv[1:])

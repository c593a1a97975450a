"""A blind reading of paraphrases beside their baselines, or of any task's outputs.

python experiments/reading.py write FOLDER DATA     # FOLDER/inputs.txt, and each system's outputs; it resumes
python experiments/reading.py shuffle FOLDER        # FOLDER/unread.tsv, with no sign of who wrote what
python experiments/reading.py score FOLDER          # the tables and calibration.png, from FOLDER/labels.tsv

DATA holds everyday/sentences.tsv, banking77/test.csv, snips/test.tsv and simple/train.txt.gz. A file FOLDER/NAME.out
with a line for each input is read as one more system. labels.tsv is unread.tsv with a third column, label.
`shuffle FOLDER all` includes the outputs that equal their input, which can be right for a task such as correcting.
"""

import csv
import json
import random
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import binomtest

from lightning_upsa.config.loading import Layer
from lightning_upsa.files import read_table
from lightning_upsa.files.atomic import write_json
from lightning_upsa.metrics.bleu import sentence_bleu
from lightning_upsa.metrics.intervals import mean_interval
from lightning_upsa.proposers.pool import Hypothesis, Pool
from lightning_upsa.proposers.writing import Desk
from lightning_upsa.reporting.tables import markdown_table
from lightning_upsa.rewriting.pipeline import Pipeline
from lightning_upsa.runs.configuring import configure, requested
from lightning_upsa.shelf.models import Models
from lightning_upsa.shelf.shelf import Shelf
from lightning_upsa.shelf.writers import writer
from lightning_upsa.text.tokens import is_unchanged
from lightning_upsa.writers.brief import brief
from lightning_upsa.writers.protocol import Request

Outputs = dict[str, list[tuple[str, float | None]]]  # each input's results, with their confidences
EVERYDAY = 120  # the first inputs; the rest are fresh
LABELS = ("good", "trivial", "awkward", "wrong", "unchanged")
SYSTEMS: dict[str, tuple[Layer, int, int]] = {  # settings, n, and the stride through the inputs
    "quick": ({"effort": "quick"}, 1, 1),
    "standard": ({}, 1, 1),
    "best": ({"effort": "best"}, 1, 4),
    "five": ({}, 5, 4),
    "variety 0": ({"paraphrase.variety": 0}, 1, 8),
    "variety 1": ({"paraphrase.variety": 1}, 1, 8),
}


def inputs(data: Path) -> list[str]:
    def texts(name: str, column: str | None) -> list[str]:
        return [text.strip() for text in read_table(data / name, column).texts if "\n" not in text.strip()]

    rng, wiki = random.Random(12), [text for text in texts("simple/train.txt.gz", None) if 6 <= len(text.split()) <= 30]
    rng.shuffle(wiki)
    kinds = [rng.sample(texts(*file), 67) for file in (("banking77/test.csv", "text"), ("snips/test.tsv", "tokens"))]
    fresh = [text for three in zip(*kinds, wiki, strict=False) for text in three][:200]
    return [*texts("everyday/sentences.tsv", "source"), *fresh]


def write(folder: Path, data: str) -> None:
    folder.mkdir(exist_ok=True)
    texts, shelf = inputs(Path(data)), Shelf(None)
    (folder / "inputs.txt").write_text("\n".join(texts) + "\n")
    for name, (settings, n, stride) in SYSTEMS.items():
        if not (folder / f"{name}.json").exists():
            pipeline = Pipeline(Models(shelf, requested(configure(None, [settings]), n, (), {})), n)
            for system, outputs in _outputs(name, pipeline, texts[::stride]):
                write_json(folder / f"{system}.json", outputs)


def _outputs(name: str, pipeline: Pipeline, texts: list[str]) -> Iterator[tuple[str, Outputs]]:
    """The ablation chooses among the very candidates that `standard` had."""
    pieces = [*map(pipeline.split, texts)]
    pools = pipeline.pools([piece.text for own in pieces for piece in own])

    def among(kept: Callable[[Pool], list[Hypothesis]]) -> Outputs:
        found = pipeline.results(texts, pieces, {s: replace(pool, hypotheses=kept(pool)) for s, pool in pools.items()})
        return {text: [(str(one), one.confidence) for one in own] for text, own in zip(texts, found, strict=True)}

    def by(*proposers: str) -> Callable[[Pool], list[Hypothesis]]:
        return lambda pool: [one for one in pool.hypotheses if one.proposer in proposers and not one.refusal]

    if name == "standard":
        desk, greedy = Desk(writer(pipeline.models), brief("paraphrase"), Request, 1, 0, 0), {}
        for group in desk.groups(list(pools.values())):
            greedy |= {pool.source: [one] for offers in desk.propose(group, lambda _: 0) for pool, one in offers}
        yield "writer alone", among(lambda pool: [replace(one, confidence=1) for one in greedy.get(pool.source, [])])
        yield "+ constraints", among(lambda pool: [replace(one, confidence=1) for one in by("writer")(pool)[:1]])
        yield "+ critic", among(by("writer"))
        yield "+ tables", among(by("writer", "edits"))
    yield name, among(lambda pool: pool.hypotheses)


def _systems(folder: Path) -> dict[str, Outputs]:
    found = {path.stem: json.loads(path.read_bytes()) for path in sorted(folder.glob("*.json"))}
    for path in folder.glob("*.out"):
        lines = zip(*(file.read_text().splitlines() for file in (folder / "inputs.txt", path)), strict=True)
        found[path.stem] = {text: [(output, None)] for text, output in lines}
    return found


def shuffle(folder: Path, which: str = "changed") -> None:
    systems = _systems(folder).values()
    pairs = sorted({(text, one) for outputs in systems for text, own in outputs.items() for one, _ in own})
    random.Random(0).shuffle(pairs)
    with (folder / "unread.tsv").open("w") as file:
        rows = [("source", "candidate"), *(pair for pair in pairs if which == "all" or not is_unchanged(*pair))]
        csv.writer(file, delimiter="\t").writerows(rows)


def _share(hits: list[bool]) -> str:
    low, high = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    return f"{100 * np.mean(hits):.1f} [{100 * low:.0f}, {100 * high:.0f}]"


def score(folder: Path) -> None:
    rows = csv.DictReader((folder / "labels.tsv").read_text().splitlines(), delimiter="\t")
    given, systems = {(row["source"], row["candidate"]): row["label"] for row in rows}, _systems(folder)
    texts = (folder / "inputs.txt").read_text().splitlines()

    def label(text: str, output: str) -> str:
        return given.get((text, output), "unchanged") if is_unchanged(text, output) else given[text, output]

    written = "five" in systems  # by `write`, and not by another script
    parts = {"everyday": texts[:EVERYDAY], "fresh": texts[EVERYDAY:]} if written else {}
    for title, part in (parts | {"all": texts}).items():
        table = []
        for name, outputs in systems.items():
            pairs = [(text, outputs[text][0][0]) for text in part if text in outputs]
            shares = [_share([label(*pair) == wanted for pair in pairs]) for wanted in LABELS]
            bleu = np.mean([sentence_bleu(output, [text]) for text, output in pairs])
            table.append([name, str(len(pairs)), *shares, f"{bleu:.0f}"])
        print(markdown_table([title, "rows", *LABELS, "self-BLEU"], table), end="\n\n")
    if not written:
        return
    five = [[label(text, one) for one, _ in own] for text, own in systems["five"].items()]
    good, bad = np.array([own.count("good") for own in five]), [one in LABELS[2:4] for own in five for one in own]
    print(f"five: {good.mean():.2f} {mean_interval(good).round(2)} good, {_share(bad)}% of {len(bad)} awkward or wrong")
    judged = {(text, *one) for name in ("standard", "five") for text, own in systems[name].items() for one in own}
    _calibration(folder, np.array([(chance, label(text, one) == "good") for text, one, chance in judged if chance]))


def _calibration(folder: Path, results: np.ndarray) -> None:
    axes, edges = Figure(figsize=(4, 4), layout="constrained").subplots(), [0, 0.6, 0.7, 0.8, 0.9, 1.01]
    axes.plot([0.3, 1], [0.3, 1], color="0.7", linewidth=1)
    for low, high in pairwise(edges):
        chances, hits = results[(low <= results[:, 0]) & (results[:, 0] < high)].T
        bounds = binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
        axes.plot([chances.mean()] * 2, bounds, chances.mean(), hits.mean(), "o", color="C0")
        axes.annotate(f"  {len(hits)}", (chances.mean(), hits.mean()), va="top")
        print(f"confidence from {low}: {_share([*map(bool, hits)])}% of {len(hits)} good")
    axes.set(xlabel="confidence", ylabel="share read as good, with 95% interval and count")
    axes.figure.savefig(folder / "calibration.png", dpi=110)


if __name__ == "__main__":
    {"write": write, "shuffle": shuffle, "score": score}[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])

"""Fit the critics, and print how well they do on inputs that they were not fitted on: python fit.py

signals.tsv comes from measure.py, and each other task's table from gather.py. The labels are a model's.
docs/results.md says which pairs they are.
"""

import csv
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import mannwhitneyu

from lightning_upsa.objective.critic import COEFFICIENTS

WITHOUT = {  # the beginnings of the names of the signals that each critic lacks
    "writer": ("fluency",),
    "full": ("surprise", "shock", "regret"),
    "light": ("surprise", "shock", "regret", "entail"),
}
TASKS = {  # with some hundreds of labels each, they can bear only a few signals. None means all.
    "correct": None,
    "simplify": "entails entailed strain length lost",
    "summarize": "entails distance fluency strain doubt new_words filled content",
    "compose": "fluency strain doubt keywords padding repeats",
    "augment": None,
    "augment-writer": None,
}
SHRINKAGE = 5.0
FOLDS = 10


def fitted(signals: np.ndarray, good: np.ndarray) -> np.ndarray:
    """Logistic regression on standardised signals. The first weight is the bias."""
    mean, spread = signals.mean(0), signals.std(0) + 1e-9
    rows = np.c_[np.ones(len(signals)), (signals - mean) / spread]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds, shrunk = rows @ weights, np.r_[0, weights[1:]]
        value = (np.logaddexp(0, odds) - good * odds).sum() + SHRINKAGE * shrunk @ shrunk
        return value, rows.T @ (expit(odds) - good) + 2 * SHRINKAGE * shrunk

    weights = minimize(loss, np.zeros(rows.shape[1]), jac=True).x
    return np.r_[weights[0] - (mean / spread) @ weights[1:], weights[1:] / spread]


def held_out(signals: np.ndarray, good: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """Each pair's confidence, from a fit that saw no pair of its input."""
    chances = np.zeros(len(good))
    for fold in range(FOLDS):
        out = inputs % FOLDS == fold
        weights = fitted(signals[~out], good[~out])
        chances[out] = expit(weights[0] + signals[out] @ weights[1:])
    return chances


def critics() -> Iterator[tuple[str, list[dict[str, str]], list[str]]]:
    """Each one's name, labelled rows and signals."""

    def table(name: str) -> list[dict[str, str]]:
        return list(csv.DictReader(Path(__file__).with_name(f"{name}.tsv").read_text().splitlines(), delimiter="\t"))

    rows = table("signals")
    for kind, without in WITHOUT.items():
        yield kind, rows, [name for name in rows[0] if not name.startswith(("input", "label", *without))]
    for task, names in TASKS.items():
        yield task, (rows := table(task)), names.split() if names else list(rows[0])[2:]


def main() -> None:
    coefficients = {}
    for kind, rows, names in critics():
        good, inputs = np.array([row["label"] == "good" for row in rows]), np.array([int(r["input"]) for r in rows])
        signals = np.array([[float(row[name]) for name in names] for row in rows])
        chances = held_out(signals, good, inputs)
        area = mannwhitneyu(chances[good], chances[~good]).statistic / good.sum() / (~good).sum()
        print(f"{kind}: AUC {area:.3f} on {len(rows)} pairs of {len(set(inputs))} inputs")
        coefficients[kind] = dict(zip(["bias", *names], fitted(signals, good).round(3).tolist(), strict=True))
    COEFFICIENTS.write_text(json.dumps(coefficients, indent=1) + "\n")


if __name__ == "__main__":
    main()

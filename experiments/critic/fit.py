"""Fit the critic to signals.tsv, and print how well it does on inputs that it was not fitted on: python fit.py

signals.tsv comes from measure.py. Its labels are a model's, given blind. docs/paraphrase.md says which pairs they are.
"""

import csv
import json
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


def main() -> None:
    rows = list(csv.DictReader(Path(__file__).with_name("signals.tsv").read_text().splitlines(), delimiter="\t"))
    good = np.array([row["label"] == "good" for row in rows])
    inputs, coefficients = np.array([int(row["input"]) for row in rows]), {}
    for kind, without in WITHOUT.items():
        names = [name for name in rows[0] if not name.startswith(("input", "label", *without))]
        signals = np.array([[float(row[name]) for name in names] for row in rows])
        chances = held_out(signals, good, inputs)
        area = mannwhitneyu(chances[good], chances[~good]).statistic / good.sum() / (~good).sum()
        print(f"{kind}: AUC {area:.3f} on {len(rows)} pairs of {len(set(inputs))} inputs")
        coefficients[kind] = dict(zip(["bias", *names], fitted(signals, good).round(3).tolist(), strict=True))
    COEFFICIENTS.write_text(json.dumps(coefficients, indent=1) + "\n")


if __name__ == "__main__":
    main()

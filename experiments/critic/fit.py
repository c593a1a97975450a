"""Fit the critic to signals.tsv, and print how well it does on inputs that it was not fitted on: python fit.py

signals.tsv comes from measure.py. Its labels are a model's, given blind. docs/paraphrase.md says which pairs they are.
"""

import csv
import json
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from scipy.stats import mannwhitneyu

from lightning_upsa.objective.critic import COEFFICIENTS

LABELS = ("good", "wrong", "other")
WITHOUT = {  # the beginnings of the names of the signals that each critic lacks
    "writer": ("fluency",),
    "full": ("surprise", "shock", "regret"),
    "light": ("surprise", "shock", "regret", "entail"),
}
SHRINKAGE = 10.0
FOLDS = 10


def fitted(signals: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Multinomial logistic regression on standardised signals. The first row of the result is the bias."""
    mean, spread = signals.mean(0), signals.std(0) + 1e-9
    rows, truth = np.c_[np.ones(len(signals)), (signals - mean) / spread], np.eye(len(LABELS))[labels]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(-1, len(LABELS))
        scores, shrunk = log_softmax(rows @ weights, 1), np.r_[0 * weights[:1], weights[1:]]
        slope = rows.T @ (np.exp(scores) - truth) + 2 * SHRINKAGE * shrunk
        return SHRINKAGE * (shrunk**2).sum() - (truth * scores).sum(), slope.ravel()

    weights = minimize(loss, np.zeros(rows.shape[1] * len(LABELS)), jac=True).x.reshape(-1, len(LABELS))
    return np.r_[[weights[0] - (mean / spread) @ weights[1:]], weights[1:] / spread[:, None]]


def held_out(signals: np.ndarray, labels: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """Each pair's chances, from a fit that saw no pair of its input."""
    chances = np.zeros((len(labels), len(LABELS)))
    for fold in range(FOLDS):
        out = inputs % FOLDS == fold
        weights = fitted(signals[~out], labels[~out])
        chances[out] = np.exp(log_softmax(weights[0] + signals[out] @ weights[1:], 1))
    return chances


def main() -> None:
    rows = list(csv.DictReader(Path(__file__).with_name("signals.tsv").read_text().splitlines(), delimiter="\t"))
    labels = np.array([LABELS.index(row["label"] if row["label"] in LABELS else "other") for row in rows])
    inputs, coefficients = np.array([int(row["input"]) for row in rows]), {}
    for kind, without in WITHOUT.items():
        names = [name for name in rows[0] if not name.startswith(("input", "label", *without))]
        signals = np.array([[float(row[name]) for name in names] for row in rows])
        good = held_out(signals, labels, inputs)[:, 0]
        area = mannwhitneyu(good[labels == 0], good[labels > 0]).statistic / (labels == 0).sum() / (labels > 0).sum()
        print(f"{kind}: AUC {area:.3f} on {len(rows)} pairs of {len(set(inputs))} inputs")
        coefficients[kind] = {
            label: dict(zip(["bias", *names], weights.round(3).tolist(), strict=True))
            for label, weights in zip(LABELS, fitted(signals, labels).T, strict=True)
        }
    COEFFICIENTS.write_text(json.dumps(coefficients, indent=1) + "\n")


if __name__ == "__main__":
    main()

"""Does adding paraphrases help an intent classifier that has five examples of each intent?

    python experiments/augmentation.py RUN FOLDER

FOLDER has train.csv and test.csv, with the columns text and category. It needs scikit-learn.
"""

import random
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import lightning_upsa
from lightning_upsa.files import read_table
from lightning_upsa.reporting.tables import markdown_table

SHOTS, COPIES, SEEDS = 5, 3, 8


def random_edit(text: str, words: list[str], rng: random.Random) -> str:
    """Insert, replace, delete or swap one word."""
    tokens = text.split()
    at, other, kind = rng.randrange(len(tokens)), rng.randrange(len(tokens)), rng.randrange(4)
    if kind == 3:
        tokens[at], tokens[other] = tokens[other], tokens[at]
    else:
        tokens[at : at + (kind > 0)] = [rng.choice(words)] * (kind < 2)
    return " ".join(tokens)


def accuracy(groups: list[list[str]], labels: list[str], test: list[dict[str, str]]) -> float:
    """Each group weighs the same, so that more copies do not act as less regularisation."""
    model = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), LogisticRegression(C=30, max_iter=300)
    )
    rows = [(text, label, 1 / len(group)) for group, label in zip(groups, labels, strict=True) for text in group]
    texts, targets, weights = zip(*rows, strict=True)
    model.fit(texts, targets, logisticregression__sample_weight=weights)
    return 100 * model.score([row["text"] for row in test], [row["category"] for row in test])


def interval(values: np.ndarray) -> str:
    half = stats.sem(values) * stats.t.ppf(0.975, len(values) - 1)
    return f"{values.mean():.2f} [{values.mean() - half:.2f}, {values.mean() + half:.2f}]"


def main(run: str, folder: str) -> None:
    train, test = (read_table(Path(folder, name), "text").rows for name in ("train.csv", "test.csv"))
    by_intent, rewriter, scores = defaultdict(list), lightning_upsa.load(run, {"effort": None}), defaultdict(list)
    for row in train:
        by_intent[row["category"]].append(row["text"])
    words = [word for row in train for word in row["text"].split()]
    for seed in range(SEEDS):
        rng = random.Random(seed)
        texts = [text for examples in by_intent.values() for text in rng.sample(examples, SHOTS)]
        labels = [intent for intent in by_intent for _ in range(SHOTS)]
        extras = {
            "none": [[] for _ in texts],
            "random word edits": [[random_edit(text, words, rng) for _ in range(COPIES)] for text in texts],
            "paraphrases": [[p for p in found if p.changed] for found in rewriter.paraphrase(texts, COPIES, seed)],
        }
        for name, added in extras.items():
            scores[name].append(
                accuracy([[text, *more] for text, more in zip(texts, added, strict=True)], labels, test)
            )
    rows = [[name, interval(np.array(x)), interval(np.subtract(x, scores["none"]))] for name, x in scores.items()]
    print(markdown_table(["augmentation", "accuracy %", "paired gain"], rows))
    print(f"\n{len(test):,} test rows, {SEEDS} seeds, 95% intervals over seeds.")


if __name__ == "__main__":
    main(*sys.argv[1:])

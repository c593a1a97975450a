"""How well, and how fast, causal language models tell a sentence from a damaged copy of it.

python experiments/models.py FILE:COLUMN MODEL...

The damage is what a bad edit does: a word is dropped, moved, or replaced by another of the same file.
"""

import random
import sys
import time
from pathlib import Path

import numpy as np
import torch

from lightning_upsa.models.causal import Reader
from lightning_upsa.models.hub import load_pretrained
from lightning_upsa.models.kernels.linear import speed_up
from lightning_upsa.models.scoring.causal import CausalScorer
from lightning_upsa.storage.tables import read_table
from lightning_upsa.tasks.metrics.intervals import mean_interval

ROWS = 200


def damaged(text: str, others: list[str], rng: random.Random) -> str:
    words = text.split()
    at = rng.randrange(1, len(words) - 2)
    words[at : at + 2] = rng.choice([[words[at + 1]], [words[at + 1], words[at]], [rng.choice(others), words[at + 1]]])
    return " ".join(words)


if __name__ == "__main__":
    (path, _, column), rng = sys.argv[1].partition(":"), random.Random(0)
    texts = rng.sample([text for text in read_table(Path(path), column or None).texts if len(text.split()) > 4], ROWS)
    words = [word for text in texts for word in text.split() if word.isalpha()]
    both = texts + [damaged(text, words, rng) for text in texts]
    for name in sys.argv[2:]:
        scorer = CausalScorer(Reader(*load_pretrained(name, "AutoModelForCausalLM", "MODEL")))
        speed_up(scorer.reader, torch.device("cpu"), mixed=False)
        started = time.perf_counter()
        readings = scorer.reader.read(scorer.pieces(both), [None] * len(both), keep=False)
        speed = len(both) / (time.perf_counter() - started)
        real, wrong = np.array([reading.scores.sum().item() for reading in readings]).reshape(2, -1)
        low, high = mean_interval(right := 100.0 * (real > wrong))
        print(f"{name}: {right.mean():.1f}% [{low:.0f}, {high:.0f}] right, {speed:.0f} sentences/s", flush=True)

"""A benchmark for `upsa compose`: keywords drawn from real sentences, which stand as their references.

python experiments/keywords.py BENCHMARK ROWS > keywords.tsv

The rows have 1, 2, 3 and 4 keywords in turn, in the order of their sentence.
"""

import random
import sys
from pathlib import Path

from lightning_upsa.storage.tables import read_benchmark
from lightning_upsa.text.stopwords import STOPWORDS
from lightning_upsa.text.tokens import tokenize

if __name__ == "__main__":
    rng, rows = random.Random(0), []
    for text in dict.fromkeys(read_benchmark(Path(sys.argv[1])).sources):
        words = [t.text for t in tokenize(text).tokens if t.text.isalpha() and t.text.lower() not in STOPWORDS]
        words, count = list(dict.fromkeys(words)), 1 + len(rows) % 4
        if count <= len(words) <= 8:
            rows.append(f"{', '.join(sorted(rng.sample(words, count), key=words.index))}\t{text}")
    print("source\treference", *rows[: int(sys.argv[2])], sep="\n")

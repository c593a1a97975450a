"""How does the time to choose `augment`'s rows grow with the size of a label?

    OMP_NUM_THREADS=1 python experiments/choosing.py [ROWS]...

Two labels share the rows, and each row has three candidates. The vectors are random, around 200 topics.
"""

import sys
import time
from itertools import product

import numpy as np
from sklearn.preprocessing import normalize

from lightning_upsa.augment.choosing import Candidate, select_candidates
from lightning_upsa.augment.examples import Added, Example

SIZE, TOPICS, CANDIDATES, WANTED = 384, 200, 3, 2
WORDS = ["".join(letters) for letters in product("bdfgklmnpr", "aeiou", "bdfgklmnpr", "aeiou")]


def measure(rows: int) -> tuple[float, int]:
    """Return the CPU seconds, and the number of rows that were chosen."""
    rng, sources = np.random.default_rng(0), np.arange(rows).repeat(CANDIDATES)
    topics = rng.integers(TOPICS, size=rows)
    originals = rng.standard_normal((TOPICS, SIZE), np.float32)[topics] + rng.standard_normal((rows, SIZE), np.float32)
    drafts = originals[sources] + rng.standard_normal((len(sources), SIZE), np.float32) / 2
    vectors = normalize(np.concatenate([originals, drafts]))
    texts = [" ".join(WORDS[at] for at in words) for words in rng.integers(len(WORDS), size=(len(vectors), 8))]
    places, labels = {text: at for at, text in enumerate(texts)}, [str(topic % 2) for topic in topics]
    examples = [Example(text, label) for text, label in zip(texts, labels, strict=False)]
    candidates = [
        Candidate(Added(at, Example(text, labels[at]), rng.uniform(0.6, 1)), text)
        for at, text in zip(sources.tolist(), texts[rows:], strict=True)
    ]
    room, start = dict.fromkeys(labels, WANTED * rows), time.process_time()
    added = select_candidates(
        examples, candidates, [WANTED] * rows, room, set(), lambda own: vectors[[places[t] for t in own]]
    )
    return time.process_time() - start, len(added)


if __name__ == "__main__":
    measure(1200)  # so that no import is timed
    for rows in [*map(int, sys.argv[1:])] or [2_000, 20_000]:
        seconds, count = measure(rows)
        print(f"{rows:,} rows: {seconds:.1f} CPU seconds to choose {count:,} new ones")

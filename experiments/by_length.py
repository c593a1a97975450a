"""How several systems edit short and long inputs: python experiments/by_length.py BENCHMARK ROWS OUTPUTS...

Each file of OUTPUTS has a line for each test row. A run keeps those of a search as searches/ID/outputs.txt.
"""

import sys
from pathlib import Path

import numpy as np

from lightning_upsa.config import Config
from lightning_upsa.evaluation.report.tables import markdown_table
from lightning_upsa.storage.corpora.loading import load_benchmark
from lightning_upsa.storage.tables import Reading, read_lines
from lightning_upsa.tasks.metrics.paraphrase import score_rows
from lightning_upsa.text.english.wording import content_stems, word_count
from lightning_upsa.text.tokens import tokenize

LENGTHS = {"all": range(1000), "up to 7 words": range(8), "8 to 13": range(8, 14), "14 or more": range(14, 1000)}


def kept(source: str, output: str) -> float:
    """Return the percentage of the source's content words that the output has."""
    old, new = ({*content_stems(tokenize(text).words)} for text in (source, output))
    return 100 * len(old & new) / len(old) if old else 100


if __name__ == "__main__":
    benchmark = load_benchmark(sys.argv[1], Config().data, "test", Reading()).head(int(sys.argv[2]))
    sources, table = benchmark.sources, []
    sizes = np.array([*map(word_count, sources)])
    for path in map(Path, sys.argv[3:]):
        outputs = list(read_lines(path))[: len(sources)]
        scores, growth = score_rows(sources, outputs, benchmark.references), [*map(word_count, outputs)] - sizes
        columns = np.stack([scores["self_bleu"], scores["ibleu"], growth, [*map(kept, sources, outputs)]], 1)
        for name, lengths in LENGTHS.items():
            own = columns[np.isin(sizes, lengths)]
            table.append([str(path), name, len(own), *own.mean(0)])
    print(markdown_table(["outputs", "inputs", "rows", "self-BLEU", "iBLEU", "words added", "content kept"], table))

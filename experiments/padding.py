"""Are the paraphrases more than their inputs with words added?

python experiments/padding.py BENCHMARK OUTPUTS
"""

import sys
from collections import Counter
from pathlib import Path

from lightning_upsa.storage.tables import read_benchmark, read_lines
from lightning_upsa.tasks.metrics.paraphrase import is_unchanged
from lightning_upsa.text.tokens import tokenize

SPELLED_OUT = {"'s": "is", "'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would"}


def kind(source: str, output: str) -> str:
    if is_unchanged(source, output):
        return "unchanged"
    old, new = ([SPELLED_OUT.get(word, word) for word in tokenize(text).words] for text in (source, output))
    if old == new:
        return "only contractions"
    rest = iter(new)
    return "only words added" if all(word in rest for word in old) else "words replaced, removed or moved"


if __name__ == "__main__":
    kinds = Counter(map(kind, read_benchmark(Path(sys.argv[1])).sources, read_lines(Path(sys.argv[2]))))
    for name, count in kinds.most_common():
        print(f"{100 * count / kinds.total():5.1f}%  {name}")

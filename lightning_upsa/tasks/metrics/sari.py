"""SARI (Xu et al., 2016) as EASSE reports it: corpus-level, lower-cased, with F1 for adding, keeping and deleting."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from lightning_upsa.tasks.metrics.pooled import Pooled

SIGNATURE = "sari:corpus|case:lower|tok:13a|del:f1"
_TOKENIZE = Tokenizer13a()


def ngrams(words: Sequence[str], n: int) -> Counter[tuple[str, ...]]:
    """Return the count of each n-gram of the words."""
    return Counter(tuple(words[at : at + n]) for at in range(len(words) + 1 - n))


def sari(sources: Sequence[str], outputs: Sequence[str], references: Sequence[Sequence[str]]) -> Pooled:
    """Return the SARI of all outputs together, from 0 to 100."""
    return Pooled(np.array([*map(_counts, sources, outputs, references)], float), _score)


def _counts(source: str, output: str, references: Sequence[str]) -> list[int]:
    """Return, for each order and operation, how many n-grams are right, are in the output, and are wanted."""
    texts, counts = [_TOKENIZE(text.lower()).split() for text in (source, output, *references)], []
    for n in range(1, 5):
        old, new = (Counter({g: k * len(references) for g, k in ngrams(words, n).items()}) for words in texts[:2])
        wanted = sum((ngrams(words, n) for words in texts[2:]), Counter())
        added = Counter(new.keys() - old.keys()), Counter(wanted.keys() - old.keys())
        for done, due in (added, (old & new, old & wanted), (old - new, old - wanted)):
            counts += [(done & due).total(), done.total(), due.total()]
    return counts


def _score(counts: np.ndarray) -> np.ndarray:
    right, done, due = (counts[..., part::3] for part in range(3))
    return 100 * (2 * right / np.maximum(done + due, 1e-12)).mean(-1)

"""Stemmed ROUGE: recall is the kind reported for UPSA, and F1 the kind reported for summaries."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

SIGNATURE = "rouge:porter-stemmed"

_KEYS = ("rouge1", "rouge2")  # the default keys include ROUGE-Lsum, which downloads a sentence splitter
_WORD = re.compile(r"[a-z0-9]+")


def rouge(
    outputs: Sequence[str], references: Sequence[Sequence[str]], kind: str = "recall", keys: tuple[str, ...] = _KEYS
) -> dict[str, np.ndarray]:
    """Return each row's scores, from 0 to 100. Of several references, the one with the best F1 counts."""
    # Imported here because they take seconds, and BLEU alone needs neither.
    from nltk.stem.porter import PorterStemmer
    from torchmetrics.functional.text import rouge_score

    stem = cache(PorterStemmer().stem)  # torchmetrics would stem each occurrence of a word afresh

    def stems(text: str) -> list[str]:
        return [stem(word) if len(word) > 3 else word for word in _WORD.findall(text)]

    scores = {key: np.zeros(len(outputs)) for key in keys}
    for row, (output, targets) in enumerate(zip(outputs, references, strict=True)):
        found = rouge_score([output], [targets], normalizer=str.lower, tokenizer=stems, rouge_keys=keys)
        for key in keys:
            scores[key][row] = 100 * found[f"{key}_{kind}"].item()
    return scores

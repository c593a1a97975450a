"""Plainer words, inflected to fit."""

from collections.abc import Iterator

from lightning_upsa.english.frequencies import frequencies
from lightning_upsa.english.protected import Verbatim, protected_spans
from lightning_upsa.english.synonyms import SURE, swaps
from lightning_upsa.text.tokens import Sentence, Words

PLAIN = "plain-words.txt"


def plainer(words: Words, source: Sentence) -> Iterator[Words]:
    """Every line of the table of plain words, and each sure synonym that is several times as common."""
    names = Verbatim(source, (), protected_spans(source))
    for table in (PLAIN, SURE):
        for old, new in swaps(words, table):
            gained = set(new) - set(words)
            commoner = gained and _share(gained) > 3 * _share(set(old))
            if (
                set(old) <= set(source.words)
                and (table == PLAIN or commoner)
                and names.counts(new) == names.counts(words)
            ):
                yield new


def _share(words: set[str]) -> float:
    return min(frequencies().get(word, 0) for word in words)

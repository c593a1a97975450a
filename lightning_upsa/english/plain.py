"""Which words are hard, and plainer ones, inflected to fit."""

from collections.abc import Iterator

import regex

from lightning_upsa.english.frequencies import frequencies
from lightning_upsa.english.literals import is_ordinary
from lightning_upsa.english.protected import Verbatim, protected_spans
from lightning_upsa.english.synonyms import SURE, swaps
from lightning_upsa.english.words import DETERMINERS, FUNCTION_WORDS, is_listed, readings, stem
from lightning_upsa.text.tokens import Sentence, Words, tokenize

PLAIN = "plain-words.txt"
LONG, RARE = 9, 4e-6  # a hard word has so many letters, or less than this share of running text
_COMMON_WORD = regex.compile(r"(?:(?<=^|[.?!] )\p{Lu}|\b\p{Ll})\p{Ll}{3,}\b")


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


def hard_words(text: str) -> list[str]:
    """Long words and rare ones. A name is neither."""
    words = (match[0].lower() for match in _COMMON_WORD.finditer(text))
    return [word for word in words if len(word) >= LONG or (is_listed(word) and _share({stem(word)[0]}) < RARE)]


def formal_words(text: str) -> set[str]:
    """Those for which the table has plainer ones."""
    swapped = swaps(tokenize(text).words, PLAIN)
    return {word for old, new in swapped for word in {*old} - {*new}} - FUNCTION_WORDS


def plain_nouns(text: str) -> list[str]:
    """The things that a text names in everyday words, and that a plainer one has no cause to reword."""
    words, wordy, found = tokenize(text).words, formal_words(text), []
    for before, word, after in zip(("", *words), words, (*words[1:], ""), strict=False):
        parts = {part for part, _ in readings(word)}
        nominal = (
            parts == {"NOUN"}
            or (word.isalpha() and not is_ordinary(word))
            or ("NOUN" in parts and before in DETERMINERS | {"of", "by"})
        )
        if nominal and after != "of" and word not in FUNCTION_WORDS | wordy and not hard_words(word):
            found.append(word)
    return list(dict.fromkeys(found))

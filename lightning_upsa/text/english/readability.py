"""Flesch's two formulas, with syllables guessed from spelling, and which words are hard."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import regex

from lightning_upsa.text.english.frequencies import frequencies
from lightning_upsa.text.english.words import is_listed, stem
from lightning_upsa.text.tokens import STOP, is_word, tokenize

LONG, RARE = 9, 4e-6  # a hard word has so many letters, or less than this share of running text
_COMMON_WORD = regex.compile(r"(?:(?<=^|[.?!] )\p{Lu}|\b\p{Ll})\p{Ll}{3,}\b")
_VOWELS = regex.compile(r"[aeiouy]+")
_SILENT = regex.compile(
    r"(?<=[aeiouy][^aeiouy]+)(?:(?<![^aeiouyl]l)e|(?<![td]|[^aeiouyl]l)ed|(?<![sxzcgh]|[^aeiouyl]l)es)$"
)
_HIATUS = regex.compile(r"[^cgst]i[aou]|[^gq]ua|[aeiouy]ing$|.ea$")


@lru_cache(1 << 16)
def syllables(word: str) -> int:
    """Return the number of syllables in a lower-case word, guessed from its spelling."""
    return max(len(_VOWELS.findall(_SILENT.sub("", word))) + len(_HIATUS.findall(word)), 1)


def counts(words: Sequence[str]) -> tuple[int, int, int]:
    """Return the numbers of sentences, words and syllables in some folded tokens with no final mark."""
    real = [word for word in words if is_word(word) and word[0] != "'"]
    stops = sum(bool(STOP.fullmatch(word)) and len(before) > 2 for before, word in pairwise(words))
    return 1 + stops, max(len(real), 1), sum(map(syllables, real))


def reading_ease(sentences: Any, words: Any, syllables: Any) -> Any:
    """Return Flesch's reading ease from the counts. Higher is easier."""
    return 206.835 - 1.015 * words / sentences - 84.6 * syllables / words


def reading_grade(sentences: Any, words: Any, syllables: Any) -> Any:
    """Return the Flesch-Kincaid grade level from the counts. Lower is easier."""
    return 0.39 * words / sentences + 11.8 * syllables / words - 15.59


def grade_of(text: str) -> float:
    """Return the Flesch-Kincaid grade level of a text."""
    return reading_grade(*counts(tokenize(text).words))


def hard_words(text: str) -> list[str]:
    """Return the long words and the rare ones. A name is neither."""
    words = (match[0].lower() for match in _COMMON_WORD.finditer(text))
    return [w for w in words if len(w) >= LONG or (is_listed(w) and frequencies().get(stem(w)[0], 0) < RARE)]

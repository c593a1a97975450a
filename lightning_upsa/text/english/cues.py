"""Reduce a sentence to cues, such as its stems, from which the `learned` method's writer rebuilds it."""

from random import Random

from lightning_upsa.text.english.wording import is_content
from lightning_upsa.text.english.words import readings, stem, word_set
from lightning_upsa.text.tokens import Words

LIGHT = (0, 0.2, 0.5)  # the shares of small words that may be shown
SHUFFLES = (0, 1.5, 100)  # how far a word may stray, in places
MARKS = word_set("what which how i you we my your should will would did was were there")


def cues(words: Words, chance: Random) -> str:
    """Return the content stems and a few of the other words, shuffled."""
    light, shuffle = chance.choice(LIGHT), chance.choice(SHUFFLES)
    shown = [_stem_if_content(word) for word in words if is_content(word) or chance.random() < light]
    places = [at + chance.gauss(0, shuffle) for at in range(len(shown))]
    return " ".join(word for _, word in sorted(zip(places, shown, strict=True)))


def outline(words: Words) -> str:
    """Return the cues to paraphrase from: every stem in its place, and the words that tell the kind of question."""
    return " ".join(_stem_if_content(word) for word in words if is_content(word) or word in MARKS)


def _stem_if_content(word: str) -> str:
    return stem(word)[0] if is_content(word) and readings(word) else word

"""The constraints that can be told from the beginning of a text, so that no draft is wasted on breaking them."""

import math
from itertools import pairwise

import regex

from lightning_upsa.english import literals, stance
from lightning_upsa.english.words import is_negation
from lightning_upsa.objective.constraints import Constraints
from lightning_upsa.writers.protocol import Steering

PULL = 2.0  # towards a literal that is still missing
_WORD = regex.compile(r"\w+(?:'t\b)?")
_NAME = regex.compile(r"\p{Ll},? \p{Lu}\p{Ll}+$")


class Steer(Steering):
    """`push` is what it costs to repeat two words of the source in a row."""

    def __init__(self, constraints: Constraints, push: float) -> None:
        self.source, self.literals, self.push = constraints.source, constraints.literals, push
        self.words = _WORD.findall(self.source.plain)
        free = {word for word in self.words if literals.is_ordinary(word)}
        free -= {word for string in self.literals for word in _WORD.findall(stance.plain(string))}
        self.pairs = {pair for pair in pairwise(self.words) if pair[1] in free}
        lower = [word[0].islower() for word in self.source.text.split() if word[0].isalpha()]
        self.titled = 2 * sum(lower) < len(lower)  # then any word may have a capital

    def bias(self, text: str, longer: str) -> float:
        if len(longer) <= len(text):
            return 0
        if self.source.text.islower():  # as the draft will be
            text, longer = text.lower(), longer.lower()
        if any(_continues(text, longer, string) for string in self.literals if string not in text):
            return PULL
        if not (words := _WORD.findall(stance.plain(longer))) or not longer[-1].isalnum():
            return 0
        spare = sum(known.startswith(words[-1]) for known in self.words) - words[:-1].count(words[-1])
        if spare < 1 and self._is_foreign(words[-1], longer):
            return -math.inf
        return -self.push * (tuple(words[-2:]) in self.pairs)

    def _is_foreign(self, word: str, text: str) -> bool:
        """Whether a last word that the source cannot spare, and that may be unfinished, is a number, name or denial."""
        number = word[0].isdigit() or literals.is_number(word) or (word == "one" and "1" in self.words)
        if number or (_NAME.search(text) and not self.titled):
            return True
        return is_negation(word) and word != "no" and not any(self.source.negations)


def _continues(text: str, longer: str, string: str) -> bool:
    """Whether `text` ends within the string, and `longer` goes on with it."""
    starts = range(max(len(text) - len(string) + 1, 0), len(text))
    return any(string.startswith(longer[at:]) and not longer[at - 1 : at].isalnum() for at in starts)

"""The constraints that can be told from the beginning of a text, so that no draft is wasted on breaking them."""

import math
from collections.abc import Sequence
from itertools import pairwise
from random import Random

import regex

from lightning_upsa.english import literals, stance
from lightning_upsa.english.keywords import Wanted
from lightning_upsa.english.plain import LONG, formal_words, hard_words
from lightning_upsa.english.words import FUNCTION_WORDS, is_negation, stem
from lightning_upsa.objective.constraints import Constraints
from lightning_upsa.objective.faithfulness import denials, length
from lightning_upsa.writers.protocol import Steering

PULL = 2.0  # towards a literal that is still missing
HARD, FOLLOW, FACT = 0.8, 1.0, 2.5  # away from a hard word, towards a plain one of the source, and towards a fact
AGAIN, TOPIC = 1.5, 1.0  # away from two of an example's words in a row, and towards a word of its label
NOVEL = 1.5  # away from a word that a summary's source lacks
FULL, EARLY = 0.8, 8.0  # the share of its words that a summary should use, and what using none would cost
OVERRUN = 2.0  # away from the word that is one too many
LUCK = 0.7  # how much chance has a say in a composition with a seed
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


class Vary(Steer):
    """Away from the source's wording, and towards its terms and the words of its `topic` that it lacks."""

    def __init__(self, constraints: Constraints, topic: str) -> None:
        super().__init__(constraints, push=AGAIN)
        self.terms = [term.lower() for term in constraints.terms]
        self.cues = {term: _words(self.source.text.lower().partition(term)[0])[-1:] for term in self.terms}
        if self.terms:  # the small words around terms have no alternatives, and would only be left out
            self.pairs = {pair for pair in self.pairs if pair[1] not in FUNCTION_WORDS}
        self.topic = {word for word in _words(topic) if word not in FUNCTION_WORDS} - {*self.words}

    def bias(self, text: str, longer: str) -> float:
        word = longer[len(text) :].lower()
        topical = word[:1] == " " and word[1:] in self.topic and word not in text.lower()
        cued = (term for term in self._missing(text) if self.cues[term] == _words(text)[-1:])
        due = word[:1] == " " and len(word) > 2 and any(term.startswith(word[1:]) for term in cued)
        return super().bias(text, longer) + TOPIC * topical + PULL * (due and word[1:] not in FUNCTION_WORDS)

    def ending(self, text: str) -> float:
        return -EARLY * bool(self._missing(text))

    def _missing(self, text: str) -> list[str]:
        return [term for term in self.terms if term not in text.lower()]


class Ease(Steer):
    """Along the source where it is plain, away from its hard words, and towards the `facts` that are missing."""

    width = 24

    def __init__(self, constraints: Constraints, facts: Sequence[str], grade: float | None, loose: bool) -> None:
        """The lower the reading `grade`, the harder it pushes. A `loose` rewrite need not follow the source."""
        super().__init__(constraints, push=0)
        self.literals, source = list(facts), self.source.text
        hard = {*hard_words(source), *formal_words(source)} - {*_words(" ".join(facts))}
        self.hard = [word for word in dict.fromkeys(self.words) if word in hard]
        self.zeal = 1 if grade is None else max(12 / grade, 1)
        self.split = 0 if grade is None else max(9 - grade, 0) / 3
        self.follow, self.denies = 0 if loose else FOLLOW, any(denials(self.source))

    def bias(self, text: str, longer: str) -> float:
        if longer == text + "." and len(text.rpartition(". ")[2].split()) > 5:
            return self.split
        added = longer[len(text) :]
        word = added.strip() if added[:1] == " " else ""
        if (
            word
            and word not in FUNCTION_WORDS
            and any(one.startswith(word) and one not in text for one in self.literals)
        ):
            return FACT
        if self._count(longer) > self._count(text):
            return super().bias(text, longer) - HARD * self.zeal
        fresh = word.lower() not in FUNCTION_WORDS and self.words.count(word.lower()) > _words(text).count(word.lower())
        return super().bias(text, longer) + self.follow * fresh

    def ending(self, text: str) -> float:
        return -FACT * any(one not in text for one in self.literals)

    def _count(self, text: str) -> int:
        """A word counts as soon as it is seen to be the beginning of a hard one."""
        *_, last = words = ["", *_words(text)]
        begun = len(last) > 3 and not literals.is_ordinary(last) and any(one.startswith(last) for one in self.hard)
        return sum(word in self.hard or len(word) >= LONG for word in words) + begun

    def _is_foreign(self, word: str, text: str) -> bool:
        # A split sentence repeats its subject, and "refrain" becomes "do not".
        return word not in self.words and not (is_negation(word) and self.denies) and super()._is_foreign(word, text)


class Shorten(Steer):
    """Towards at most `size` words, and the source's own."""

    def __init__(self, constraints: Constraints, size: int) -> None:
        super().__init__(constraints, push=0)
        self.size, self.stems = size, {stem(word)[0] for word in self.words}

    def bias(self, text: str, longer: str) -> float:
        if len(longer) <= len(text):
            return 0
        if text.endswith("?"):
            return -math.inf
        if length(text) <= self.size < length(longer):  # to forbid it would leave a sentence broken off
            return -OVERRUN
        if longer == text + ".":
            return self.ending(text)
        word = stance.plain(longer[len(text) :]) if not text or longer[len(text)] == " " else ""
        known = word in FUNCTION_WORDS or stem(word)[0] in self.stems or any(w.startswith(word) for w in self.words)
        return super().bias(text, longer) - NOVEL * (word.isalpha() and not known)

    def ending(self, text: str) -> float:
        """A writer stops far short of its limit."""
        return 0 if text.endswith(".") else -EARLY * max(FULL - length(text) / self.size, 0)


class Cover(Steering):
    """Towards the missing keywords, the more so the longer none has come. There is no end without them."""

    width = 40

    def __init__(self, wanted: Wanted, seed: int) -> None:
        self.wanted, self.seed = wanted, seed

    def bias(self, text: str, longer: str) -> float:
        added, missing = longer[len(text) :], self.wanted.missing(text)
        if not added or not missing:
            return 0
        if added in (".", "!", "?") and not any("." in one for one in missing):
            return -math.inf
        last, due = longer.rpartition(" ")[2].lower(), missing[: 1 if self.wanted.ordered else None]
        forms = (form for one in due for form in self.wanted.forms[one][0])
        begun = last not in FUNCTION_WORDS and any(form.startswith(last) and len(last) > 2 for form in forms)
        pull = 0.0
        if len(self.wanted.missing(longer)) < len(missing) or begun:
            idle = len(text.split()) - 2 * (len(self.wanted.keywords) - len(missing))
            pull = PULL / 2 + 0.5 * max(idle - 1, 0)
        return pull + (LUCK * -math.log(Random(f"{self.seed} {longer}").expovariate(1)) if self.seed else 0)

    def ending(self, text: str) -> float:
        return -math.inf if self.wanted.missing(text) else 0


def _words(text: str) -> list[str]:
    return _WORD.findall(stance.plain(text))


def _continues(text: str, longer: str, string: str) -> bool:
    """Whether `text` ends within the string, and `longer` goes on with it."""
    starts = range(max(len(text) - len(string) + 1, 0), len(text))
    return any(string.startswith(longer[at:]) and not longer[at - 1 : at].isalnum() for at in starts)

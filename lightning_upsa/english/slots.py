"""The built-in slots of rewrites.txt: which stretches of a sentence each one matches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from lightning_upsa.english import words as english
from lightning_upsa.english.words import CLOSE, FUNCTION_WORDS, OPEN, is_negation, readings, word_set
from lightning_upsa.text.tokens import Words, is_word

PARTS = {"V": "VERB", "N": "NOUN", "J": "ADJ", "ADVERB": "ADV"}
_VERBS_TOO = word_set("be been being have had having do did like")
_JOINING = word_set("and or but , / &") | {CLOSE}
_CLAUSAL = english.WH_WORDS | english.CONJUNCTIONS
# In "know if" and "even if", the if opens no condition. A pronoun must stay behind the noun that it stands for.
_FIXES_A_CLAUSE = word_set("know tell check see ask out wonder wondering sure determine verify confirm decide remember")
_FIXES_A_CLAUSE |= word_set("even only as just that this it they them he she him her")


def _is_plain(word: str) -> bool:
    return word not in (OPEN, CLOSE) and is_word(word)


def _is_content(word: str) -> bool:
    return _is_plain(word) and word not in FUNCTION_WORDS and not is_negation(word)


def _is_only_noun(word: str) -> bool:
    return _is_content(word) and all(part == "NOUN" or form == "s" for part, form in readings(word))


def _in_phrase(word: str) -> bool:
    verbal = word in english.AUXILIARIES or word in english.SUBJECTS or word in ("it", "there") or is_negation(word)
    return (_is_plain(word) or word in '"“”') and word not in _CLAUSAL and not verbal


def _in_clause(word: str) -> bool:
    return _is_plain(word) and (word not in _CLAUSAL or word == "that")


def _in_main_clause(word: str) -> bool:
    return _in_clause(word) and word not in _FIXES_A_CLAUSE


@dataclass(frozen=True)
class Stretch:
    least: int
    most: int
    holds: Callable[[str], bool]
    opens: frozenset[str] | None = None  # the words that it starts with, if it is particular

    def stops(self, words: Words, start: int) -> Iterator[int]:
        for stop in range(start, min(start + self.most, len(words) - 1) + 1):
            if stop - start >= self.least:
                yield stop
            if not (words[stop] in self.opens if self.opens and stop == start else self.holds(words[stop])):
                return


STRETCHES = {
    "W": Stretch(1, 1, _is_content),
    "U": Stretch(1, 1, lambda word: _is_content(word) and not readings(word) and word.isalpha()),
    "NOUN": Stretch(1, 1, _is_only_noun),
    "NS": Stretch(0, 3, _is_only_noun),
    "M": Stretch(0, 3, _is_content),
    "X": Stretch(1, 8, _in_phrase),
    "Y": Stretch(1, 8, _in_phrase),
    "REST": Stretch(0, 100, lambda word: word not in _JOINING),
    "YES": Stretch(0, 100, lambda word: word not in _JOINING and word not in ("any", "ever", "anyone", "anything")),
    "CLAUSE": Stretch(1, 100, _in_clause),
    "QUESTION": Stretch(3, 100, _in_main_clause, english.WH_WORDS | english.AUXILIARIES),
    "STATEMENT": Stretch(3, 100, _in_main_clause, word_set("i we you the a an my your our this there")),
}


@lru_cache(1 << 17)
def lemma_as(word: str, name: str, form: str) -> str | None:
    """The lemma of a word that can fill a slot such as V-ing."""
    if not (_is_content(word) or (name == "V" and word in _VERBS_TOO)):
        return None
    return readings(word).get((PARTS[name], form))

"""The built-in slots of the rewrite tables: which stretches of a sentence each one matches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import regex

from lightning_upsa.english import words as english
from lightning_upsa.english.words import CLOSE, FUNCTION_WORDS, OPEN, is_negation, readings, word_set
from lightning_upsa.text.tokens import Words, is_word

PARTS = {"V": "VERB", "N": "NOUN", "J": "ADJ", "ADVERB": "ADV"}
_VERBS_TOO = word_set("be been being have had having do did like")
_MONTHS = word_set("january february march april may june july august september october november december")
_PERIODS = word_set(", the early late mid century")
_YEAR = regex.compile(r"(?:1\d|20)\d\ds?")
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


def _is_number(word: str) -> bool:
    return word.lstrip("$£€")[:1].isdigit()


def _in_date(word: str) -> bool:
    return word in _MONTHS or word in _PERIODS or _is_number(word)


def _is_date(words: Words) -> bool:
    """It ends in a year, a decade or a century, or is a day of a month."""
    ends = words[-1] == "century" or _YEAR.fullmatch(words[-1]) or (len(words) == 2 and bool(_MONTHS & set(words)))
    return bool(ends) and words[0] != "," and words[-1] != "," and ("," not in words or bool(_MONTHS & set(words)))


def _is_noun_phrase(words: Words) -> bool:
    """An optional determiner, modifiers, and a noun or a name."""
    *before, head = words[words[0] in english.DETERMINERS :] or ("",)
    nominal = not readings(head) or any(part == "NOUN" for part, _ in readings(head))
    return _is_content(head) and nominal and all(_is_content(word) and not _only_verb(word) for word in before)


def _only_verb(word: str) -> bool:
    return bool(readings(word)) and all(part in ("VERB", "ADV") for part, _ in readings(word))


def _has_verb(words: Words) -> bool:
    """A subject, and after it one verb with a tense."""
    tensed = (
        word in english.AUXILIARIES or {("VERB", "ed"), ("VERB", "s")} & readings(word).keys() for word in words[1:]
    )
    opens = words[0] not in english.PREPOSITIONS and words[0] not in english.AUXILIARIES and not _only_verb(words[0])
    joined = any(a == "and" and (b in english.AUXILIARIES or ("VERB", "ed") in readings(b)) for a, b in pairwise(words))
    return opens and not joined and any(tensed) and words[-1] not in FUNCTION_WORDS and words.count('"') % 2 == 0


def _in_topic(word: str) -> bool:
    return (_is_content(word) and not _only_verb(word)) or word in ("the", "of")


def _in_simple(word: str) -> bool:
    return _in_clause(word) or word in ("and", '"', "-", "–", "/", "&")


def _is_event(words: Words) -> bool:
    """A clause that says more than what a thing is, and that does not wait for a place, as "is located" does."""
    defines = any(a in ("is", "was", "are", "were") and b in ("a", "an") for a, b in pairwise(words))
    return (
        _has_verb(words)
        and not defines
        and not any(part == "VERB" and form for part, form in readings(words[-1]) if form != "s")
    )


@dataclass(frozen=True)
class Stretch:
    least: int
    most: int
    holds: Callable[[str], bool]
    opens: frozenset[str] | None = None  # the words that it starts with, if it is particular
    whole: Callable[[Words], bool] = lambda _: True
    asides: bool = False  # whether it takes in whatever stands in brackets

    def stops(self, words: Words, start: int) -> Iterator[int]:
        inside = False
        for stop in range(start, min(start + self.most, len(words) - 1) + 1):
            if stop - start >= self.least and not inside and self.whole(words[start:stop]):
                yield stop
            word, was_inside = words[stop], inside
            inside = self.asides and (word != ")" if inside else word == "(" and stop > start)
            if not (inside or was_inside or (word in self.opens if self.opens and stop == start else self.holds(word))):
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
    "NUMBER": Stretch(1, 1, _is_number),
    "DATE": Stretch(1, 4, _in_date, whole=_is_date),
    "NAME": Stretch(1, 3, _is_content, whole=lambda words: not readings(words[-1]) and words[-1].isalpha()),
    "NP": Stretch(1, 5, lambda word: _is_content(word) or word in english.DETERMINERS, whole=_is_noun_phrase),
    "PHRASE": Stretch(1, 16, _in_phrase, whole=lambda words: words[-1] not in FUNCTION_WORDS, asides=True),
    "TOPIC": Stretch(1, 20, _in_topic, whole=lambda words: words[-1] not in FUNCTION_WORDS, asides=True),
    "SIMPLE": Stretch(2, 30, _in_simple, whole=_has_verb, asides=True),
    "EVENT": Stretch(3, 30, _in_simple, whole=_is_event, asides=True),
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

"""Suggest the words that a misspelling may stand for."""

from functools import cache, lru_cache
from itertools import islice
from math import log

from rapidfuzz import process
from rapidfuzz.distance import OSA

from lightning_upsa.text.english.frequencies import frequencies
from lightning_upsa.text.english.words import FUNCTION_WORDS, is_listed, is_negation, readings
from lightning_upsa.text.tokens import Words

KNOWN = 60_000  # how many of the most frequent words a misspelling is compared with
COMMON = 1.5e-6  # a word of this frequency is no misspelling, even if the dictionary lacks it
RARER = 25  # a misspelling is at least this many times rarer than its word
SLIP = 4.0  # what each wrong letter costs, in log frequency
OFFERED = 4
_PREFIXES = ("un", "non", "anti", "dis", "pre", "re", "sub", "multi", "auto")
_RUN_TOGETHER: dict[str, Words] = {
    "alot": ("a", "lot"),
    "im": ("i", "'m"),
    "ive": ("i", "'ve"),
    "thats": ("that", "'s"),
}
_RUN_TOGETHER |= {word.replace("'", ""): (word,) for word in ("don't", "doesn't", "didn't", "isn't", "can't", "wasn't")}


@lru_cache(1 << 14)
def spellings(word: str) -> tuple[Words, ...]:
    """Return the likely corrections of a word, likeliest first, or none if it is spelled right."""
    if word in _RUN_TOGETHER:
        return (_RUN_TOGETHER[word],)
    share = frequencies().get(word, 0)
    letters = word.removesuffix("'t")
    if not (letters.isalpha() and word.isascii() and 2 < len(word) < 25) or readings(word) or share > COMMON:
        return ()
    if _is_coined(word):
        return ()
    reach = 1 if len(word) < 5 else 2 if len(word) < 9 else 3
    near = process.extract(word, _known(), scorer=OSA.distance, score_cutoff=reach, limit=None)
    scores: dict[Words, float] = {
        (other,): log(frequencies()[other]) - SLIP * (distance + (other[0] != word[0]) / 2)
        for other, distance, _ in near
        if distance and frequencies()[other] > RARER * share
    }
    for parts in ((word[:at], word[at:]) for at in range(1, len(word) - 1)):
        if all(part in FUNCTION_WORDS or _is_content_word(part) for part in parts):
            scores[parts] = log(min(frequencies().get(part, 1e-9) for part in parts)) - SLIP * 1.5
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:OFFERED]
    return tuple(words for words in best if scores[words] > scores[best[0]] - SLIP * 1.25)


def _is_coined(word: str) -> bool:
    """Return whether a word that the dictionary lacks is formed as terms are: an abbreviation, or of known parts."""
    prefixed = any(len(rest := word.removeprefix(prefix)) > 4 and readings(rest) for prefix in _PREFIXES)
    compound = any(_is_content_word(word[:at]) and _is_content_word(word[at:]) for at in range(3, len(word) - 3))
    return prefixed or compound or (len(word) < 5 and set(word).isdisjoint("aeiouy"))


def _is_content_word(word: str) -> bool:
    return len(word) > 2 and word not in FUNCTION_WORDS and bool(readings(word))


@cache
def _known() -> list[str]:
    """Return the words that may be suggested.

    All but the commonest must be in the dictionary, since frequent words include names and misspellings.
    """
    words = (word for word in islice(frequencies(), KNOWN) if word.replace("'", "").isalpha())
    return [
        word
        for word in words
        if word in FUNCTION_WORDS or is_negation(word) or frequencies()[word] > 2e-5 or is_listed(word)
    ]

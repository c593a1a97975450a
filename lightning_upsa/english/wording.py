"""How the wording of a paraphrase differs from its source's, as far as a dictionary can tell."""

from collections import Counter
from functools import lru_cache

import regex

from lightning_upsa.english.spelling import spellings
from lightning_upsa.english.synonyms import LOOSE, SURE, swaps
from lightning_upsa.english.words import FUNCTION_WORDS, PREPOSITIONS, readings, stem, word_set
from lightning_upsa.text.tokens import Words, is_word, tokenize

_FILLERS = word_set("a an the please just kindly really actually simply hi hey hello so well that")
_SHORT = {"'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would", "im": "i am", "ll": "will"}
_SHORT |= {"can't": "can not", "cant": "can not", "cannot": "can not", "won't": "will not", "wont": "will not"}
_SHORT |= {"'s": "is", "s": "is", "m": "am", "d": "would", "whats": "what is", "u": "you", "ok": "okay", "&": "and"}
_NOT = regex.compile(r"(?<=\w)n't$|(?<=^(?:do|does|did|is|was|has|have|are))nt$")
_BRITISH = regex.compile(r"(?<=\w\wo)u(?=r)|(?<=\w{3}[iy])[sz](?=e|ing|ation)|(?<=\w{3}l)l(?=ed|ing)|(?<=\wward)s$")
_POINTING = word_set("this these those its")  # as slight as an article
_CONTRACTED = [{"is", "has"}, {"is", "are"}, {"would", "had"}]  # what "'s" and "'d" may stand for
_REFERRING = word_set("he she it they him her them his its their this these those there")
_QUALIFYING = word_set(
    "also still yet only mainly mostly often usually always some all many most few may might must should would again",
    "already even about almost later then now very both each every other if until before after",
)
_PAST = word_set("was were did had didn't wasn't weren't")


@lru_cache(1 << 12)
def real_words(text: str) -> Words:
    """Without what makes no real difference: marks, articles, fillers, contractions and spellings."""
    long = (_SHORT.get(word) or _NOT.sub(" not", word) for word in tokenize(text).words if is_word(word))
    return tuple(word for word in " ".join(long).replace("-", " ").split() if word not in _FILLERS)


def is_trivial(source: str, text: str) -> bool:
    """Whether a reader would see no new word and no new structure."""
    old, new = real_words(source), real_words(text)
    if "".join(old) == "".join(new) or (sorted(old) == sorted(new) and _affirmed(old) == _affirmed(new)):
        return True
    old, new = (tuple(word for word in words if word not in _POINTING) for words in (old, new))
    return len(old) == len(new) and all(map(_is_same_word, old, new))


def _is_same_word(a: str, b: str) -> bool:
    return {a, b} in _CONTRACTED or _BRITISH.sub("", a) == _BRITISH.sub("", b) or (b,) in spellings(a)


def _affirmed(words: Words) -> Words:
    """ "Why has it not" only spells out "why hasn't it"."""
    return tuple(word for word in words if word != "not")


def differences(source: str, text: str) -> dict[str, float]:
    """Counts of what was lost and gained. A word that gives way to a listed synonym is neither."""
    old, new = real_words(source), real_words(text)
    lost, gained = _content(old) - _content(new), _content(new) - _content(old)
    listed = dict.fromkeys((SURE, LOOSE), 0)
    for table in listed:
        for _, swapped in swaps(old, table):
            goes, comes = _content(old) - _content(swapped), _content(swapped) - _content(old)
            if goes and goes <= lost and comes <= gained:
                lost, gained, listed[table] = lost - goes, gained - comes, listed[table] + 1
    gone, come = set(old) - set(new), set(new) - set(old)
    return {
        "lost": min(lost.total(), 4),
        "gained": min(gained.total(), 4),
        "dropped": min(max(lost.total() - gained.total(), 0), 3),
        "loose": listed[LOOSE],
        "referring": bool(gone & _REFERRING),
        "qualifying": min(len((gone | come) & _QUALIFYING), 2),
        "prepositions": min(len(gone & PREPOSITIONS), 2),
        "tense": _tense(old) != _tense(new),
        "repeats": any(count > max(_content(old)[word], 1) for word, count in _content(new).items()),
        "slight": not (lost or gained or any(listed.values())) and len(gone | come) < 2 and len(old) != len(new),
    }


def content_stems(text: str) -> set[str]:
    return set(_content(real_words(text)))


def _content(words: Words) -> Counter[str]:
    return Counter(stem(word)[0] for word in words if word not in FUNCTION_WORDS)


def _tense(words: Words) -> tuple[bool, bool]:
    past = any(word in _PAST or (("VERB", "ed") in readings(word) and stem(word)[1]) for word in words)
    return past, "will" in words or "going" in words

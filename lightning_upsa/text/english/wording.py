"""Measure how much the wording of a rewrite differs from its source's."""

from functools import lru_cache

import regex
from rapidfuzz.distance import Levenshtein

from lightning_upsa.text.english.spelling import spellings
from lightning_upsa.text.english.words import FUNCTION_WORDS, is_negation, stem, word_set
from lightning_upsa.text.styles import Headline
from lightning_upsa.text.tokens import Words, is_word, tokenize

_FILLERS = word_set("a an the please just kindly really actually simply hi hey hello so well that")
_SHORT = {"'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would", "im": "i am", "ll": "will"}
_SHORT |= {"can't": "can not", "cant": "can not", "cannot": "can not", "won't": "will not", "wont": "will not"}
_SHORT |= {"'s": "is", "s": "is", "m": "am", "d": "would", "whats": "what is", "u": "you", "ok": "okay", "&": "and"}
_NOT = regex.compile(r"(?<=\w)n't$|(?<=^(?:do|does|did|is|was|has|have|are))nt$")
_BRITISH = regex.compile(r"(?<=\w\wo)u(?=r)|(?<=\w{3}[iy])[sz](?=e|ing|ation)|(?<=\w{3}l)l(?=ed|ing)|(?<=\wward)s$")
_POINTING = word_set("this these those its")  # as slight as an article
_CONTRACTED = [{"is", "has"}, {"is", "are"}, {"would", "had"}]  # what "'s" and "'d" may stand for
_WORD = regex.compile(r"\w+(?:['’]\w+)*")
_MEANT = word_set("who whom whose when where why not no without because before after from than but or if unless")


@lru_cache(1 << 12)
def real_words(text: str) -> Words:
    """Return the text's words without marks, articles and fillers, with contractions and short forms spelled out."""
    long = (_SHORT.get(word) or _NOT.sub(" not", word) for word in tokenize(text).words if is_word(word))
    return tuple(word for word in " ".join(long).replace("-", " ").split() if word not in _FILLERS)


def is_trivial(source: str, text: str) -> bool:
    """Return whether a reader would see no new word and no new structure in the rewrite."""
    old, new = real_words(source), real_words(text)
    if "".join(old) == "".join(new) or (sorted(old) == sorted(new) and _without_not(old) == _without_not(new)):
        return True
    old, new = (tuple(word for word in words if word not in _POINTING) for words in (old, new))
    return len(old) == len(new) and all(map(_is_same_word, old, new))


def _is_same_word(a: str, b: str) -> bool:
    return {a, b} in _CONTRACTED or _BRITISH.sub("", a) == _BRITISH.sub("", b) or (b,) in spellings(a)


def _without_not(words: Words) -> Words:
    """Return the words without "not", whose place may differ: "why has it not" only spells out "why hasn't it"."""
    return tuple(word for word in words if word != "not")


def is_minor(source: str, text: str) -> bool:
    """Return whether under three words changed, and under a third of the source's."""
    old, new = (_WORD.findall(one.lower()) for one in (source, text))
    return Levenshtein.distance(old, new) < min(3, len(old) / 3)


def word_count(text: str) -> int:
    """Return the length in words, by whichever way of counting finds more."""
    return max(len(Headline().read(text).tokens), sum(map(is_word, text.split())))


def is_content(word: str) -> bool:
    """Return whether a folded word says something that the small words around it do not."""
    return is_word(word) and (word not in FUNCTION_WORDS or word in _MEANT)


def content_stems(words: Words) -> list[str]:
    """Return the stems of the content words, with "not" for each negation."""
    return ["not" if is_negation(word) else stem(word)[0] for word in words if is_content(word)]

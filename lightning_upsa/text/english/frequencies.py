"""How common English words are, for when there is no corpus to count. The figures are wordfreq's (Speer, 2022)."""

from functools import cache

from lightning_upsa.text.english.words import FUNCTION_WORDS, is_listed, is_negation
from lightning_upsa.text.stopwords import STOPWORDS
from lightning_upsa.text.vocabulary import SPECIALS, Vocabulary

TOKENS = 1e9  # the size of the corpus that the counts stand for
_UNLISTED = {",": 0.05, "'s": 0.009, "'m": 0.001, "'re": 0.001, "'ve": 0.0007, "'ll": 0.0006, "'d": 0.0004}


@cache
def frequencies() -> dict[str, float]:
    """Return each word's share of running text, most frequent first."""
    from wordfreq import get_frequency_dict

    return get_frequency_dict("en", "large")


@cache
def general_vocabulary(size: int) -> Vocabulary:
    """Return a vocabulary of the ordinary words among the `size` most frequent.

    Names are left out, since their case is not known.
    """
    ranked = sorted([*list(frequencies().items())[:size], *_UNLISTED.items()], key=lambda pair: -pair[1])
    light = FUNCTION_WORDS | STOPWORDS | _UNLISTED.keys()
    known = {
        word: round(share * TOKENS)
        for word, share in ranked
        if word in light or is_negation(word) or (len(word) > 1 and word.isalpha() and is_listed(word))
    }
    forms, sentences = ["I" if word == "i" else word for word in known], round(TOKENS / 20)
    return Vocabulary([""] * SPECIALS + forms, [0, round(TOKENS / 10), sentences, sentences, *known.values()])

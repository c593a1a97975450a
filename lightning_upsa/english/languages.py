"""Whether a sentence is in another language, by wordfreq's counts."""

from math import log10

import regex

from lightning_upsa.english.frequencies import frequencies

OTHERS = "es fr de it pt nl sv da nb pl cs ro hu fi tr id vi fil ca"  # those in Latin letters
RARE = 1e-7  # no word counts as rarer, since a misspelling is no sign of another language
FAMILIAR = 3e-5
_WORD = regex.compile(r"\p{L}+(?:'\p{L}+)?")


def is_foreign(text: str) -> bool:
    typed = _WORD.findall(text.replace("’", "'"))
    words = [word.lower() for at, word in enumerate(typed) if not (at and word.istitle())]  # names are of no language
    if 2 * len(regex.findall(r"\p{Latin}", text)) < len(regex.findall(r"\p{L}", text)):
        return True
    if len(words) < 3 or sum(frequencies().get(word, 0) > FAMILIAR for word in words) > 0.7 * len(words):
        return False
    from wordfreq import get_frequency_dict

    def likelihood(shares: dict[str, float]) -> float:
        return sum(log10(max(shares.get(word, 0), RARE)) for word in words)

    best = max(likelihood(get_frequency_dict(code, "small")) for code in OTHERS.split())
    return best > likelihood(frequencies()) + 1 + 0.2 * len(words)

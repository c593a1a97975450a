"""Tell whether a sentence is in a language other than English, by wordfreq's counts."""

from math import log10

import regex

from lightning_upsa.text.english.frequencies import frequencies
from lightning_upsa.text.english.literals import markup_spans
from lightning_upsa.text.tokens import STOP

OTHERS = "es fr de it pt nl sv da nb pl cs ro hu fi tr id vi fil ca"  # those in Latin letters
RARE = 1e-7  # no word counts as rarer, since a misspelling is no sign of another language
FAMILIAR = 3e-5
_WORD = regex.compile(r"(?<![\w.@#-])\p{L}[\p{L}\p{M}]*+(?:['-]\p{L}+)*+(?![\w@]|[.:/]+\w)")  # no part of an identifier
_ADDRESS = regex.compile(r"(?:\w+://|www\.)\S+")


def is_foreign(text: str) -> bool:
    """Return whether the text is a sentence of another language. Code, names and lists of words never are."""
    for code in reversed(markup_spans(text, elements=False)):
        text = f"{text[: code.start]} {text[code.stop :]}"
    text = _ADDRESS.sub(" ", text).replace("’", "'").strip()
    typed, items = _WORD.findall(text), regex.split(r"[,;|/·•]", text)
    if len(items) > 3 and len(typed) < 2 * len(items):
        return False
    words = [word.lower() for at, word in enumerate(typed) if not (at and word.istitle())]
    if 2 * (latin := len(regex.findall(r"\p{Latin}", text))) < (letters := len(regex.findall(r"\p{L}", text))):
        return bool(STOP.search(text[-2:])) or len(words) > 2 or letters - latin > 7 * len(typed)
    if len(words) < max(3, 0.55 * len(typed)):
        return False
    if sum(frequencies().get(word, 0) > FAMILIAR for word in words) > 0.7 * len(words):
        return False
    from wordfreq import get_frequency_dict

    def likelihood(shares: dict[str, float]) -> float:
        return sum(log10(max(shares.get(word, 0), RARE)) for word in words)

    best = max((get_frequency_dict(code, "small") for code in OTHERS.split()), key=likelihood)
    known = sum(word in best for word in words) > 0.7 * len(words)
    return known and likelihood(best) > likelihood(frequencies()) + 1 + 0.2 * len(words)

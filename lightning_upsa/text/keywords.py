"""Keywords by RAKE (Rose et al., 2010), on our own tokens, so that nothing is downloaded."""

import random
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

from lightning_upsa.extras import explaining_imports
from lightning_upsa.text.stopwords import STOPWORDS
from lightning_upsa.text.tokens import is_word

MIN_KEYWORDS = 3


@cache
def _rake() -> Any:
    """Imported late: it takes a second, for NLTK, and most recipes have no keywords."""
    state = random.getstate()  # NLTK imports scikit-learn if that is installed, which draws a number
    with explaining_imports("a search over words"):
        from rake_nltk import Rake

    random.setstate(state)
    return Rake


def keywords(
    words: Sequence[str], share: float, nouns: bool = False, stopwords: Collection[str] = STOPWORDS
) -> list[str]:
    """Return the words of RAKE's phrases, best phrase first. A sentence of stop words has its first word.

    With `nouns`, nouns and verbs in -s join them, and all stand in the sentence's order.
    """
    rake = _rake()(
        stopwords={".", *stopwords},  # with none, it would look for NLTK's
        punctuations={".", *(word for word in words if not is_word(word))},
        sentence_tokenizer=lambda text: [text],
        word_tokenizer=str.split,
    )
    rake.extract_keywords_from_text(" ".join(words))
    ranked = list(dict.fromkeys(word for phrase in rake.get_ranked_phrases() for word in phrase.split()))
    if nouns:
        ranked = [word for word in dict.fromkeys(words) if word in ranked or _is_noun_or_s_verb(word)]
    return ranked[: max(int(len(words) * share), MIN_KEYWORDS)] or list(words[:1])


def _is_noun_or_s_verb(word: str) -> bool:
    """A dictionary stands in for a tagger."""
    from lightning_upsa.text.english.words import FUNCTION_WORDS, readings

    if word in FUNCTION_WORDS:
        return word in ("is", "does", "has")
    return any(part == "NOUN" or (part, form) == ("VERB", "s") for part, form in readings(word))

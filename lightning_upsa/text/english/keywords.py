"""The keywords of a composition, and the forms in which a sentence may hold them."""

from functools import lru_cache
from itertools import chain

import regex

from lightning_upsa.text.english.lexicon import lexicon
from lightning_upsa.text.english.words import FUNCTION_WORDS
from lightning_upsa.text.styles import Keywords


@lru_cache(1 << 12)
def forms(word: str) -> frozenset[str]:
    """Return a word's inflections, in lower case. A name, a number or a function word has only its own form."""
    if not (word.islower() and word.isalpha()) or word in FUNCTION_WORDS:
        return frozenset({word.lower()})
    lemmas = {*chain(*lexicon().getAllLemmas(word).values())}
    lemmas = {word} if word in lemmas else lemmas  # "ground" is not asked for as a form of "grind"
    found = {form for lemma in lemmas for own in lexicon().getAllInflections(lemma).values() for form in own}
    return frozenset({word, *found, *([] if found else [word + "s"])})


class RequiredKeywords:
    """The keywords that a composed sentence must hold: in order if `ordered`, and in any inflection unless `exact`."""

    def __init__(self, source: str, ordered: bool = False, exact: bool = False) -> None:
        self.keywords, self.ordered = (
            list(dict.fromkeys(filter(None, Keywords().read(source).text.split("  ")))),
            ordered,
        )
        self.forms = {one: [{w.lower()} if exact else forms(w) for w in one.split()] for one in self.keywords}
        self._patterns = {
            one: regex.compile(
                r"(?i)(?<!\w)" + r"\s+".join(f"(?:{'|'.join(map(regex.escape, sorted(w)))})" for w in words) + r"(?!\w)"
            )
            for one, words in self.forms.items()
        }

    def missing(self, text: str) -> list[str]:
        """Return the keywords that the text lacks.

        If they are ordered, these are all from the first that does not follow the one before it.
        """
        if not self.ordered:
            return [one for one, pattern in self._patterns.items() if not pattern.search(text)]
        start = 0
        for at, pattern in enumerate(self._patterns.values()):
            if not (match := pattern.search(text, start)):
                return self.keywords[at:]
            start = match.end()
        return []

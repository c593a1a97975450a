"""How much each word of a sentence deserves a place in its summary. The weights were tuned on validation headlines."""

from math import log, log1p

from lightning_upsa.text.english.frequencies import frequencies
from lightning_upsa.text.english.words import FUNCTION_WORDS, PREPOSITIONS, is_negation, word_set
from lightning_upsa.text.tokens import Sentence
from lightning_upsa.text.vocabulary import SPECIALS, Vocabulary

_REPORTING = word_set(  # when and by whom a thing was reported, which is not the news
    "monday tuesday wednesday thursday friday saturday sunday today yesterday here",
    "said reported announced according told",
)


class Salience:
    """Weighs words for a summary, by their position, their kind and how typical of the corpus they are."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.counts = dict(zip(vocabulary.words[SPECIALS:], vocabulary.counts[SPECIALS:], strict=True))
        self.total = sum(self.counts.values())

    def __call__(self, sentence: Sentence) -> list[float]:
        """Return a weight for each word of the sentence."""
        words = sentence.words
        return [
            -1.2 * log1p(at / 10)  # a sentence of news opens with what matters
            + 0.5 * self._keyness(word)
            - 1.2 * (word in FUNCTION_WORDS and word not in PREPOSITIONS)
            - 3 * (word in _REPORTING)
            - 2 * (word in words[:at] and word not in PREPOSITIONS)
            + 3 * is_negation(word)
            for at, word in enumerate(words)
        ]

    def _keyness(self, word: str) -> float:
        """Return the log of how much commoner a word is in the corpus than in English. With no corpus it is about 0."""
        if word not in self.counts or word not in frequencies():
            return 0
        return max(min(log((self.counts[word] + 2) / (self.total * frequencies()[word] + 2)), 2), -2)

"""The words that a run's models know, most frequent first."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Self

import regex

from lightning_upsa.text.stopwords import STOPWORDS, commonest
from lightning_upsa.text.tokens import Sentence, fold

_OPENS = regex.compile(r'[.?!:"“]+')  # any word may have a capital after these
PAD, UNKNOWN, START, END = range(4)
SPECIALS = 4


class Vocabulary:
    """Ids for words. The special ids have no spelling, so no text can produce or receive one."""

    def __init__(self, forms: Sequence[str], counts: Sequence[int], english: bool = True) -> None:
        self.forms = list(forms)  # as usually written inside a sentence: "I", "India", "card"
        self.counts = list(counts)
        self.words = [fold(form) for form in forms]
        self.ids = {word: index for index, word in enumerate(self.words) if index >= SPECIALS}
        self.english = english
        self.stopwords = STOPWORDS if english else commonest(forms, counts)

    @classmethod
    def fit(cls, sentences: Iterable[Sentence], size: int, min_count: int, english: bool = True) -> Self:
        """Return the vocabulary of the `size` most frequent words that occur at least `min_count` times."""
        counts: Counter[str] = Counter()
        spellings: Counter[str] = Counter()
        total = 0
        for sentence in sentences:
            total += 1
            counts.update(sentence.words)
            if not sentence.text.islower():  # lower-cased lines say nothing about case
                inside = (token for before, token in pairwise(sentence.tokens) if not _OPENS.fullmatch(before.text))
                spellings.update(token.text.replace("’", "'") for token in inside)
        usual = {fold(form): form for form, _ in reversed(spellings.most_common()) if " " not in form}
        known = {word: count for word, count in counts.most_common(size) if count >= min_count}
        unknown = counts.total() - sum(known.values())
        forms = [""] * SPECIALS + [usual.get(word, word) for word in known]
        return cls(forms, [0, unknown, total, total, *known.values()], english)

    def __len__(self) -> int:
        return len(self.forms)

    def encode(self, words: Iterable[str]) -> list[int]:
        """Return the words' ids, with UNKNOWN for a word outside the vocabulary."""
        return [self.ids.get(word, UNKNOWN) for word in words]

    def encode_against(self, words: Iterable[str], source: Sequence[str]) -> list[int]:
        """Return the words' ids. An unknown word of `source` gets an id of its own, past the vocabulary's end."""
        own = {word: len(self) + index for index, word in reversed(list(enumerate(source)))}
        return [self.ids.get(word) or own.get(word, UNKNOWN) for word in words]

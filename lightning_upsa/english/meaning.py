"""Whether an edit leaves a sentence saying what it said, as far as rules can tell."""

from collections.abc import Collection
from functools import lru_cache

from lightning_upsa.english.gist import gist
from lightning_upsa.english.grammar import does_be, keeps_grammar
from lightning_upsa.english.rewrites import rewrites
from lightning_upsa.english.synonyms import LOOSE, swaps
from lightning_upsa.english.words import FUNCTION_WORDS
from lightning_upsa.text.tokens import Words

_ORDERED = {"from", "into", "than", "before", "after", "not", "no", "never", "without", "because", "then", "but", "if"}


@lru_cache(1 << 13)
def listed_phrases(words: Words) -> tuple[Words, ...]:
    return tuple(new for new in dict.fromkeys(rewrites(words)) if not does_be(new))


@lru_cache(1 << 13)
def listed_synonyms(words: Words, source: Words) -> tuple[Words, ...]:
    """Only the input's own words give way: a synonym of a synonym may be none."""
    return tuple({new: None for old, new in swaps(words) if set(old) <= set(source) or new == source})


@lru_cache(1 << 13)
def loose_phrases(words: Words) -> tuple[Words, ...]:
    return tuple(dict.fromkeys(rewrites(words, "loose-rewrites.txt")))


@lru_cache(1 << 13)
def loose_synonyms(words: Words, source: Words) -> tuple[Words, ...]:
    """None brings in a word that the sentence has, as "a city and a town" would become "a city and a city"."""
    present = set(words) - FUNCTION_WORDS
    return tuple(
        new
        for old, new in swaps(words, LOOSE)
        if all(words.count(word) <= source.count(word) for word in old)
        and all(new.count(word) <= words.count(word) for word in present)
    )


@lru_cache(1 << 14)
def keeps_gist(old: Words, new: Words) -> bool:
    before, after = gist(old), gist(new)
    concepts = before.concepts
    orders = [concepts]
    if len(concepts) > 2 and not _ORDERED.intersection(concepts):
        # A phrase may move from one end to the other. Who does what to whom may not change.
        orders = [concepts[cut:] + concepts[:cut] for cut in range(len(concepts))]
    return after.concepts in orders and before.marks_allow(after)


def is_safe(
    old: Words, new: Words, source: Words, written: Collection[Words], grammar: bool = True, loose: bool = False
) -> bool:
    """The tables vouch for their own edits. Any other must keep the gist, and the grammar unless a person wrote it."""
    if new == old or new in listed_phrases(old) or new in listed_synonyms(old, source):
        return True
    if loose and (new in loose_phrases(old) or new in loose_synonyms(old, source)):
        return True
    if not keeps_gist(old, new):
        return False
    # With one content word, as in "which is better", too little is left to show that two sentences are alike.
    return not grammar or (new in written and len(gist(new).concepts) > 1) or keeps_grammar(old, new)

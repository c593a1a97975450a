"""Align the words of a sentence with those of its rewrite."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate

import regex

from lightning_upsa.text.tokens import Words, shared_prefix

NEW = -1
"""The origin of a word that is not from the source."""
_PART = regex.compile(r" ?(?:\w+(?:['’]\w+)*|\X)")


@lru_cache(1 << 14)
def align(old: Words, new: Words) -> tuple[int, int, Words, tuple[int, ...]]:
    """Return the start and stop of the span of `old` that differs, its new words, and their origins.

    A word's origin is its position in `old`, within that span, or NEW.
    """
    start = shared_prefix(old, new)
    kept = shared_prefix(old[start:][::-1], new[start:][::-1])
    stop, words = len(old) - kept, new[start : len(new) - kept]
    free, places = list(range(start, stop)), [NEW] * len(words)
    # The longest runs are placed first, so that a repeated word takes its case from the right mention.
    while runs := [
        (shared_prefix(words[to:], old[at:stop]), -to, -at)
        for to, word in enumerate(words)
        for at in free
        if places[to] == NEW and old[at] == word
    ]:
        size, to, at = map(abs, max(runs))
        while size and at in free and places[to] == NEW:
            places[to] = free.pop(free.index(at))
            size, to, at = size - 1, to + 1, at + 1
    return start, stop, words, tuple(places)


def origins(old: Words, new: Words) -> list[int]:
    """Return the position in `old` of each word of `new`, or NEW for a word that was added."""
    start, stop, _, places = align(old, new)
    return [*range(start), *places, *range(stop, len(old))]


def changes(old: Words, new: Words) -> Iterator[tuple[range, range]]:
    """Yield each change as the range of words removed from `old` and the range of `new` that replaces it."""
    # The shared ends go first: among repeated words, difflib alone can show one edit as several.
    head = shared_prefix(old, new)
    tail = shared_prefix(old[head:][::-1], new[head:][::-1])
    matcher = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail], autojunk=False)
    for kind, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        if kind != "equal":
            yield range(head + old_start, head + old_stop), range(head + new_start, head + new_stop)


def changed_spans(old: str, new: str) -> Iterator[tuple[tuple[int, int], ...]]:
    """Yield each change as (start, stop) in the characters of `old` and of `new`. Making them all gives `new`."""
    parts = [tuple(_PART.findall(text)) for text in (old, new)] if old != new else [(), ()]
    ends = [[0, *accumulate(map(len, own))] for own in parts]
    for places in changes(*parts):
        (a, b), (c, d) = ((own[at.start], own[at.stop]) for own, at in zip(ends, places, strict=True))
        skip = shared_prefix(old[a:b], new[c:d]) > 0 and old[a] == " "
        yield (a + skip, b), (c + skip, d)

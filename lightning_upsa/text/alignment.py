"""Which words of one sentence stand again in another."""

from functools import lru_cache

from lightning_upsa.text.tokens import Words, shared_prefix

NEW = -1
"""The origin of a word that is not from the source."""


@lru_cache(1 << 14)
def align(old: Words, new: Words) -> tuple[int, int, Words, tuple[int, ...]]:
    """The stretch of `old` that differs, its new words, and where in that stretch each stood, if it did."""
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

"""Shorten a draft that is too long, by deleting phrases and modifiers. The critic judges what is left."""

from collections.abc import Iterator
from itertools import combinations, pairwise

from lightning_upsa.text.english.wording import word_count
from lightning_upsa.text.english.words import CONJUNCTIONS, FUNCTION_WORDS, PREPOSITIONS, readings

CUTS, THINNED = 2, 3  # the most versions of one draft that lose only their end, and that lose words within
MOST_SPANS = 12  # that are tried in pairs
# The words that open a phrase which a sentence may do without
_OPENING = (PREPOSITIONS | CONJUNCTIONS | {"after", "when", "who", "which"}) - {
    "of",
    "that",
    "than",
    "up",
    "out",
    "off",
}


def shortenings(draft: str, size: int) -> list[str]:
    """Return versions of an overlong draft that have at most `size` words, and at least half as many."""
    if word_count(draft) <= size:
        return []
    words = draft.removesuffix(".").split()
    starts = [at for at in range(2, len(words)) if _opens_phrase(words, at)]
    ends = [range(at, len(words)) for at in reversed(starts)]
    inner = [*(range(a, b) for a, b in pairwise(starts)), *_modifiers(words)][:MOST_SPANS]
    pairs = [*combinations(inner, 2), *((one, end) for one in inner for end in ends if one.stop < end.start)]

    def fitting(choices: list[tuple[range, ...]]) -> list[str]:
        kept = ([word for at, word in enumerate(words) if not any(at in span for span in own)] for own in choices)
        texts = dict.fromkeys(" ".join(own).rstrip(",;") for own in kept)
        return [text for text in texts if max(size // 2, 3) <= word_count(text) <= size]

    cuts = fitting([(end,) for end in ends])[:CUTS]
    thinned = sorted(fitting([*((one,) for one in inner), *pairs]), key=lambda text: -word_count(text))
    return [*cuts, *[text for text in thinned if text not in cuts][:THINNED]]


def _opens_phrase(words: list[str], at: int) -> bool:
    return (words[at] in _OPENING or words[at - 1][-1] in ",;.") and words[at - 1].lower() not in FUNCTION_WORDS


def _modifiers(words: list[str]) -> Iterator[range]:
    """Yield the place of each adjective or noun that stands between an article or a possessive and a noun."""
    parts = [{part for part, _ in readings(word.strip(",;."))} for word in words]
    for at in range(1, len(words) - 1):
        follows = (
            words[at - 1].lower() in ("the", "this", "our", "my", "your", "their", "its") or "ADJ" in parts[at - 1]
        )
        nominal = "NOUN" in parts[at + 1] and words[at + 1] not in FUNCTION_WORDS
        if follows and nominal and words[at].islower() and parts[at] & {"ADJ", "NOUN"}:
            yield from [range(at, at + 1)] * (words[at][-1].isalpha() and words[at] not in FUNCTION_WORDS)

"""Phrase edits, from the differences between sentences that are nearly paraphrases."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from lightning_upsa.text.english.wording import content_stems
from lightning_upsa.text.english.words import with_boundaries
from lightning_upsa.text.tokens import Words

LONGEST = 8  # words on either side of an edit, with its context


def mine(
    corpus: Sequence[Words], partners: Mapping[int, Sequence[int]], least_sentences: int
) -> list[tuple[Words, Words, float]]:
    """Return the edits that at least `least_sentences` sentences show, as (old words, new words, share).

    The share is how often a sentence's partner has the new words where the sentence has the old.
    """
    support: Counter[tuple[Words, Words]] = Counter()
    weight: dict[tuple[Words, Words], float] = defaultdict(float)
    for row, others in partners.items():
        seen = Counter(
            edit for other in others for edit in _edits(with_boundaries(corpus[row]), with_boundaries(corpus[other]))
        )
        support.update(seen.keys())
        for edit, count in seen.items():
            weight[edit] += count / len(others)
    kept = sorted(edit for edit, count in support.items() if count >= least_sentences)
    olds = {old for old, _ in kept}
    chances = Counter(
        phrase for row in partners for _, phrase in phrases(with_boundaries(corpus[row])) if phrase in olds
    )
    return [(old, new, weight[old, new] / (chances[old] + 2)) for old, new in kept]


def phrases(words: Words) -> Iterator[tuple[int, Words]]:
    """Yield each n-gram of up to `LONGEST` words, after its start position."""
    for start in range(len(words)):
        for stop in range(start + 1, min(start + LONGEST, len(words)) + 1):
            yield start, words[start:stop]


def _edits(a: Words, b: Words) -> set[tuple[Words, Words]]:
    """Return each run of differences that keeps the concepts, with a word of context on one side or both."""
    blocks = [block[1:] for block in SequenceMatcher(None, a, b, autojunk=False).get_opcodes() if block[0] != "equal"]
    edits = set()
    for index, (a_start, _, b_start, _) in enumerate(blocks):
        for _, a_stop, _, b_stop in blocks[index:]:
            for left, right in ((1, 0), (0, 1), (1, 1)):
                old, new = a[a_start - left : a_stop + right], b[b_start - left : b_stop + right]
                if max(len(old), len(new)) <= LONGEST and _concepts(old) == _concepts(new):
                    edits.add((old, new))
    return edits


def _concepts(words: Words) -> set[str]:
    return set(content_stems(words)) - {"best", "way"}  # as in "the best way to", for "how to"

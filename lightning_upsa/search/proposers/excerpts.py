"""Choose the sentences of a long text to summarise from, and shorten a draft that is too long."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

import regex

from lightning_upsa.text.english.wording import content_stems, word_count
from lightning_upsa.text.english.words import CONJUNCTIONS, FUNCTION_WORDS, PREPOSITIONS
from lightning_upsa.text.layout import split
from lightning_upsa.text.tokens import tokenize

LONGEST = 25  # words of summary that are written at once
SHOWN = 120  # words of text that they are written from
CUTS = 2  # the most shortened versions of one draft
LEAD = 0.1  # the first sentence's bonus, which is added to its cosine with the whole text


def excerpts(text: str, size: int, kept: Sequence[regex.Pattern]) -> Iterator[tuple[str, int]]:
    """Yield an excerpt from each stretch of the text, with its share of the summary's `size` words."""
    sentences = [piece.text for piece in split(text, kept)]
    sizes = [*map(word_count, sentences)]
    middles = [stop - own / 2 for stop, own in zip(accumulate(sizes), sizes, strict=True)]
    count, total = math.ceil(size / LONGEST), max(sum(sizes), 1)
    stretches = [list(own) for _, own in groupby(range(len(sizes)), lambda at: int(count * middles[at] / total))]
    for stretch in stretches:
        share = size * sum(sizes[at] for at in stretch) // total if stretches[1:] else size
        yield " ".join(_central_sentences([sentences[at] for at in stretch], kept)), max(share, 1)


def _central_sentences(sentences: list[str], kept: Sequence[regex.Pattern]) -> list[str]:
    """Return the most central sentences that fit in `SHOWN` words, in order, with each kept term's first mention."""
    if sum(map(word_count, sentences)) <= SHOWN:
        return sentences
    stems = [set(content_stems(tokenize(one).words)) for one in sentences]
    whole = Counter(stem for own in stems for stem in own)
    norm = math.hypot(*whole.values()) or 1
    scores = [
        sum(map(whole.__getitem__, own)) / norm / math.sqrt(len(own) or 1) + LEAD / at
        for at, own in enumerate(stems, 1)
    ]
    chosen = {at for term in kept for at in [at for at, one in enumerate(sentences) if term.search(one)][:1]}
    for at in sorted(range(len(scores)), key=lambda at: -scores[at]):
        fits = sum(word_count(sentences[one]) for one in {*chosen, at}) <= SHOWN
        if not chosen or (fits and sentences[at] not in {sentences[one] for one in chosen}):
            chosen.add(at)
    return [sentences[at] for at in sorted(chosen)]


def cut_short(draft: str, size: int) -> list[str]:
    """Return the longest beginnings of an overlong draft that fit, and that end before a phrase or a clause."""
    words, opening = draft.split(), (PREPOSITIONS | CONJUNCTIONS) - {"of", "that", "than", "up", "out", "off"}
    ends = [
        at
        for at in range(max(size // 2, 3), min(size + 1, len(words)))
        if (words[at] in opening or words[at - 1][-1] in ",;.") and words[at - 1].lower() not in FUNCTION_WORDS
    ]
    return [" ".join(words[:at]).rstrip(",;") for at in ends[-CUTS:]] if word_count(draft) > size else []

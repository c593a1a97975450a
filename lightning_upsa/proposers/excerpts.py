"""The sentences of a long text that its summary is written from."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, groupby

import regex
import torch
from torch import Tensor

from lightning_upsa.objective.faithfulness import length
from lightning_upsa.text.layout import split

LONGEST = 30  # words of summary that are written at once
SHOWN = 140  # words of text that they are written from
LEAD = 0.1  # what it gains a sentence to come first, beside its cosine with the whole


def excerpts(
    text: str, size: int, embed: Callable[[Sequence[str]], Tensor], kept: Sequence[regex.Pattern]
) -> Iterator[tuple[str, int]]:
    """An excerpt from each stretch of the text, and its share of the summary's `size` words."""
    sentences = [piece.text for piece in split(text, kept)]
    sizes = [*map(length, sentences)]
    middles = [stop - own / 2 for stop, own in zip(accumulate(sizes), sizes, strict=True)]
    count, total = math.ceil(size / LONGEST), max(sum(sizes), 1)
    stretches = [list(own) for _, own in groupby(range(len(sizes)), lambda at: int(count * middles[at] / total))]
    for stretch in stretches:
        share = size * sum(sizes[at] for at in stretch) // total if stretches[1:] else size
        yield " ".join(_central([sentences[at] for at in stretch], embed, kept)), max(share, 1)


def _central(
    sentences: list[str], embed: Callable[[Sequence[str]], Tensor], kept: Sequence[regex.Pattern]
) -> list[str]:
    """In their order. A kept term's first mention is among them."""
    if sum(map(length, sentences)) <= SHOWN:
        return sentences
    vectors = embed(sentences).cpu()
    centre = torch.nn.functional.normalize(vectors.mean(0), dim=0)
    scores = vectors @ centre + LEAD / torch.arange(1, len(sentences) + 1)
    chosen = {at for term in kept for at in [at for at, one in enumerate(sentences) if term.search(one)][:1]}
    for at in scores.argsort(descending=True, stable=True).tolist():
        fits = sum(length(sentences[one]) for one in {*chosen, at}) <= SHOWN
        if not chosen or (fits and sentences[at] not in {sentences[one] for one in chosen}):
            chosen.add(at)
    return [sentences[at] for at in sorted(chosen)]

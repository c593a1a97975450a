"""Which candidates join the set: those that are new, nearest to their own label, and add most to it."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from lightning_upsa.augment.drafting import topic
from lightning_upsa.augment.examples import Added, Example
from lightning_upsa.english.wording import real_words
from lightning_upsa.english.words import FUNCTION_WORDS

# What a candidate is worth beside the critic's confidence: for words that its label lacks, and for its distance
WORDS, DISTANCE = 0.5, 1.0
SMALL_WORD = 0.2  # of a content word's worth
TRUST = 6  # the power of the confidence, which varies little
TOPIC = 2.0  # towards the name of the label, which says what its few examples may not


class Candidate(NamedTuple):
    added: Added
    clean: str  # its text before any noise, which is what the encoder reads


def chosen(
    examples: Sequence[Example],
    candidates: Sequence[Candidate],
    limits: Sequence[int],
    room: dict[str, int],
    taken: set[str],
    embed: Callable[[Sequence[str]], Tensor],
) -> list[Added]:
    """At most `limits` for each example, and `room` for each label. `taken` has the keys that may not come again."""
    if not (candidates := [one for one in candidates if one.added.example.key not in taken]):
        return []
    originals, vectors = (embed(texts).cpu() for texts in ([e.text for e in examples], [c.clean for c in candidates]))
    own, labels = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
    for at, example in enumerate(examples):
        labels[example.label].append(at)
    for at, near in enumerate(_is_nearest(originals, labels, vectors, [c.added.example.label for c in candidates])):
        own[candidates[at].added.example.label] += [at] * near
    spread = Counter(
        word for rows in labels.values() for word in {w for at in rows for w in real_words(examples[at].text)}
    )
    found: list[Added] = []
    for label, rows in own.items():
        known = {word for at in labels[label] for word in real_words(examples[at].text)}
        nearest = (vectors[rows] @ originals[labels[label]].T).amax(1)
        ours, name = [candidates[at] for at in rows], topic(label)
        about = vectors[rows] @ embed([name])[0].cpu() if name else torch.zeros(len(rows))
        merits = [
            one.added.confidence**TRUST * math.exp(TOPIC * s) for one, s in zip(ours, about.tolist(), strict=True)
        ]
        best = _best_first(ours, merits, vectors[rows], nearest, known, spread, limits, taken)
        found += (one for _, one in zip(range(room[label]), best, strict=False))
    return sorted(found, key=lambda one: (one.source, -one.confidence))


def _is_nearest(originals: Tensor, labels: dict[str, list[int]], vectors: Tensor, own: list[str]) -> list[bool]:
    """Whether both its nearest original and the nearest mean of a label's originals are of its own label."""
    names = [name for name in labels if name or len(labels) == 1]
    means = normalize(torch.stack([originals[labels[name]].mean(0) for name in names]), dim=1)
    closest = torch.stack([(vectors @ originals[labels[name]].T).amax(1) for name in names], 1)
    index = torch.tensor([*map({name: at for at, name in enumerate(names)}.get, own)])
    return ((closest.argmax(1) == index) & ((vectors @ means.T).argmax(1) == index)).tolist()


def _best_first(
    candidates: list[Candidate],
    merits: list[float],
    vectors: Tensor,
    nearest: Tensor,
    known: set[str],
    spread: Counter[str],
    limits: Sequence[int],
    taken: set[str],
) -> Iterator[Added]:
    """In rounds, each of which gives every original one more. A word that many labels use adds little to one."""
    left = defaultdict[int, list[int]](list)
    for at, one in enumerate(candidates):
        left[one.added.source].append(at)

    def worth(at: int) -> float:
        new = sorted({*real_words(candidates[at].clean)} - known)
        words = sum((SMALL_WORD if word in FUNCTION_WORDS else 1) / (1 + spread[word]) ** 0.5 for word in new)
        return merits[at] * (1 + WORDS * min(words, 3) + DISTANCE * (1 - float(nearest[at])))

    for turn in range(max(limits)):
        for source in sorted(left, key=lambda source: -max(map(worth, left[source]), default=0)):
            left[source] = [at for at in left[source] if candidates[at].added.example.key not in taken]
            if left[source] and turn < limits[source]:
                best = max(left[source], key=worth)
                taken.add(candidates[best].added.example.key)
                known |= {*real_words(candidates[best].clean)}
                nearest = nearest.maximum(vectors @ vectors[best])
                yield candidates[best].added

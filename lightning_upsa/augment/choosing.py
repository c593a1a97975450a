"""Select the candidates that join the data set: those that are new, nearest to their own label, and add most to it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from lightning_upsa.augment.drafting import topic
from lightning_upsa.augment.examples import Added, Example
from lightning_upsa.augment.neighbours import closest, clusters, means, most_similar
from lightning_upsa.text.english.wording import real_words
from lightning_upsa.text.english.words import FUNCTION_WORDS

# The weights of the words that a candidate adds to its label, and of its distance from the label's nearest row
NEW_WORD_WEIGHT, DISTANCE_WEIGHT = 0.5, 1.0
FUNCTION_WORD_WEIGHT = 0.2  # what a function word counts for, where a content word counts 1
CONFIDENCE_POWER = 6  # the exponent of the critic's confidence, which varies little
TOPIC_WEIGHT = 2.0  # the weight of similarity to the label's name, which says what its few examples may not


class Candidate(NamedTuple):
    """A new row that may be selected."""

    added: Added
    clean: str  # its text before any noise, which is what the encoder reads


def select_candidates(
    examples: Sequence[Example],
    candidates: Sequence[Candidate],
    limits: Sequence[int],
    room: dict[str, int],
    taken: set[str],
    embed: Callable[[Sequence[str]], np.ndarray],
) -> list[Added]:
    """Return at most `limits` rows for each example, and `room` for each label. No row has a key in `taken`."""
    if not (candidates := [one for one in candidates if one.added.example.key not in taken]):
        return []
    originals, vectors = embed([e.text for e in examples]), embed([c.clean for c in candidates])
    labels, own = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
    for at, example in enumerate(examples):
        if example.usable and example.label in room:
            labels[example.label].append(at)
    nearest, belongs = _nearness(originals, labels, vectors, [one.added for one in candidates])
    for at in np.flatnonzero(belongs).tolist():
        own[candidates[at].added.example.label].append(at)
    known = {label: {word for at in rows for word in real_words(examples[at].text)} for label, rows in labels.items()}
    spread, found = Counter(word for words in known.values() for word in words), list[Added]()
    for label, rows in own.items():
        ours, name, places = [candidates[at] for at in rows], topic(label), vectors[rows]
        about = places @ embed([name])[0] if name else 0
        merits = np.array([one.added.confidence for one in ours]) ** CONFIDENCE_POWER * np.exp(TOPIC_WEIGHT * about)
        groups = [[labels[label][at] for at in group] for group in clusters(originals[labels[label]])]
        gain = MarginalGain(ours, merits, places, nearest[rows], groups, known[label], spread)
        found += islice(_best_first(ours, gain, limits, taken), room[label])
    return sorted(found, key=lambda one: (one.source, -one.confidence))


def _nearness(
    originals: np.ndarray, labels: dict[str, list[int]], vectors: np.ndarray, added: list[Added]
) -> tuple[np.ndarray, np.ndarray]:
    """Return each candidate's similarity to the nearest original of its label, and whether it belongs to the label.

    It does if both its nearest original and the nearest mean of a label's originals have that label.
    """
    numbers, groups = {label: at for at, label in enumerate(labels)}, [*map(np.array, labels.values())]
    own, names = np.array([numbers[one.example.label] for one in added]), np.arange(len(groups))
    same, other = closest(originals[np.concatenate(groups)], names.repeat([*map(len, groups)]), vectors, own)
    same = np.maximum(same, [vector @ originals[one.source] for vector, one in zip(vectors, added, strict=True)])
    return same, (same >= other) & (most_similar(vectors, means(originals, groups), 1)[:, 0] == own)


class MarginalGain:
    """The gain that each candidate would bring to one label, which falls as others are chosen."""

    def __init__(
        self,
        candidates: list[Candidate],
        merits: np.ndarray,
        vectors: np.ndarray,
        nearest: np.ndarray,
        groups: list[list[int]],
        known: set[str],
        spread: Counter[str],
    ) -> None:
        """`groups` are clusters of the label's originals. `spread` counts the labels that use each word."""
        self.merits, self.vectors, self.nearest, self.known, self.spread = merits, vectors, nearest, known, spread
        self.words = [sorted({*real_words(one.clean)} - known) for one in candidates]
        homes = {source: home for home, sources in enumerate(groups) for source in sources}
        self.homes, members = [homes[one.added.source] for one in candidates], defaultdict[int, list[int]](list)
        for at, home in enumerate(self.homes):
            members[home].append(at)
        self.clusters = {home: (np.array(rows), vectors[rows]) for home, rows in members.items()}

    def __call__(self, at: int) -> float:
        """Return a candidate's gain. A word that many labels use adds little to one."""
        new = (word for word in self.words[at] if word not in self.known)
        words = sum(
            (FUNCTION_WORD_WEIGHT if word in FUNCTION_WORDS else 1) / (1 + self.spread[word]) ** 0.5 for word in new
        )
        return self.merits[at] * (1 + NEW_WORD_WEIGHT * min(words, 3) + DISTANCE_WEIGHT * (1 - self.nearest[at]))

    def take(self, at: int) -> None:
        """Count a candidate as chosen. Only distances in its own cluster are updated, since the others are far."""
        rows, vectors = self.clusters[self.homes[at]]
        self.known.update(self.words[at])
        self.nearest[rows] = np.maximum(self.nearest[rows], vectors @ self.vectors[at])


def _best_first(
    candidates: list[Candidate], gain: MarginalGain, limits: Sequence[int], taken: set[str]
) -> Iterator[Added]:
    """Yield the candidates greedily by gain, in rounds, each of which gives every original one more."""
    left, keys = defaultdict[int, list[int]](list), [one.added.example.key for one in candidates]
    for at, one in enumerate(candidates):
        left[one.added.source].append(at)
    for turn in count():
        if not (sources := [source for source, rows in left.items() if rows and turn < limits[source]]):
            return
        for source in sorted(sources, key=lambda source: -max(map(gain, left[source]))):
            left[source] = [at for at in left[source] if keys[at] not in taken]
            if left[source]:
                gain.take(best := max(left[source], key=gain))
                taken.add(keys[best])
                yield candidates[best].added

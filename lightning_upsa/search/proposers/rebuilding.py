"""The learned writer, as a proposer: it rebuilds a sentence from its cues many times, and consensus ranks the field."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from lightning_upsa.models.drafting.samples import draw_samples
from lightning_upsa.models.small_writer import SmallWriter
from lightning_upsa.objective.consensus import bleu_table, consensus
from lightning_upsa.search.proposers.pool import Hypothesis, Offers, Pool
from lightning_upsa.states.noise import Noise
from lightning_upsa.text.alignment import origins
from lightning_upsa.text.batches import by_length
from lightning_upsa.text.english.cues import outline
from lightning_upsa.text.surface import restore
from lightning_upsa.text.tokens import Sentence, Words, tokenize
from lightning_upsa.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from lightning_upsa.models.mining.memory import Memory

DRAWS, TEMPERATURE = 12, 0.8  # how often the writer rebuilds a sentence, and how freely
NEIGHBOURS = 32  # how many of the nearest corpus sentences vote, and are candidates
VARIETY = 0.1  # what a point of self-BLEU costs
PIECES = 6000  # in all the samples that are drawn at once
LONGEST = 40  # words; the writer has learned nothing so long
VARIANTS = 24
NEAR = 0.5  # the least cosine of a neighbour that is a candidate, as well as a voter
# The votes, beside the neighbours' of about 1 in all. They were tuned on Quora's validation pairs.
SAMPLES, SOURCE, SPARSE = 0.2, 0.6, 0.1
OWN = 0.5  # the share of its vote that a neighbour may not give itself

Ranked = Iterator[tuple[Words, str, float]]


class Ballot(NamedTuple):
    field: dict[Words, str]  # the candidates, with their proposers
    votes: dict[Words, float]  # the sentences that stand in for references
    own: dict[Words, float]  # the part of those votes that is the neighbours'


@dataclass(frozen=True)
class Rebuilding:
    writer: SmallWriter
    memory: "Memory"
    vocabulary: Vocabulary
    seed: int
    n: int  # how many candidates should pass the guards

    def groups(self, pools: Sequence[Pool]) -> Iterator[Sequence[Pool]]:
        sizes = [(len(pool.source) // 4 + 4) * DRAWS for pool in pools]
        return ([pools[index] for index in batch] for batch in by_length(sizes, tokens=PIECES))

    def __call__(self, pools: Sequence[Pool]) -> Iterator[Offers]:
        """The best come first, until enough have passed the constraints."""
        sources = [tokenize(pool.source) for pool in pools]
        fields = list(zip(pools, sources, self._rank([source.words for source in sources]), strict=True))
        while offers := [
            (pool, self._hypothesis(source, *one))
            for pool, source, field in fields
            for one in islice(field, max(self.n - len(pool.allowed), 0))
        ]:
            yield offers

    def _hypothesis(self, source: Sentence, words: Words, proposer: str, score: float) -> Hypothesis:
        return Hypothesis(restore(source, words, origins(source.words, words), self.vocabulary), proposer, score)

    def _sample(self, sources: list[Words]) -> list[Counter[Words]]:
        drawn, rows = [Counter[Words]() for _ in sources], [at for at, own in enumerate(sources) if len(own) <= LONGEST]
        texts = [" ".join(sources[row]) for row in rows]
        if texts:
            noise, inputs = (
                Noise.seeded(self.seed, texts, 1, self.writer.head.device),
                [outline(sources[r]) for r in rows],
            )
            for row, found in zip(
                rows, draw_samples(self.writer, inputs, texts, DRAWS, noise, TEMPERATURE), strict=True
            ):
                for sample in found:
                    drawn[row][tokenize(sample.text).words] += sample.times
        return drawn

    def _rank(self, sources: list[Words]) -> list[Ranked]:
        near = [self.memory.neighbours(source, NEIGHBOURS) for source in sources]
        near = [
            {new: cosine for new, cosine in own.items() if len(new) <= 2 * len(old) + 4}
            for old, own in zip(sources, near, strict=True)
        ]
        likeness = bleu_table([list(own) for own in near], [[source] for source in sources])[..., 0].tolist()
        ballots = [self._ballot(*row) for row in zip(sources, self._sample(sources), near, likeness, strict=True)]
        scores = consensus([list(ballot.field) for ballot in ballots], [ballot.votes for ballot in ballots])
        return [self._sort_candidates(*row) for row in zip(ballots, scores, strict=True)]

    def _ballot(self, source: Words, drawn: Counter[Words], near: dict[Words, float], likeness: list[float]) -> Ballot:
        weights = {
            words: cosine**3 * (0.3 + like) for (words, cosine), like in zip(near.items(), likeness, strict=False)
        }
        total = sum(weights.values()) + SPARSE  # where the corpus has little that is near, the input speaks for itself
        votes = defaultdict(float, {words: weight / total for words, weight in weights.items()})
        votes[source] = SOURCE * SPARSE / total
        for words, count in drawn.items():
            votes[words] += SAMPLES * count / DRAWS
        for words, share in islice(self.memory.variants(source).items(), VARIANTS):
            votes[words] += share**1.7
        whole, field = sum(votes.values()), {words: "corpus" for words, cosine in near.items() if cosine >= NEAR}
        votes[source] -= VARIETY * whole
        return Ballot(
            {new: by for new, by in (field | dict.fromkeys(drawn, "writer")).items() if new not in ((), source)},
            {words: vote / whole for words, vote in votes.items()},
            {words: weight / total / whole for words, weight in weights.items()},
        )

    def _sort_candidates(self, ballot: Ballot, scores: list[float]) -> Ranked:
        found = [
            (words, proposer, score - OWN * ballot.own.get(words, 0))
            for (words, proposer), score in zip(ballot.field.items(), scores, strict=True)
        ]
        return iter(sorted(found, key=lambda one: -one[2]))

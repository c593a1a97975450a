"""The learned writer as a proposer: it rebuilds a sentence from its cues many times, and consensus ranks them."""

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
SELF_VOTE = 0.5  # the share of its vote that a neighbour may not give itself

Ranked = Iterator[tuple[Words, str, float]]


class Ballot(NamedTuple):
    """One sentence's candidates, and the weighted pseudo-references that vote on them."""

    candidates: dict[Words, str]  # each with its proposer
    votes: dict[Words, float]  # the sentences that stand in for references
    neighbour_votes: dict[Words, float]  # the part of those votes that comes from the neighbours


@dataclass(frozen=True)
class Rebuilding:
    """A `Proposer` that ranks the writer's samples and near corpus sentences by their expected BLEU."""

    writer: SmallWriter
    memory: "Memory"
    vocabulary: Vocabulary
    seed: int
    n: int  # how many candidates should pass the guards

    def groups(self, pools: Sequence[Pool]) -> Iterator[Sequence[Pool]]:
        """Return batches of pools of similar length, each small enough to sample at once."""
        sizes = [(len(pool.source) // 4 + 4) * DRAWS for pool in pools]
        return ([pools[index] for index in batch] for batch in by_length(sizes, tokens=PIECES))

    def __call__(self, pools: Sequence[Pool]) -> Iterator[Offers]:
        """Yield each sentence's best remaining candidates, until `n` have passed the guards."""
        sources = [tokenize(pool.source) for pool in pools]
        rankings = list(zip(pools, sources, self._rank([source.words for source in sources]), strict=True))
        while offers := [
            (pool, self._hypothesis(source, *one))
            for pool, source, ranking in rankings
            for one in islice(ranking, max(self.n - len(pool.allowed), 0))
        ]:
            yield offers

    def _hypothesis(self, source: Sentence, words: Words, proposer: str, score: float) -> Hypothesis:
        return Hypothesis(restore(source, words, origins(source.words, words), self.vocabulary), proposer, score)

    def _sample(self, sources: list[Words]) -> list[Counter[Words]]:
        """Return how often the writer drew each output, for each source. A source that is too long gets none."""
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
        """Return each source's candidates, best first, as (words, proposer, score)."""
        near = [self.memory.neighbours(source, NEIGHBOURS) for source in sources]
        near = [
            {new: cosine for new, cosine in own.items() if len(new) <= 2 * len(old) + 4}
            for old, own in zip(sources, near, strict=True)
        ]
        likeness = bleu_table([list(own) for own in near], [[source] for source in sources])[..., 0].tolist()
        ballots = [self._ballot(*row) for row in zip(sources, self._sample(sources), near, likeness, strict=True)]
        scores = consensus([list(ballot.candidates) for ballot in ballots], [ballot.votes for ballot in ballots])
        return [self._sort_candidates(*row) for row in zip(ballots, scores, strict=True)]

    def _ballot(self, source: Words, drawn: Counter[Words], near: dict[Words, float], likeness: list[float]) -> Ballot:
        """Return a source's candidates and votes. `likeness` is each neighbour's BLEU against the source."""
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
        whole, corpus = sum(votes.values()), {words: "corpus" for words, cosine in near.items() if cosine >= NEAR}
        votes[source] -= VARIETY * whole
        return Ballot(
            {new: by for new, by in (corpus | dict.fromkeys(drawn, "writer")).items() if new not in ((), source)},
            {words: vote / whole for words, vote in votes.items()},
            {words: weight / total / whole for words, weight in weights.items()},
        )

    def _sort_candidates(self, ballot: Ballot, scores: list[float]) -> Ranked:
        """Return the candidates, best first, after discounting each neighbour's vote for itself."""
        found = [
            (words, proposer, score - SELF_VOTE * ballot.neighbour_votes.get(words, 0))
            for (words, proposer), score in zip(ballot.candidates.items(), scores, strict=True)
        ]
        return iter(sorted(found, key=lambda one: -one[2]))

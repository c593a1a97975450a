"""Annealing over the drafts' spans.

A step puts the input's words back where a candidate lost them, takes one of its changes back, or takes a change from
another draft. So a near miss is repaired, and the safe parts of several drafts add up.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice, zip_longest

import torch

from lightning_upsa.search.acceptance import Annealing
from lightning_upsa.search.proposers.pool import Hypothesis, Offers, Pool
from lightning_upsa.states.noise import Noise
from lightning_upsa.text.english.wording import content_stems
from lightning_upsa.text.repairs import Change, apply_changes, changes_of, restorations
from lightning_upsa.text.tokens import tokenize

RULE = Annealing(0.05)
WIDTH = 3  # the neighbours that one step scores


@dataclass(frozen=True)
class Recombining:
    """A `Proposer` that anneals over the drafts' spans, for the sentences that still lack results."""

    constrain: Callable[[str, str], str | None]
    lacking: Callable[[Pool], int]
    steps: int
    seed: int

    def __call__(self, pools: Sequence[Pool]) -> Iterator[Offers]:
        chains = [Chain(pool) for pool in pools if self.steps and self.lacking(pool)]
        for step in range(self.steps):
            if not (chains := [one for one in chains if self.lacking(one.pool)]):
                return
            noise = Noise.seeded(self.seed, [one.pool.source for one in chains], 1, torch.device("cpu")).at(step)
            least = RULE.least_gain(step / self.steps, noise.keys, noise.uniform("accept")).tolist()
            moves = [list(islice(one.neighbours(self.constrain), WIDTH)) for one in chains]
            yield [
                (one.pool, Hypothesis(text, "search"))
                for one, texts in zip(chains, moves, strict=True)
                for text in texts
            ]
            for one, texts, gain in zip(chains, moves, least, strict=True):
                best = next((other for other in one.pool.allowed if other.text in texts), None)
                if best and (best.score or 0) - one.score > gain:
                    one.state, one.score = best.text, best.score or 0


class Chain:
    """One sentence's search. It starts at the best candidate, and may also repair the others, even refused ones."""

    def __init__(self, pool: Pool) -> None:
        self.pool, self.source, allowed = pool, tokenize(pool.source), pool.allowed
        self.state, self.score = (allowed[0].text, allowed[0].score or 0) if allowed else (pool.source, -torch.inf)
        self.drafts = [one.text for one in (*allowed, *(one for one in pool.hypotheses if one.refusal))]
        self.changes = cache(lambda text: sorted(changes_of(self.source, tokenize(text), content_stems)))
        votes = Counter(change for text in self.drafts for change in self.changes(text))
        self.offered = [change for change, _ in votes.most_common()]  # what several drafts share is likelier right

    def neighbours(self, constrain: Callable[[str, str], str | None]) -> Iterator[str]:
        """Return the neighbouring texts that are new and pass the guards, taking each kind of move in turn."""
        seen = {self.pool.source, *(one.text for one in self.pool.hypotheses)}

        def fresh(texts: Iterator[str]) -> Iterator[str]:
            for text in texts:
                if text not in seen:
                    seen.add(text)
                    yield from [text] * (not constrain(self.pool.source, text))

        kinds = map(fresh, (self._restore_words(), self._adopt_changes(), self._undo_changes()))
        return filter(None, chain.from_iterable(zip_longest(*kinds)))

    def _restore_words(self) -> Iterator[str]:
        """Yield the state and the drafts, with words of the input that they lost put back."""
        for text in (self.state, *self.drafts):
            yield from restorations(self.source, tokenize(text), content_stems)

    def _adopt_changes(self) -> Iterator[str]:
        """Yield the state with each of the drafts' changes, in place of any that it overlaps."""
        for new in self.offered:
            kept: list[Change] = [old for old in self.changes(self.state) if not old.touches(new)]
            yield apply_changes(self.source, [new, *kept])

    def _undo_changes(self) -> Iterator[str]:
        """Yield the state and the drafts, each with one of its changes undone."""
        for changes in map(self.changes, (self.state, *self.drafts)):
            yield from (apply_changes(self.source, {*changes} - {one}) for one in changes)

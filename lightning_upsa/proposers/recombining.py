"""Annealing over which of the candidates' changes to make.

Each candidate is aligned to the source, and falls apart into changes. A state is a set of changes that do not overlap,
and a step adds one or takes one back. So a near miss is repaired by undoing the change that spoiled it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import torch

from lightning_upsa.english.words import FUNCTION_WORDS, stem
from lightning_upsa.proposers.pool import Hypothesis, Offers, Pool
from lightning_upsa.search.acceptance import Annealing
from lightning_upsa.states.noise import Noise
from lightning_upsa.text.alignment import changes
from lightning_upsa.text.tokens import Sentence, is_word, tokenize

RULE = Annealing(0.05)


@dataclass(frozen=True, order=True)
class Change:
    start: int  # in the source's words
    stop: int
    text: str  # with the space before it
    by: Hypothesis = field(compare=False)

    def touches(self, other: "Change") -> bool:
        return self.start <= other.stop and other.start <= self.stop


State = frozenset[Change]


@dataclass(frozen=True)
class Recombining:
    constrain: Callable[[str, str], str | None]
    lacking: Callable[[Pool], int]
    steps: int
    seed: int

    def __call__(self, pools: Sequence[Pool]) -> Iterator[Offers]:
        chains = [Chain(pool) for pool in pools if self.lacking(pool)]
        for step in range(self.steps):
            if not (chains := [chain for chain in chains if self.lacking(chain.pool)]):
                return
            noise = Noise.seeded(self.seed, [chain.pool.source for chain in chains], 1, torch.device("cpu")).at(step)
            least = RULE.least_gain(step / self.steps, noise.keys, noise.uniform("accept")).tolist()
            moves = [
                (chain, gain, *move)
                for chain, gain, draw in zip(chains, least, noise.uniform("move").tolist(), strict=True)
                if (move := chain.propose(draw, self.constrain))
            ]
            yield [(chain.pool, one) for chain, _, _, one in moves]
            for chain, gain, state, one in moves:
                score = next((other.score for other in chain.pool.allowed if other.text == one.text), None)
                if score is not None and score - chain.score > gain:
                    chain.state, chain.score = state, score


class Chain:
    """It starts at the best candidate, and may also go on from one that was refused."""

    def __init__(self, pool: Pool) -> None:
        self.pool, self.source = pool, tokenize(pool.source)
        allowed = [_changes(self.source, one) for one in pool.allowed]
        self.refused = [_changes(self.source, one) for one in pool.hypotheses if one.refusal]
        self.state: State = allowed[0] if allowed else frozenset()
        self.score = (pool.allowed[0].score or 0) if allowed else -torch.inf
        self.offered = sorted({change for state in allowed[:4] for change in state})

    def propose(self, draw: float, constrain: Callable[[str, str], str | None]) -> tuple[State, Hypothesis] | None:
        """A neighbour that is new and meets the constraints. Taking a change back comes first, since it is safer."""
        undone = [state - {change} for state in (self.state, *self.refused) for change in sorted(state)]
        added = [frozenset({new, *(old for old in self.state if not old.touches(new))}) for new in self.offered]
        seen = {one.text for one in self.pool.hypotheses}
        for states in (undone, added):
            first = int(draw * len(states))
            for state in states[first:] + states[:first]:
                if state and (text := self._text(state)) not in seen and not constrain(self.pool.source, text):
                    return state, _hypothesis(text, state)
        return None

    def _text(self, state: State) -> str:
        source, text = self.source, self.source.text
        for change in sorted(state, reverse=True):
            start, stop = (source.tokens[at - 1].stop if at else 0 for at in (change.start, change.stop))
            text = text[:start] + change.text + text[stop:]
        return text


def _changes(source: Sentence, one: Hypothesis) -> State:
    """What cannot stand alone is joined: the two ends of a move, an opening and its capital, an article and a noun."""
    new, found = tokenize(one.text), list[tuple[range, range]]()
    for old, fresh in changes(source.words, new.words):
        if old.start == 0 and old.stop < len(source.words) and not (old and fresh):
            old, fresh = range(old.stop + 1), range(fresh.stop + 1)
        before = source.words[old.start - 1] if old.start else ""
        if before in ("a", "an"):
            old, fresh = range(old.start - 1, old.stop), range(fresh.start - 1, fresh.stop)
        goes, comes = _things(source, old), _things(new, fresh)
        for at, (was, became) in enumerate(found):
            if was.stop >= old.start or goes & _things(new, became) or comes & _things(source, was):
                old, fresh = range(was.start, old.stop), range(became.start, fresh.stop)
                del found[at:]
                break
        found.append((old, fresh))
    ends = [0, *(token.stop for token in new.tokens)]
    return frozenset(Change(old.start, old.stop, one.text[ends[to.start] : ends[to.stop]], one) for old, to in found)


def _things(sentence: Sentence, places: range) -> set[str]:
    words = sentence.words[places.start : places.stop]
    return {stem(word)[0] for word in words if is_word(word) and word not in FUNCTION_WORDS}


def _hypothesis(text: str, state: State) -> Hypothesis:
    credits = {change.text.strip(): change.by.proposer for change in sorted(state)}
    return Hypothesis(text, "search", credits=credits)

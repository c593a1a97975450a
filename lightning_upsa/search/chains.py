"""A batch of chains, and the seam for whatever moves them. It knows no task, file or Trainer."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Protocol, Self

import torch
from torch import Tensor

from lightning_upsa.objective.objective import Objective
from lightning_upsa.search.edits import Edit
from lightning_upsa.search.pruning import Pruning
from lightning_upsa.search.starts import Start
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.noise import Noise
from lightning_upsa.states.states import States
from lightning_upsa.text.styles import PROSE, Style

INPUT, START = -1, -2


class Strategy(Protocol):
    def __call__(self, chains: "Chains") -> Iterator["Step"]:
        """Decide where to look next: score some of the edits' candidates, and `move` the chains to those it likes."""


def stay(chains: "Chains") -> Iterator["Step"]:
    """The strategy of going no further than the start."""
    return iter(())


@dataclass(frozen=True)
class Search:
    objective: Objective
    edits: Sequence[Edit]
    odds: Sequence[float]  # how often each edit is tried
    strategy: Strategy
    start: Start | None = None
    style: Style = PROSE


@dataclass(frozen=True)
class Moves:
    """The rows that a step changed, as single candidates."""

    candidates: Candidates
    scores: Tensor  # (M, 1, terms)
    acceptance: Tensor  # (M, 1)


@dataclass(frozen=True)
class Step:
    index: int  # 0 for the two that come first: every row "moves" to its input, and then to its start if it has one
    kinds: Tensor  # (B,): the edit that each row tried, or INPUT or START
    idle: Tensor  # the rows that accepted a word in its own place
    moves: Moves | None


class Chains:
    """Where each row stands. With no `pruning`, every candidate is to be scored in full."""

    fitness: Tensor  # (B,): ln F
    current: Tensor  # (B,): the score that acceptance compares

    def __init__(self, states: States, search: Search, noise: Noise, pruning: Pruning | None = None) -> None:
        self.states, self.search, self.noise, self.pruning = states, search, noise, pruning
        self.scored = torch.zeros_like(states.lengths)  # how many candidates each row's steps have scored in full

    def __iter__(self) -> Iterator[Step]:
        objective = self.search.objective
        objective.prepare(self.states.sources)
        inputs = Candidates.from_states(self.states)
        scores, none = objective(inputs), inputs.rows[:0]
        self.fitness, self.current = objective.fitness(inputs, scores)[:, 0], objective.acceptance(inputs, scores)[:, 0]
        yield Step(0, torch.full_like(inputs.rows, INPUT), none, Moves(inputs, scores, self.current[:, None]))
        if self.search.start is not None:
            starts = self.search.start(self.states, objective, self.noise)
            anything = torch.where(starts.valid[:, 0], torch.finfo(scores.dtype).min, torch.inf)
            yield Step(0, torch.full_like(inputs.rows, START), none, self.move(starts, objective(starts), anything))
        yield from self.search.strategy(self)

    def score(self, singles: Candidates, estimates: Tensor | None = None) -> Tensor:
        """Each term's score, given the objective's `estimates` if they have been made."""
        self.scored.index_add_(0, singles.rows, torch.ones_like(singles.rows))
        objective = self.search.objective
        return objective(singles) if estimates is None else objective.refine(singles, estimates)

    def fork(self, states: States, search: Search) -> Self:
        """To look around from other states, while these chains stay where they are."""
        other = copy(self)
        other.states, other.search = states, search
        return other

    def move(self, drawn: Candidates, scores: Tensor, bar: Tensor) -> Moves | None:
        """Take each single candidate that is a change, and whose score reaches its row's `bar`, (B,)."""
        objective, changed = self.search.objective, (~drawn.unchanged[:, 0]).nonzero().squeeze(1)
        if not len(changed):
            return None
        drawn, scores = drawn.take(changed), scores[changed]
        acceptance = objective.acceptance(drawn, scores)
        passed = (acceptance[:, 0] >= bar[drawn.rows]).nonzero().squeeze(1)
        if not len(passed):
            return None
        moved, scores, acceptance = drawn.take(passed), scores[passed], acceptance[passed]
        self.states = self.states.with_rows(moved.rows, moved.tokens[:, 0], moved.origin[:, 0])
        self.fitness = self.fitness.index_copy(0, moved.rows, objective.fitness(moved, scores)[:, 0])
        self.current = self.current.index_copy(0, moved.rows, acceptance[:, 0])
        return Moves(moved, scores, acceptance)

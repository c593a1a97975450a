"""A batch of chains, and the protocol of the strategies that move them. It knows no task, file or Trainer."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Protocol, Self

import torch
from torch import Tensor

from lightning_upsa.objective.objective import Objective
from lightning_upsa.search.edits import Edit
from lightning_upsa.search.pruning import Pruning
from lightning_upsa.search.shortlists import Estimated, Shortlists, repeats
from lightning_upsa.search.starts import Start
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.noise import Noise
from lightning_upsa.states.states import States
from lightning_upsa.text.styles import PROSE, Style

INPUT, START = -1, -2


class Strategy(Protocol):
    """A search algorithm, such as annealing or tree search."""

    def __call__(self, chains: "Chains") -> Iterator["Step"]:
        """Yield a `Step` each time it has scored some candidates and called `chains.move` with those it chose."""


def stay(chains: "Chains") -> Iterator["Step"]:
    """Return no steps: the strategy that leaves the chains at their start."""
    return iter(())


@dataclass(frozen=True)
class Search:
    """The definition of a search: what it maximises, how it edits, and how it moves."""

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
    """What all the chains did in one step."""

    index: int  # 0 for the two that come first: every row "moves" to its input, and then to its start if it has one
    kinds: Tensor  # (B,): the edit that each row tried, or INPUT or START
    idle: Tensor  # the rows that accepted a word in its own place
    moves: Moves | None


class Chains:
    """The current state and score of each chain. With no `pruning`, every candidate is scored in full."""

    fitness: Tensor  # (B,): ln F
    current: Tensor  # (B,): the score that acceptance compares

    def __init__(self, states: States, search: Search, noise: Noise, pruning: Pruning | None = None) -> None:
        self.states, self.search, self.noise, self.pruning = states, search, noise, pruning
        self.scored = torch.zeros_like(states.lengths)  # how many candidates each row's steps have scored in full
        self.shortlists = {
            id(edit): Shortlists(edit, search.objective, states) for edit in search.edits if pruning and repeats(edit)
        }

    def __iter__(self) -> Iterator[Step]:
        """Run the search, and yield its steps: the input, any start, and then the strategy's."""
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

    def offer(self, edit: Edit, rows: Tensor, step: int, noise: Noise) -> Estimated:
        """Return an edit's candidates for some rows, with their estimates."""
        if remembered := self.shortlists.get(id(edit)):
            return remembered(self.states, rows, step, noise)
        candidates = edit.propose(self.states, rows, step, noise)
        return candidates, *self.search.objective.estimate(candidates)

    def score(self, singles: Candidates, estimates: Tensor | None = None) -> Tensor:
        """Return each term's score, and count the candidates as scored. Any `estimates` are refined."""
        self.scored.index_add_(0, singles.rows, torch.ones_like(singles.rows))
        objective = self.search.objective
        return objective(singles) if estimates is None else objective.refine(singles, estimates)

    def fork(self, states: States, search: Search) -> Self:
        """Return a shallow copy at other states, for exploring while these chains stay where they are."""
        other = copy(self)
        other.states, other.search, other.shortlists = states, search, {}
        return other

    def move(self, drawn: Candidates, scores: Tensor, bar: Tensor) -> Moves | None:
        """Move each row to its candidate if that is a change and scores at least the row's `bar`, (B,).

        Returns the moves, or None if no row moved.
        """
        objective = self.search.objective
        hopeful = objective.ceiling(drawn, scores)[:, 0] >= bar[drawn.rows]
        changed = (hopeful & ~drawn.unchanged[:, 0]).nonzero().squeeze(1)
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

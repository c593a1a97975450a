"""Monte Carlo tree search over edits, with progressive widening, since a sentence has far too many children to list.

A leaf is worth its score, with no rollout, so a value guide that is mixed into the objective judges the leaves.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from lightning_upsa.search.acceptance import TIE, HillClimbing
from lightning_upsa.search.chains import Chains, Step
from lightning_upsa.search.edits import Edit
from lightning_upsa.search.walk import Walk, draw_kinds
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.noise import Noise, scramble
from lightning_upsa.states.states import States, pad_to_width
from lightning_upsa.text.alignment import NEW


class Trees:
    """A search tree for each row. Node 0 is the start, and step i may add node i.

    All tensors are (B, nodes) or (B, nodes, L).
    """

    def __init__(self, chains: Chains, size: int) -> None:
        states = chains.states
        self.sources, self.rows = states.sources, torch.arange(len(states.tokens), device=states.tokens.device)
        self.tokens, self.origin = (x[:, None].repeat(1, size, 1) for x in (states.tokens, states.origin))
        self.keys = _keys(self.tokens)
        self.parent = torch.full_like(self.keys, -1)
        self.best = chains.current[:, None].repeat(1, size)  # a subtree's maximum, since edits are deterministic
        self.visits, self.tries = torch.ones_like(self.best), torch.zeros_like(self.best)

    def descend(self, widening: float, exploration: float) -> tuple[Tensor, Tensor]:
        """Return the node that each row expands, chosen by UCB, (B,), and a mask of the path to it, (B, nodes)."""
        rows, at, way = self.rows, torch.zeros_like(self.rows), torch.zeros_like(self.best, dtype=torch.bool)
        while True:
            way[rows, at] = True
            children, visits = self.parent == at[:, None], self.visits[rows, at]
            going = children.any(1) & (self.tries[rows, at] >= visits**widening)
            if not going.any():
                return at, way
            bounds = self.best + exploration * (visits.log()[:, None] / self.visits).sqrt()
            at = torch.where(going, bounds.masked_fill(~children, -torch.inf).argmax(1), at)

    def states(self, at: Tensor) -> States:
        """Return the states at each row's node `at`."""
        return States(self.sources, self.tokens[self.rows, at], self.origin[self.rows, at])

    def add(self, node: int, leaves: Candidates, values: Tensor, at: Tensor, way: Tensor) -> None:
        """Add the leaves as node `node` under the nodes `at`, and back their values up along the path `way`."""
        rows, width = leaves.rows, max(self.tokens.shape[2], leaves.tokens.shape[2])
        self.tokens, self.origin = pad_to_width(self.tokens, width), pad_to_width(self.origin, width, NEW)
        self.tokens[rows, node] = pad_to_width(leaves.tokens[:, 0], width)
        self.origin[rows, node] = pad_to_width(leaves.origin[:, 0], width, NEW)
        self.keys[rows, node], self.parent[rows, node] = _keys(leaves.tokens[:, 0]), at[rows]
        self.best[rows] = torch.where(way[rows], self.best[rows].maximum(values), self.best[rows])
        self.best[rows, node] = values[:, 0]


@dataclass(frozen=True, eq=False)
class Unseen:
    """Wraps an edit, and drops its candidates that are in the tree already."""

    edit: Edit
    trees: Trees
    kind: str

    def propose(self, states: States, rows: Tensor, step: int, noise: Noise) -> Candidates:
        offered = self.edit.propose(states, rows, step, noise)
        seen = (_keys(offered.tokens)[:, :, None] == self.trees.keys[rows, None]).any(2)
        return replace(offered, valid=offered.valid & ~seen)


@dataclass(frozen=True)
class TreeSearch:
    """A `Strategy` that expands one node of each row's tree in each step."""

    steps: int
    widening: float
    exploration: float

    def __call__(self, chains: Chains) -> Iterator[Step]:
        """Yield the steps. The chains stay at the best node so far."""
        trees, objective, walk = Trees(chains, self.steps + 1), chains.search.objective, Walk(HillClimbing([]), 0)
        search = replace(chains.search, edits=[Unseen(edit, trees, edit.kind) for edit in chains.search.edits])
        for step in range(self.steps):
            draws, moves = chains.noise.at(step), None
            kinds, (at, way) = draw_kinds(chains, draws), trees.descend(self.widening, self.exploration)
            trees.tries[trees.rows, at] += 1
            trees.visits += way
            if found := walk.draw(
                chains.fork(trees.states(at), search), step, kinds, draws, chains.current - torch.inf
            ):
                allowed = objective.total(found[1])[:, 0].isfinite().nonzero().squeeze(1)
                if len(allowed):
                    leaves, scores = found[0].take(allowed), found[1][allowed]
                    trees.add(step + 1, leaves, objective.acceptance(leaves, scores), at, way)
                    moves = chains.move(leaves, scores, chains.current + TIE)
            yield Step(step + 1, kinds, kinds[:0], moves)


def _keys(tokens: Tensor) -> Tensor:
    """Return a hash of each sentence that ignores its padding. (..., L) -> (...)"""
    return (tokens * scramble(torch.arange(1, tokens.shape[-1] + 1, device=tokens.device))).sum(-1)

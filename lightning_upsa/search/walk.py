"""The strategy of annealing and of hill climbing: in each step, a chain draws one candidate, and a rule accepts it."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from lightning_upsa.search.acceptance import Rule
from lightning_upsa.search.chains import Chains, Step
from lightning_upsa.search.edits import Edit
from lightning_upsa.search.shortlists import Estimated
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.noise import Noise

Drawn = tuple[Candidates, Tensor, Tensor]
"""Single candidates, their terms' scores, and the least gain that each row of the batch accepts."""


@dataclass(frozen=True)
class Walk:
    """A `Strategy` that tries one edit on each chain in each step, and moves if `rule` accepts it."""

    rule: Rule
    steps: int
    greedy: bool = False  # take a step's best candidate, where others draw one

    def __call__(self, chains: Chains) -> Iterator[Step]:
        for step in range(self.steps):
            draws = chains.noise.at(step)
            kinds = draw_kinds(chains, draws)
            least = self.rule.least_gain(step / self.steps, kinds, draws.uniform("accept"))
            idle, moves = kinds[:0], None
            if found := self.draw(chains, step, kinds, draws, least):
                drawn, scores, least = found
                idle, moves = drawn.rows[drawn.unchanged[:, 0]], chains.move(drawn, scores, chains.current + least)
            yield Step(step + 1, kinds, idle, moves)

    def draw(self, chains: Chains, step: int, kinds: Tensor, draws: Noise, least: Tensor) -> Drawn | None:
        """Return one candidate a row, drawn in proportion to the objective, or None if no row has any.

        The candidates of all edits that survive pruning are scored as one batch.
        """
        objective, singles, cheap = chains.search.objective, [], []
        for edit, rows in rows_by_edit(chains, kinds):
            candidates, scores, _ = offered = chains.offer(edit, rows, step, draws[rows])
            r, c = self.prune(chains, offered, draws, least).nonzero(as_tuple=True)
            singles.append(candidates.take(r, c))
            cheap.append(scores[r, c, None])
        if not any(map(len, cheap)):
            return None
        pool = Candidates.concat(singles)
        scores = chains.score(pool, torch.cat(cheap))
        order = (objective.choice(pool, scores) + self._gumbel_noise(pool, draws))[:, 0].argsort(
            descending=True, stable=True
        )
        rows, places = pool.rows[order].sort(stable=True)
        winners = order[places[rows.diff(prepend=rows[:1] - 1) > 0]]  # each row's first
        return pool.take(winners), scores[winners], least

    def prune(self, chains: Chains, offered: Estimated, draws: Noise, least: Tensor) -> Tensor:
        """Return a mask of the candidates to score in full. -> (R, C)"""
        objective, (candidates, scores, guessed) = chains.search.objective, offered
        estimates = objective.total(scores).masked_fill(~candidates.valid, -torch.inf)
        if chains.pruning is None:
            return estimates.isfinite()
        needed = (chains.fitness + least)[candidates.rows, None] * objective.scale(candidates)
        gumbel = self._gumbel_noise(candidates, draws)
        return chains.pruning.keep(candidates, estimates, gumbel, needed if guessed else needed - torch.inf)

    def _gumbel_noise(self, candidates: Candidates, draws: Noise) -> Tensor:
        """Return the noise that turns an argmax into a draw, or zeros if the walk is greedy. -> (R, C)"""
        return draws[candidates.rows].gumbel("candidate", candidates.keys) * (not self.greedy)


def draw_kinds(chains: Chains, draws: Noise) -> Tensor:
    """Return the index of the edit that each row tries, drawn by the edits' odds. -> (B,)"""
    odds = chains.search.odds
    return torch.bucketize(draws.uniform("edit"), (chains.fitness.new_tensor(odds).cumsum(0) / sum(odds))[:-1])


def rows_by_edit(chains: Chains, kinds: Tensor) -> Iterator[tuple[Edit, Tensor]]:
    """Yield each edit that was drawn, and the rows that drew it."""
    for kind, edit in enumerate(chains.search.edits):
        if len(rows := (kinds == kind).nonzero().squeeze(1)):
            yield edit, rows

"""Fast mode's walk for a GPU: no step waits for the device, and a stretch of steps has one set of shapes.

The price is more arithmetic: every edit is proposed for every row, and a row scores its few candidates even if none is
likely to be accepted.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from lightning_upsa.search.chains import Chains, Moves, Step
from lightning_upsa.search.walk import Walk, draw_kinds
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.noise import Noise

STRETCH = 10  # steps between syncs with the host. A step adds one word at most, so this is also the room to grow.

Outcome = tuple[Moves, Tensor, Tensor]
"""What every row drew, whether it moved there, and whether it drew a word in its own place. (B,) each."""


@dataclass(frozen=True)
class StaticWalk(Walk):
    """A `Walk` that reads its results back from the device only once in `STRETCH` steps."""

    def __call__(self, chains: Chains) -> Iterator[Step]:
        for first in range(0, self.steps, STRETCH):
            chains.states, plans = chains.states.with_room(STRETCH), []
            for step in range(first, min(first + STRETCH, self.steps)):
                kinds = draw_kinds(chains, draws := chains.noise.at(step))
                least = self.rule.least_gain(step / self.steps, kinds, draws.uniform("accept"))
                plans.append((step, kinds, draws, least))
            outcomes = [self.step(chains, *plan) for plan in plans]
            for (step, kinds, *_), (drawn, moved, idle) in zip(plans, outcomes, strict=True):
                rows = moved.nonzero().squeeze(1)
                moves = Moves(drawn.candidates.take(rows), drawn.scores[rows], drawn.acceptance[rows])
                yield Step(step + 1, kinds, idle.nonzero().squeeze(1), moves if len(rows) else None)

    def step(self, chains: Chains, step: int, kinds: Tensor, draws: Noise, least: Tensor) -> Outcome:
        """Move the chains by one step without waiting for the device, and return what each row drew."""
        objective, rows = chains.search.objective, torch.arange(len(kinds), device=kinds.device)
        pool, kept, cheap = self._shortlists(chains, step, kinds, draws, least)
        scores = objective.refine(pool, cheap)
        weights = (objective.choice(pool, scores) + self._gumbel_noise(pool, draws)).view_as(kept)
        winners = rows * kept.shape[1] + weights.masked_fill(~kept, -torch.inf).argmax(1)
        drawn, scores, any_kept = pool.take(winners), scores[winners], kept.any(1)
        acceptance, idle = objective.acceptance(drawn, scores), drawn.unchanged[:, 0]
        moved = any_kept & ~idle & (acceptance[:, 0] >= chains.current + least)
        chains.states = chains.states.where(moved, drawn.tokens[:, 0], drawn.origin[:, 0])
        chains.fitness = torch.where(moved, objective.fitness(drawn, scores)[:, 0], chains.fitness)
        chains.current = torch.where(moved, acceptance[:, 0], chains.current)
        chains.scored += kept.sum(1)
        return Moves(drawn, scores, acceptance), moved, any_kept & idle

    def _shortlists(
        self, chains: Chains, step: int, kinds: Tensor, draws: Noise, least: Tensor
    ) -> tuple[Candidates, Tensor, Tensor]:
        """Return K single candidates for each row, a mask of those that count, and their estimates.

        The shapes are (B K, 1), (B, K) and (B K, 1).
        """
        assert chains.pruning is not None
        rows, count, parts = torch.arange(len(kinds), device=kinds.device), chains.pruning.count, []
        places = torch.arange(count, device=kinds.device)
        r = rows[:, None].expand(-1, count).flatten()
        for edit in chains.search.edits:
            candidates = edit.propose(chains.states, rows, step, draws)
            scores, guessed = chains.search.objective.estimate(candidates)
            kept = self.prune(chains, (candidates, scores, guessed), draws, least)
            c = kept.float().argsort(dim=1, descending=True, stable=True)[:, places.clamp(max=kept.shape[1] - 1)]
            counts = places < kept.sum(1, keepdim=True)
            parts.append((candidates.take(r, c.flatten()), counts, scores[r, c.flatten(), None]))
        singles, counted, cheap = zip(*parts, strict=True)
        own = kinds[r] * len(r) + torch.arange(len(r), device=r.device)
        return Candidates.concat(singles).take(own), torch.stack(counted)[kinds, rows], torch.cat(cheap)[own]

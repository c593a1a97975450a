"""Metropolis-Hastings: chains visit sentences in proportion to exp(score / T)."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from lightning_upsa.objective.objective import Objective
from lightning_upsa.search.acceptance import Metropolis
from lightning_upsa.search.chains import Chains
from lightning_upsa.search.edits import Reversible
from lightning_upsa.search.walk import Drawn, Walk, rows_by_edit
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.noise import Noise


@dataclass(frozen=True)
class Sampler(Walk):
    """A `Walk` whose acceptance has the Hastings correction for the proposal's asymmetry."""

    rule: Metropolis

    def draw(self, chains: Chains, step: int, kinds: Tensor, draws: Noise, least: Tensor) -> Drawn | None:
        """Return one candidate a row, its scores, and the least gain after the Hastings correction."""
        if not (proposed := propose(chains, step, kinds, draws)):
            return None
        drawn, ratios = proposed
        return drawn, chains.score(drawn), least.index_add(0, drawn.rows, -self.rule.temperature * ratios)


def propose(chains: Chains, step: int, kinds: Tensor, draws: Noise) -> tuple[Candidates, Tensor] | None:
    """Return one candidate for each row that has any, and ln q(old | new) - ln q(new | old). -> (N, 1), (N,)

    A word is drawn in proportion to the objective, or in fast mode to its estimate. The target is the same.
    """
    search, exact, singles, ratios = chains.search, chains.pruning is None, [], []
    edits = {edit.kind: edit for edit in search.edits}
    odds = dict(zip(edits, search.odds, strict=True))
    for edit, rows in rows_by_edit(chains, kinds):
        assert isinstance(edit, Reversible)
        offered = edit.propose(chains.states, rows, step, draws[rows])
        forward = _log_shares(offered, search.objective, exact)
        back, present = edit.undo(offered, edits)
        backward = forward if back is offered else _log_shares(back, search.objective, exact)
        gumbel = draws[offered.rows].gumbel("candidate", torch.arange(forward.shape[1], device=kinds.device))
        chosen = (forward + gumbel).argmax(1)
        r = forward.isfinite().any(1).nonzero().squeeze(1)
        # An edit and its reverse choose among equally many positions, so those odds cancel.
        ratio = backward.masked_fill(~present, -torch.inf).logsumexp(1)[r] - forward[r, chosen[r]]
        singles.append(offered.take(r, chosen[r]))
        ratios.append(ratio + math.log(odds[edit.reverse] / odds[edit.kind]))
    return (Candidates.concat(singles), torch.cat(ratios)) if any(map(len, ratios)) else None


def _log_shares(candidates: Candidates, objective: Objective, exact: bool) -> Tensor:
    """Return the log probability of drawing each of a row's candidates. -> (R, C)"""
    scores = objective(candidates) if exact else objective.estimate(candidates)[0]
    weights = objective.total(scores).masked_fill(~candidates.valid, -torch.inf)
    return weights.log_softmax(1).masked_fill(weights.isinf(), -torch.inf)

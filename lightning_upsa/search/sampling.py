"""The proposals of Metropolis-Hastings, each with the ratio that makes up for how it was drawn."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor

from lightning_upsa.objective.objective import Objective
from lightning_upsa.search.edits import Edit, Reversible
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.noise import Noise
from lightning_upsa.states.states import States


def propose(
    states: States,
    objective: Objective,
    odds: Mapping[Edit, float],
    step: int,
    kinds: Tensor,
    draws: Noise,
    exact: bool,
) -> tuple[Candidates, Tensor] | None:
    """One candidate for each row that has any, and ln q(old | new) - ln q(new | old). -> (N, 1), (N,)

    A word is drawn in proportion to the objective, or unless `exact`, to its estimate. The target is the same.
    """
    edits, singles, ratios = {edit.kind: edit for edit in odds}, [], []
    for kind, edit in enumerate(odds):
        rows = (kinds == kind).nonzero().squeeze(1)
        if not len(rows):
            continue
        assert isinstance(edit, Reversible)
        offered = edit.propose(states, rows, step, draws[rows])
        forward = _log_shares(offered, objective, exact)
        back, present = edit.undo(offered, edits)
        backward = forward if back is offered else _log_shares(back, objective, exact)
        luck = draws[rows].gumbel("candidate", torch.arange(forward.shape[1], device=rows.device))
        chosen = (forward + luck).argmax(1)
        r = forward.isfinite().any(1).nonzero().squeeze(1)
        # An edit and its reverse choose among equally many positions, so those odds cancel.
        ratio = backward.masked_fill(~present, -torch.inf).logsumexp(1)[r] - forward[r, chosen[r]]
        singles.append(offered.take(r, chosen[r]))
        ratios.append(ratio + math.log(odds[edits[edit.reverse]] / odds[edit]))
    return (Candidates.concat(singles), torch.cat(ratios)) if any(map(len, ratios)) else None


def _log_shares(candidates: Candidates, objective: Objective, exact: bool) -> Tensor:
    """(R, C)"""
    scores = objective(candidates) if exact else objective.estimate(candidates)[0]
    weights = objective.total(scores).masked_fill(~candidates.valid, -torch.inf)
    return weights.log_softmax(1).masked_fill(weights.isinf(), -torch.inf)

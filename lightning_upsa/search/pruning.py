"""Fast mode: choose the few candidates of a step that are worth the costly terms."""

from dataclasses import dataclass

import torch
from torch import Tensor

from lightning_upsa.states.candidates import Candidates


@dataclass(frozen=True)
class Pruning:
    """Keeps at most `count` of each row's candidates, by their estimates."""

    count: int
    margin: float | None
    """How wrong, in ln f, an estimate is allowed to be."""

    def keep(self, candidates: Candidates, estimates: Tensor, gumbel: Tensor, needed: Tensor) -> Tensor:
        """Return a mask of the candidates to score, given estimates of ln f and the ln f needed. All are (R, C).

        The ranking includes the noise that will draw the winner, so it keeps the likely winners, not only the best.
        """
        noisy, best = (estimates + gumbel).topk(min(self.count, estimates.shape[1]), dim=1)
        kept = noisy.isfinite()
        if self.margin is not None:
            kept &= noisy >= noisy[:, :1] - self.margin
            idle = candidates.unchanged.gather(1, best)
            hopeful = kept & ~idle & ((estimates - needed).gather(1, best) >= -self.margin)
            # A row stays or goes as a whole: dropping only its losers would hand their draws to the others.
            kept &= hopeful.any(1, keepdim=True) | (idle & idle[:, :1])
        return torch.zeros_like(candidates.valid).scatter(1, best, kept)

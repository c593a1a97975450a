"""Acceptance rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from torch import Tensor

TIE = 1e-4  # a smaller gain may be rounding


class Rule(Protocol):
    """Decides whether a chain moves to the candidate that it drew."""

    def least_gain(self, progress: float, kinds: Tensor, uniform: Tensor) -> Tensor:
        """Return the smallest change in score that each row accepts in this step. -> (B,)

        `progress` runs from 0 towards 1, `kinds` indexes the recipe's edits, and `uniform` is a draw for each row.
        Settling this before any candidate is scored lets the search skip hopeless ones.
        """


@dataclass(frozen=True)
class Annealing:
    """Accepts with probability min(1, exp(gain / T)), where T falls linearly to 0."""

    temperature: float

    def least_gain(self, progress: float, kinds: Tensor, uniform: Tensor) -> Tensor:
        return self.temperature * (1 - progress) * uniform.log()


@dataclass(frozen=True)
class HillClimbing:
    """Accepts what gains more than its edit's threshold. A sentence's chains are its restarts."""

    thresholds: Sequence[float]

    def least_gain(self, progress: float, kinds: Tensor, uniform: Tensor) -> Tensor:
        return uniform.new_tensor(self.thresholds)[kinds] + TIE


@dataclass(frozen=True)
class Metropolis:
    """Accepts with probability min(1, exp(gain / T)), at a constant T."""

    temperature: float

    def least_gain(self, progress: float, kinds: Tensor, uniform: Tensor) -> Tensor:
        return self.temperature * uniform.log()

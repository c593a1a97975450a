"""Acceptance rules."""

from dataclasses import dataclass
from typing import Protocol

from torch import Tensor


class Rule(Protocol):
    def least_gain(self, progress: float, kinds: Tensor, uniform: Tensor) -> Tensor:
        """(B,): the smallest change in score that each row accepts in this step.

        `progress` runs from 0 towards 1, `kinds` indexes the recipe's edits, and `uniform` is a draw for each row.
        Settling this before any candidate is scored lets the search skip hopeless ones.
        """


@dataclass(frozen=True)
class Annealing:
    """Accepts with probability min(1, exp(gain / T)), where T falls linearly to 0."""

    temperature: float

    def least_gain(self, progress: float, kinds: Tensor, uniform: Tensor) -> Tensor:
        return self.temperature * (1 - progress) * uniform.log()

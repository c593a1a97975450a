"""What travels between the pipeline's steps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from lightning_upsa.search.trajectory import Trajectory


@dataclass(frozen=True)
class Hypothesis:
    text: str  # as it would be printed
    proposer: str
    score: float | None = None  # what ranks it among those of its sentence
    scores: Mapping[str, float] = field(default_factory=dict)  # what that was made of
    refusal: str | None = None  # why it cannot be a result


@dataclass
class Pool:
    """All that has been proposed for one sentence."""

    source: str
    input: Hypothesis  # the sentence as its task reads it, which comes back if there is nothing better
    hypotheses: list[Hypothesis] = field(default_factory=list)
    trajectories: list[Trajectory] = field(default_factory=list)  # one for each chain of a search over words

    @property
    def allowed(self) -> list[Hypothesis]:
        """Best first."""
        return sorted((one for one in self.hypotheses if not one.refusal), key=lambda one: -(one.score or 0))


class Proposer(Protocol):
    def __call__(self, pools: Sequence[Pool]) -> list[list[Hypothesis]]:
        """New hypotheses for each pool. It may build on those that are there, or offer none."""

"""What travels between the pipeline's steps."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from lightning_upsa.text.corrections import Correction

if TYPE_CHECKING:  # results are read back from a cache without torch
    from lightning_upsa.search.trajectory import Trajectory

NOTHING_SAFE = "no safe result was found"


@dataclass(frozen=True)
class Hypothesis:
    text: str  # as it would be printed
    proposer: str
    score: float | None = None  # what ranks it among those of its sentence
    scores: Mapping[str, float] = field(default_factory=dict)  # what that was made of
    refusal: str | None = None  # why it cannot be a result
    confidence: float | None = None  # the chance that a reader accepts it
    corrections: Sequence[Correction] = ()  # the single corrections that make it of its sentence, if it is a correction

    @property
    def passed_over(self) -> str:
        """Why it is no result, if no guard refused it."""
        return f"is passed over, with a confidence of {self.confidence or 0:.2f}"


@dataclass
class Pool:
    """All that has been proposed for one sentence."""

    source: str
    input: Hypothesis  # the sentence as its task reads it, which comes back if there is nothing better
    hypotheses: list[Hypothesis] = field(default_factory=list)
    trajectories: list["Trajectory"] = field(default_factory=list)  # one for each chain of a search over words
    skipped: str | None = None  # why the task could not be done

    @property
    def allowed(self) -> list[Hypothesis]:
        """Best first."""
        return sorted((one for one in self.hypotheses if not one.refusal), key=lambda one: -(one.score or 0))


Offers = list[tuple[Pool, Hypothesis]]


class Proposer(Protocol):
    def __call__(self, pools: Sequence[Pool]) -> Iterator[Offers]:
        """Rounds of new hypotheses. Each round is constrained, scored and in its pools before the next is asked for."""

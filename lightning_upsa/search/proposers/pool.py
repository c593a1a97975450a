"""The hypotheses and pools that pass between the pipeline's steps, and the protocol of proposers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from lightning_upsa.text.corrections import Correction

if TYPE_CHECKING:  # results are read back from a cache without torch
    from lightning_upsa.search.trajectory import Trajectory

NOTHING_SAFE = "no safe result was found"


@dataclass(frozen=True)
class Hypothesis:
    """One candidate output for a sentence, with its scores."""

    text: str  # as it would be printed
    proposer: str
    score: float | None = None  # what ranks it among those of its sentence
    scores: Mapping[str, float] = field(default_factory=dict)  # what that was made of
    refusal: str | None = None  # why it cannot be a result
    confidence: float | None = None  # the chance that a reader accepts it
    corrections: Sequence[Correction] = ()  # for `correct`, the single edits that lead to it from its sentence

    @property
    def passed_over(self) -> str:
        """Return the reason to show when no guard refused it and it is still not a result."""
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
        """Return the hypotheses that no guard refused, best first."""
        return sorted((one for one in self.hypotheses if not one.refusal), key=lambda one: -(one.score or 0))


Offers = list[tuple[Pool, Hypothesis]]


class Proposer(Protocol):
    """A source of hypotheses for a batch of sentences."""

    def __call__(self, pools: Sequence[Pool]) -> Iterator[Offers]:
        """Yield rounds of new hypotheses. Each round is guarded, scored and in its pools before the next is made."""

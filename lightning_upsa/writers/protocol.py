"""What a writer is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol


class Steering:
    """What the writer is told while it writes. This one lets it write anything."""

    def bias(self, text: str, longer: str) -> float:
        """What to add to the log probability of the piece that makes `text` `longer`. Minus infinity forbids it."""
        return 0.0


@dataclass(frozen=True)
class Request:
    text: str
    similar: str | None = None  # a sentence whose wording may be borrowed
    steering: Steering = Steering()  # noqa: RUF009


@dataclass(frozen=True)
class Draft:
    text: str
    doubt: float = 0.0  # the log probability given up by not taking the likeliest piece each time, if that is known


class Surprise(NamedTuple):
    """How unlikely a writer finds one piece of an answer."""

    piece: str
    nats: float
    regret: float  # how many more than for its own first choice


class Sitting(Protocol):
    """Work on a few requests, which keeps what it has read until it is dropped."""

    def more(self, counts: Sequence[int]) -> list[list[Draft]]:
        """At most so many further drafts for each request."""

    def surprises(self, answers: Sequence[tuple[int, str]]) -> list[list[Surprise]]:
        """For texts that anyone wrote, each as the answer to the request of that number. Empty if it cannot tell."""


class Writer(Protocol):
    @property
    def pieces(self) -> int:
        """About how many pieces of input one sitting should hold."""

    def open(self, requests: Sequence[Request], seed: int, temperature: float) -> Sitting: ...

"""What a writer is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from lightning_upsa.writers.brief import Brief


class Steering:
    """What the writer is told while it writes. This one lets it write anything."""

    width = 12  # the likeliest pieces that are considered at each place

    def bias(self, text: str, longer: str) -> float:
        """What to add to the log probability of the piece that makes `text` `longer`. Minus infinity forbids it."""
        return 0.0

    def ending(self, text: str) -> float:
        """The same, for ending with `text`."""
        return 0.0


@dataclass(frozen=True)
class Request:
    text: str
    note: str = ""  # what the brief's question has a place for
    steering: Steering = Steering()  # noqa: RUF009


@dataclass(frozen=True)
class Draft:
    text: str
    doubt: float = 0.0  # the log probability given up by not taking the likeliest piece each time, if that is known
    strain: float = 0.0  # the same, with what the steering cost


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

    def open(self, brief: Brief, requests: Sequence[Request], seed: int, temperature: float) -> Sitting: ...

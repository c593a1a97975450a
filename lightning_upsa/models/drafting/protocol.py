"""What a writer is asked, and what it answers."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol


class Request(NamedTuple):
    instruction: str
    text: str
    attempt: int = 0  # the first takes the likeliest words
    earlier: Sequence[str] = ()  # texts that a later attempt should differ from

    @property
    def prompt(self) -> str:
        return f"{self.instruction}: {self.text}"


class NoDraft(NamedTuple):
    """For one request. Others may still get one."""

    reason: str


class Drafter(Protocol):
    def __call__(self, requests: Sequence[Request]) -> list[str | NoDraft]:
        """Return a draft for each request."""

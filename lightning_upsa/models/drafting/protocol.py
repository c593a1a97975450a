"""What a writer is asked, and what it answers."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol


class Request(NamedTuple):
    """One attempt at rewriting a text under an instruction."""

    instruction: str
    text: str
    attempt: int = 0  # the first is drawn with no noise
    earlier: Sequence[str] = ()  # texts that a later attempt should differ from
    boldness: float = 0.0  # the nats that it costs a local writer to go on copying the text

    @property
    def prompt(self) -> str:
        """Return the text that the writer reads."""
        return f"{self.instruction}: {self.text}"


class NoDraft(NamedTuple):
    """Why one request got no draft. The others in its batch may still get one."""

    reason: str


class Drafter(Protocol):
    """Anything that writes drafts, such as a local model or an endpoint."""

    def __call__(self, requests: Sequence[Request]) -> list[str | NoDraft]:
        """Return a draft for each request."""

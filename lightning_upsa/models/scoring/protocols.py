"""What the search asks of models. Anything that answers these can stand in for the LSTM or the vectors."""

from typing import Protocol

from torch import Tensor

from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.sources import Sources
from lightning_upsa.states.states import States

SPELLED_OUT = -11.0  # about the log probability of one rare word, among them all


class Scorer(Protocol):
    unknown: float
    """The log probability of one word outside the vocabulary, relative to that of them all."""

    def log_prob(self, candidates: Candidates) -> Tensor:
        """(R, C): each sentence's log probability, with its end."""

    def log_prob_backwards(self, candidates: Candidates) -> Tensor:
        """(R, C): the same from right to left. A model that reads one way gives `log_prob`."""

    def current(self, states: States) -> Tensor:
        """(B,): the same for the states, from a cache."""

    def guess(self, candidates: Candidates) -> Tensor | None:
        """(R, C): a quick estimate of `log_prob`, if it has one."""


class WordProposer(Protocol):
    def shortlist(
        self, states: States, rows: Tensor, start: Tensor, stop: Tensor, count: int, extra: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Words to take the place of a span of one word or none.

        Returns the `count` likeliest followed by `extra`, (R, count + E), and for each a guess at the
        change in the sentence's log probability. A slot that has no word to offer holds PAD.
        """


class Comparer(Protocol):
    cheap: bool
    """Whether it can compare every candidate of a step."""

    def prepare(self, sources: Sources) -> None:
        """Called once for each batch."""

    def cosine(self, candidates: Candidates) -> Tensor:
        """(R, C): how like its input each sentence is."""

"""What the search asks of models. Anything that answers these can stand in for the LSTM or the vectors."""

from typing import Protocol

from torch import Tensor

from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.sources import Sources
from lightning_upsa.states.states import States

SPELLED_OUT = -11.0  # about the log probability of one rare word, among them all


class Scorer(Protocol):
    """A language model that scores whole sentences."""

    unknown: float
    """The log probability of one word outside the vocabulary, relative to that of them all."""

    def log_prob(self, candidates: Candidates) -> Tensor:
        """Return each sentence's log probability, with its end. -> (R, C)"""

    def log_prob_backwards(self, candidates: Candidates) -> Tensor:
        """Return the same from right to left. A model that reads one way returns `log_prob`. -> (R, C)"""

    def current(self, states: States) -> Tensor:
        """Return the log probability of each current state, from a cache. -> (B,)"""

    def guess(self, candidates: Candidates) -> Tensor | None:
        """Return a quick estimate of `log_prob`, or None if the model has none. -> (R, C)"""


class WordProposer(Protocol):
    """A model that suggests words for a position."""

    def shortlist(
        self, states: States, rows: Tensor, start: Tensor, stop: Tensor, count: int, extra: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return words to replace a span of one word or none, and each one's estimated change in log probability.

        The words are the `count` likeliest followed by `extra`, (R, count + E). A slot that has no word holds PAD.
        """


class Comparer(Protocol):
    """A model of the similarity between a sentence and its input."""

    cheap: bool
    """Whether it can compare every candidate of a step."""

    def prepare(self, sources: Sources) -> None:
        """Encode the inputs. It is called once for each batch."""

    def cosine(self, candidates: Candidates) -> Tensor:
        """Return the cosine between each sentence and its input. -> (R, C)"""

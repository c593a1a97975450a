"""A candidate's confidence, from the critic's opinion and the writer's.

The critic sees a change of meaning, but often misses a strained or garbled wording. That is what surprises the writer.
"""

import math
from typing import NamedTuple

DOUBTED = 0.2  # below this chance of the critic's, no candidate is worth a pass of the writer
UNREAD = 1.0  # the surprise that such a candidate is taken to have


class Blend(NamedTuple):
    """The weights of a logistic regression on validation labels, as `experiments/reading.py score` prints them."""

    critic: float  # of its log odds
    surprise: float  # of the writer's mean loss for a piece, in nats
    bias: float

    def __call__(self, chance: float, surprise: float) -> float:
        """Return the chance that a reader accepts the candidate."""
        log_odds = math.log((chance + 1e-9) / (1 - chance + 1e-9))
        return (1 + math.tanh((self.critic * log_odds + self.surprise * surprise + self.bias) / 2)) / 2

"""Decoding in which no draft is written twice.

The first draft takes the likeliest piece each time. Each later one leaves an earlier draft at the fork where that
costs least, give or take some noise, and goes on from there. So it pays only for the pieces after its fork.
"""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import torch

from lightning_upsa.states.noise import Noise
from lightning_upsa.text.tokens import is_word
from lightning_upsa.writers.protocol import Draft, Request
from lightning_upsa.writers.tree import Path

KEPT = 200  # the pieces whose probability is remembered at each place. Any other counts as the last of them.
CROWDING = 0.7  # what a fork costs for each one that was taken at the same place
LATENESS = 1.0  # and for lying at the end, where little can still change
ARTICLES = {"a", "an", "the"}
FARTHEST = 7.0  # no draft is worth more doubt


@dataclass(frozen=True)
class Lane:
    """A draft in the making."""

    path: Path  # with the question
    text: str = ""
    doubt: float = 0.0
    ended: bool = False
    strain: float = 0.0


@dataclass
class Forks:
    """The drafts of one request."""

    request: Request
    question: Path
    state: Any  # the reader's
    spell: Callable[[Path], tuple[str, bool]]  # the text of an answer's pieces, and whether they end it
    noise: Noise
    temperature: float
    longest: int  # in pieces
    likeliest: dict[Path, dict[int, float]] = field(default_factory=dict)  # after each path that was read
    untaken: dict[Lane, float] = field(default_factory=dict)  # with their costs
    taken: Counter[int] = field(default_factory=Counter)  # at each place

    def __post_init__(self) -> None:
        self.untaken[Lane(self.question)] = 0

    def fork(self) -> Lane | None:
        if not self.untaken:
            return None
        lane = min(self.untaken, key=lambda lane: self.untaken[lane] + CROWDING * self.taken[len(lane.path)])
        self.taken[len(lane.path)] += 1
        del self.untaken[lane]
        return lane

    def follow(self, lane: Lane) -> Lane | Draft | None:
        """As far as has been read. A lane that runs on too long, or has no way on, is dropped."""
        while not lane.ended:
            if lane.path not in self.likeliest:
                return lane if len(lane.path) - len(self.question) < self.longest else None
            if not (options := self._options(lane)):
                return None
            self._note(lane, options)
            lane = options[0]
        return Draft(lane.text, lane.doubt, lane.strain)

    def surprise(self, path: Path) -> tuple[float, float]:
        """At the last piece of a path, and how much of it the likeliest piece would have saved."""
        known = self.likeliest[path[:-1]]
        score = known.get(path[-1], min(known.values()))
        return -score, max(known.values()) - score

    def _options(self, lane: Lane) -> list[Lane]:
        """Best first."""
        scored, best, steering = [], -math.inf, self.request.steering
        for piece, logit in islice(self.likeliest[lane.path].items(), steering.width):
            text, ended = self.spell((*lane.path[len(self.question) :], piece))
            score = logit + steering.bias(lane.text, text) + (steering.ending(text) if ended else 0)
            if score > -math.inf:
                scored.append((score, (*lane.path, piece), text, ended))
            best = max(best, logit if score == -math.inf else score)  # to be kept from a piece is cause for doubt
        scored.sort(reverse=True)
        return [
            Lane(path, text, lane.doubt + best - score, ended, lane.strain + self.surprise(path)[1])
            for score, path, text, ended in scored
        ]

    def _note(self, lane: Lane, options: list[Lane]) -> None:
        """A fork is worth taking between two words. One between marks or articles, or within a word, is not."""

        def new_word(option: Lane) -> str:
            added = option.text[len(lane.text) :]
            return added.strip().casefold() if is_word(added) and (added[0] in " '" or not lane.text) else ""

        if not (word := new_word(options[0])):
            return
        distinct = {new_word(one): one for one in reversed(options) if one.doubt < FARTHEST}
        others = [one for other, one in distinct.items() if other not in ("", word) and not {word, other} <= ARTICLES]
        pieces = torch.tensor([[one.path[-1] for one in others]], dtype=torch.long)
        luck = self.noise.gumbel(lane.text, pieces)[0].tolist()
        late = LATENESS * len(lane.text) / len(self.request.text)
        self.untaken |= {
            one: one.doubt + late - self.temperature * draw for one, draw in zip(others, luck, strict=True)
        }

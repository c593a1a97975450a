"""What the critic knows of a single correction."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz.distance import OSA

from lightning_upsa.english.frequencies import frequencies
from lightning_upsa.english.mistakes import ARTICLES
from lightning_upsa.objective.signals import Pair, Values
from lightning_upsa.scorers.causal import CausalScorer
from lightning_upsa.text.mends import Mend, mended, units
from lightning_upsa.text.surface import untokenised
from lightning_upsa.writers.protocol import Surprise

REACH = 2  # how many units past a correction the writer reads
USUAL = 6  # nats by which a writer prefers its own correction, for one that cannot tell
SLIPS = ("spelling", "confusion", "spacing", "apostrophe", "repetition", "form")  # seldom a matter of taste


class Case(NamedTuple):
    """A correction, and the writer's others, which are taken as made while this one is weighed."""

    source: str
    mend: Mend
    drafted: Sequence[Mend]

    def texts(self, reach: int | None = None) -> tuple[list[str], bool]:
        """The sentence with it and without it, as far as `reach`, and whether that is to the end."""
        others = [other for other in self.drafted if not other.meets(self.mend)]
        stops = [unit.stop for unit in units(self.source) if unit.start >= self.mend.stop]
        free = [stop for stop in stops if not any(other.start < stop < other.stop for other in others)]
        stop = free[reach - 1] if reach and len(free) > reach else None
        others = [other for other in others if stop is None or other.start < stop]
        return [untokenised(mended(self.source[:stop], own)) for own in ([*others, self.mend], others)], stop is None


@dataclass(frozen=True)
class Evidence:
    scorer: CausalScorer
    surprises: Callable[[Sequence[Pair]], Sequence[Sequence[Surprise]]]

    def __call__(self, cases: Sequence[Case]) -> list[Values]:
        # Two halves of a rewording each look needed once the other is made, so each is weighed alone as well.
        gains = self._gains([*cases, *(case._replace(drafted=()) for case in cases)])
        return [*map(_values, cases, self._margins(cases), gains, gains[len(cases) :])]

    def _margins(self, cases: Sequence[Case]) -> list[float | None]:
        """By how many nats the writer prefers each. None from a writer that cannot tell."""
        cut = [case.texts(REACH) for case in cases]
        read = iter(
            self.surprises([(c.source, text) for c, (texts, _) in zip(cases, cut, strict=True) for text in texts])
        )
        found: list[float | None] = []
        for _, whole in cut:
            made, left = (next(read)[: None if whole else -1] for _ in range(2))
            found.append(sum(one.nats for one in left) - sum(one.nats for one in made) if made or left else None)
        return found

    def _gains(self, cases: Sequence[Case]) -> list[float]:
        """The same for a small model, which has not seen the sentence before and so does not copy its errors."""
        pairs = [case.texts()[0] for case in cases]
        scores = {
            text: float(own.sum())
            for text, own in self.scorer.scores([text for pair in pairs for text in pair]).items()
        }
        return [scores[made] - scores[left] for made, left in pairs]


def _values(case: Case, margin: float | None, gain: float, alone: float) -> Values:
    mend = case.mend
    old, new = case.source[mend.start : mend.stop].strip().lower(), mend.new.strip().lower()
    sound = {old, new} == {"a", "an"}  # a rule vouches for it, as the writer does for its own
    ruled = (mend.kind == "repetition" and old in ARTICLES) or (old.replace(" ", "") == new != old and gain > 0)
    vouched = sound or ruled or mend in case.drafted
    values = {
        mend.kind: 1.0,
        "gain": _squashed(gain),
        "margin": _squashed(USUAL * vouched if margin is None else margin),
    }
    values |= {"unvouched": not vouched, "slip": vouched and (sound or mend.kind in SLIPS), "sound": sound}
    values |= {"removes": not new, "adds": not old, "comma": (old, new) == ("", ",")}
    values["alone"] = _squashed(alone)
    values["opening"] = mend.kind == "capital" and not mend.start
    values["ruled_gain"] = values["gain"] * (sound or mend.kind == "spacing")  # where a writer is a poor judge
    if mend.kind == "spelling":
        values["known"] = (not vouched) * math.log10(1 + 1e8 * frequencies().get(old, 0))
        values["distance"] = OSA.distance(old, new) - 1
        values["typo"] = vouched and not values["distance"]
        if values["typo"]:  # the small model has met a common misspelling so often that it may prefer it
            values["alone"] = max(values["alone"], 0)
    return values


def _squashed(nats: float) -> float:
    return math.asinh(nats / 3)

"""The chance that a reader accepts a paraphrase: a logistic model, fitted by experiments/critic/fit.py."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lightning_upsa.objective.signals import Pair, Signals, Values

COEFFICIENTS = Path(__file__).with_name("critic.json")


class Verdict(NamedTuple):
    good: float
    wrong: float  # the rest is the chance that it is awkward or trivial


def verdicts(signals: Signals, pairs: Sequence[Pair], origins: Sequence[Mapping[str, float]]) -> list[Verdict]:
    """`origins` are signals that only a candidate's proposer knows."""
    return [verdict(values | dict(origin)) for values, origin in zip(signals(pairs), origins, strict=True)]


def verdict(values: Values) -> Verdict:
    kind = "writer" if "surprise" in values else "full" if "entailment" in values else "light"
    odds = {
        label: math.exp(sum(weight * values.get(name, name == "bias") for name, weight in weights.items()))
        for label, weights in _coefficients()[kind].items()
    }
    return Verdict(odds["good"] / sum(odds.values()), odds["wrong"] / sum(odds.values()))


@cache
def _coefficients() -> dict[str, dict[str, Values]]:
    return json.loads(COEFFICIENTS.read_bytes())

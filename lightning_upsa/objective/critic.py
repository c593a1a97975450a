"""The chance that a reader accepts a rewrite: logistic models, fitted by experiments/critic/fit.py."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from lightning_upsa.objective.signals import Pair, Signals, Values

COEFFICIENTS = Path(__file__).with_name("critic.json")


def confidences(signals: Signals, pairs: Sequence[Pair], origins: Sequence[Mapping[str, float]]) -> list[float]:
    """`origins` are signals that only a candidate's proposer knows."""
    return [_confidence(values | dict(origin)) for values, origin in zip(signals(pairs), origins, strict=True)]


def _confidence(values: Values) -> float:
    kind = "writer" if "surprise" in values else "full" if "entailment" in values else "light"
    return chance(kind, values)


def chance(kind: str, values: Values) -> float:
    odds = sum(weight * values.get(name, name == "bias") for name, weight in _coefficients()[kind].items())
    return 1 / (1 + math.exp(-odds))


@cache
def _coefficients() -> dict[str, Values]:
    return json.loads(COEFFICIENTS.read_bytes())

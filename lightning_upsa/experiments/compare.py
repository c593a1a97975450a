"""Search one benchmark under several settings, and compare each with the first."""

import logging
from collections.abc import Mapping
from typing import Any

from lightning_upsa.config import Config
from lightning_upsa.errors import UpsaError
from lightning_upsa.experiments.search import compared, search
from lightning_upsa.files import Benchmark
from lightning_upsa.runs.run import Run
from lightning_upsa.training.pipelines import prepared

log = logging.getLogger(__name__)


def compare(
    run: Run | None, store: Run, variants: Mapping[str, Config], benchmark: Benchmark, meaning: int
) -> dict[str, Any]:
    if len({config.task for config in variants.values()}) > 1:
        raise UpsaError("the variants are of different tasks, whose scores cannot be compared: keep to one")
    stages = {}
    for name, config in variants.items():
        log.info("Searching: %s.", name)
        stages[name] = search(store, prepared(run, config), benchmark)
    first, *others = stages
    return {
        "baseline": first,
        "variants": {
            name: compared(stages[name], stages[first], benchmark, meaning, variants[first]) for name in others
        },
    }

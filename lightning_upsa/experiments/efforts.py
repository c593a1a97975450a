"""Time the efforts beside a prompted model, all on the same texts."""

import gc
import time
from collections.abc import Sequence
from typing import Any

from lightning_upsa.config import Config, resolve
from lightning_upsa.config.efforts import Effort
from lightning_upsa.experiments import probes
from lightning_upsa.experiments.probes import timing
from lightning_upsa.experiments.prompted import Prompted
from lightning_upsa.models.devices import device_of
from lightning_upsa.runs.run import Run
from lightning_upsa.training.pipelines import prepared


def bench_efforts(
    run: Run | None, config: Config, texts: Sequence[str], efforts: Sequence[Effort], rival: str
) -> dict[str, Any]:
    """The peak of memory is the process's so far, so the rival comes last."""
    device, found = device_of(config.trainer), dict[str, dict[str, Any]]()

    def measure(name: str, effort: Effort | None) -> dict[str, Any]:
        started = time.perf_counter()
        system = prepared(run, resolve(config, {"effort": effort})) if effort else Prompted(name, device.type)
        loading = time.perf_counter() - started
        speed, _ = timing(name, system, texts)
        return {"seconds": len(texts) / speed, "loading_seconds": loading, "peak_memory_gb": probes.peak_memory()}

    for name, effort in (*((effort, effort) for effort in efforts), (rival, None)):
        found[name] = measure(name, effort)
        gc.collect()
    timed = {name: own | {"times_rival": own["seconds"] / found[rival]["seconds"]} for name, own in found.items()}
    return {"efforts": timed, "texts": len(texts), "hardware": probes.hardware(device)}

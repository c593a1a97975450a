"""Time the efforts beside a prompted model, each in a new process."""

import logging
import multiprocessing
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import suppress
from functools import partial
from typing import Any

import psutil

from lightning_upsa.config import Config, resolve
from lightning_upsa.config.efforts import Effort
from lightning_upsa.storage.revisions import pin_revision
from lightning_upsa.storage.runs.run import Run
from lightning_upsa.training import machine

log = logging.getLogger(__name__)

COUNTED = 8  # texts whose arithmetic is counted, which is slow


def bench_efforts(
    run: Run | None, config: Config, texts: Sequence[str], efforts: Sequence[Effort], rival: str
) -> dict[str, Any]:
    """Return the time, memory and arithmetic of each effort and of the `rival`."""
    from lightning_upsa.evaluation import probes
    from lightning_upsa.models.devices import device_of, is_mixed

    systems: dict[str, tuple[Any, Sequence[str]]] = {one: (partial(_load_effort, run, one), texts) for one in efforts}
    systems[rival] = partial(_load_rival, rival, 4), texts
    measurements = {name: _measure_in_new_process(name, make, config, own) for name, (make, own) in systems.items()}
    peaks = probes.peaks(device := device_of(config.trainer), is_mixed(config.trainer))
    for own in measurements.values():
        own["times_rival"] = own["seconds_each"] / measurements[rival]["seconds_each"]
        own["share_of_peak"] = probes.least_seconds(own["operations_each"], peaks) / own["seconds_each"]
    return {"efforts": measurements, "texts": len(texts), "peaks": peaks, "hardware": probes.hardware(device)}


def _load_effort(run: Run | None, effort: Effort, config: Config) -> Any:
    from lightning_upsa.training.pipelines import build_pipeline

    return build_pipeline(run, resolve(config, {"effort": effort}))


def _load_rival(name: str, beams: int, config: Config) -> Any:
    from lightning_upsa.evaluation.prompted import PromptedModel
    from lightning_upsa.models.devices import device_of

    return PromptedModel(pin_revision(name, config.revisions), device_of(config.trainer).type, beams)


def _measure_in_new_process(name: str, make: Any, config: Config, texts: Sequence[str]) -> dict[str, Any]:
    """Return the figures of `_measure`, run in a new process, with the peak memory of it and its children."""
    log.info("Timing %s on %d sentences.", name, len(texts))
    peak, others = 0, {*psutil.Process().children(recursive=True)}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        job = pool.submit(_measure, make, config, texts, time.time())
        while wait([job], 1).not_done:
            peak = max(peak, sum(map(_memory, {*psutil.Process().children(recursive=True)} - others)))
    return job.result() | {"peak_memory_gb": peak / 1e9}


def _memory(process: psutil.Process) -> int:
    """Return a process's memory in bytes. Where the system can tell, what forked processes share counts once."""
    with suppress(psutil.Error):
        return getattr(process.memory_full_info() if psutil.LINUX else None, "pss", process.memory_info().rss)
    return 0


def _measure(make: Any, config: Config, texts: Sequence[str], started: float) -> dict[str, Any]:
    """Return the cold start, the time and the operation counts of the system that `make` loads."""
    machine.tune()
    machine.skip_spacy()
    from lightning_upsa.evaluation import probes
    from lightning_upsa.tasks.pipeline.shards import shards

    (system := make(config)).outputs(texts[:1])
    cold, started = time.time() - started, time.perf_counter()
    for shard in shards(texts, len(texts), config, shown=False):
        system.outputs(shard)
    seconds, few = time.perf_counter() - started, probes.sample(texts, COUNTED)
    counts = probes.operations(partial(system.outputs, few))
    return {
        "rows": len(texts),
        "seconds": seconds,
        "seconds_each": seconds / len(texts),
        "cold_start_seconds": cold,
        "operations_each": {kind: count / len(few) for kind, count in counts.items()},
    }

"""Time the search against the plain way of doing it, in one process and with one checkpoint."""

import logging
import os
import platform
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from lightning_upsa.config import Config, resolve
from lightning_upsa.data.datamodule import held_out
from lightning_upsa.data.files import Benchmark
from lightning_upsa.data.run import Run
from lightning_upsa.models.plain_scorer import PlainScorer
from lightning_upsa.models.pretrained.prompted import Prompted
from lightning_upsa.stages.engine import Engine
from lightning_upsa.stages.evaluate import evaluate
from lightning_upsa.stages.train_lm import load_sentences

log = logging.getLogger(__name__)

PLAIN_ROWS = 30


def bench(run: Run, config: Config, benchmark: Benchmark | None, rows: int, rival: str | None = None) -> dict[str, Any]:
    """With no benchmark it searches the sentences held out of training, and does not compare quality."""
    config = resolve(config.model_dump(), {"models": Config().models.model_dump()})  # the baseline is the LSTM's
    if benchmark is None:
        corpus = load_sentences(run.lm)
        texts = corpus[held_out(len(corpus)).nonzero()[0][:rows].tolist()]["text"]
    else:
        benchmark = benchmark.head(rows)
        texts = benchmark.sources
    # The baselines are too slow for every row, so they get a few with the same spread of lengths.
    stride = max(len(texts) // PLAIN_ROWS, 1)
    few = sorted(texts, key=lambda text: len(text.split()))[stride // 2 :: stride]
    exact = resolve(config.model_dump(), {"search.mode": "exact"})
    plain = resolve(exact.model_dump(), {"search.batch_size": 1})
    modes: dict[str, tuple[Engine | Prompted, Sequence[str]]] = {
        "plain": (Engine(run, plain, scorer=PlainScorer), few),
        "exact": (Engine(run, exact), texts),
        "default": (Engine(run, config), texts),
    }
    if rival:
        modes["paraphrase"] = (Engine(run, resolve(config.model_dump(), "paraphrase")), texts)
        modes[rival] = (Prompted(rival, "cuda" if _on_gpu(config) else "cpu"), few)
    timed = {name: timing(name, engine, inputs) for name, (engine, inputs) in modes.items()}
    speeds = {name: speed for name, (speed, _) in timed.items()}
    result = {
        "speedup": speeds["default"] / speeds["plain"],
        "sentences_per_second": speeds,
        "rows": {name: len(inputs) for name, (_, inputs) in modes.items()},
        "steps": config.search.steps,
        "top_k": config.edits.top_k,
        "peak_memory_gb": _peak_memory(),
        "hardware": _hardware(config),
    }
    if benchmark is not None:
        result["quality"] = evaluate(benchmark, timed["default"][1], against=timed["exact"][1])
    return result


def timing(name: str, engine: Engine | Prompted, texts: Sequence[str]) -> tuple[float, list[str]]:
    """Sentences a second, and the outputs."""
    log.info("Timing %s on %d sentences.", name, len(texts))
    engine.outputs(texts[:1])  # first calls pay for lazy set-up
    started = time.perf_counter()
    outputs = engine.outputs(texts)
    return len(texts) / (time.perf_counter() - started), outputs


def _peak_memory() -> float | None:
    if sys.platform == "win32":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def _on_gpu(config: Config) -> bool:
    return torch.cuda.is_available() and config.trainer.accelerator != "cpu"


def _hardware(config: Config) -> str:
    if _on_gpu(config):
        return torch.cuda.get_device_name()
    info = Path("/proc/cpuinfo")
    names = [line for line in info.read_text().splitlines() if line.startswith("model name")] if info.exists() else []
    return f"{names[0].partition(': ')[2] if names else platform.processor()}, {os.cpu_count()} cores"

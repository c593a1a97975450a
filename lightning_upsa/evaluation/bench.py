"""Time the search against a plain implementation that uses the same checkpoint."""

import multiprocessing
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import torch

from lightning_upsa.config import Config, resolve
from lightning_upsa.evaluation import probes
from lightning_upsa.evaluation.evaluate import evaluate
from lightning_upsa.evaluation.plain_scorer import PlainModels
from lightning_upsa.evaluation.probes import timing
from lightning_upsa.evaluation.prompted import PromptedModel
from lightning_upsa.models.devices import device_of, is_mixed
from lightning_upsa.models.loading.cache import ModelCache
from lightning_upsa.storage.revisions import pin_revision
from lightning_upsa.storage.runs.corpus import load_sentences
from lightning_upsa.storage.runs.run import Run
from lightning_upsa.storage.tables import Benchmark
from lightning_upsa.tasks.pipeline.pipeline import Pipeline
from lightning_upsa.training import machine
from lightning_upsa.training.datamodule import held_out
from lightning_upsa.training.pipelines import build_pipeline

PLAIN_ROWS, EXACT_ROWS = 30, 256  # the baselines are too slow for every row


def bench(
    run: Run,
    config: Config,
    benchmark: Benchmark | None,
    rows: int,
    rival: str | None,
    processes: int,
    guides: Mapping[str, dict[str, Any]],
) -> dict[str, Any]:
    """Return the speeds and the profile. With no benchmark it searches held-out sentences, and compares no quality."""
    guided = resolve(config, {"models": Config().models.model_dump()})  # the baseline is the LSTM's
    config = resolve(guided, {"guide": {"k": 0, "beams": 0}})
    if benchmark is None:
        corpus = load_sentences(run.lm)
        texts = corpus["text"].take(held_out(len(corpus)).nonzero()[0][:rows]).to_pylist()
    else:
        benchmark = benchmark.head(rows)
        texts = benchmark.sources
    few, some = probes.sample(texts, PLAIN_ROWS), texts[:EXACT_ROWS]
    exact = resolve(config, {"search.mode": "exact"})
    plain = resolve(exact, {"search.batch_size": 1})
    default = build_pipeline(run, config)
    modes: dict[str, tuple[Pipeline | PromptedModel, Sequence[str]]] = {
        "plain": (Pipeline(PlainModels(ModelCache(run), plain)), few),
        "exact": (build_pipeline(run, exact), some),
        "default": (default, texts),
    }
    for name, settings in guides.items():
        modes[f"default, with {name}"] = (build_pipeline(run, resolve(guided, settings)), texts)
    device = device_of(config.trainer)
    if rival:
        modes[rival] = (PromptedModel(pin_revision(rival, config.revisions), device.type), few)
    timed = {name: timing(name, system, inputs) for name, (system, inputs) in modes.items()}
    speeds = {name: speed for name, (speed, _) in timed.items()}
    counts = {name: len(inputs) for name, (_, inputs) in modes.items()}
    if processes > 1:
        name = f"default, as {processes} processes"
        speeds[name], counts[name] = _speed_of_processes(run, config, texts, processes), processes * len(texts)
    search, default.forks = partial(default.outputs, some), False  # the probes see only their own process
    work, peaks = probes.operations(search), probes.peaks(device, is_mixed(config.trainer))
    rate, least = speeds["default"] / len(some), probes.least_seconds(work, peaks)
    result = {
        "speedup": speeds["default"] / speeds["plain"],
        "sentences_per_second": speeds,
        "rows": counts,
        "steps": config.search.steps,
        "top_k": config.edits.top_k,
        "peak_memory_gb": probes.peak_memory(),
        "hardware": probes.hardware(device),
        "profile": probes.profile(search),
        "gflops": sum(work.values()) * rate / 1e9,
        "peak_gflops": (sum(work.values()) / least if least else peaks["float"]) / 1e9,
        "training_tokens_per_second": probes.training_rate(run, config),
        "cold_start_seconds": probes.cold_start(run, config, texts[0]),
    }
    if benchmark is not None:
        ours = timed["default"][1][:EXACT_ROWS]
        result["quality"] = evaluate(benchmark.head(EXACT_ROWS), ours, against=timed["exact"][1])
    return result


def _speed_of_processes(run: Run, config: Config, texts: Sequence[str], count: int) -> float:
    """Return the sentences a second of CPU processes that each search all of `texts`, once all have loaded."""
    config, context = resolve(config, {"trainer.accelerator": "cpu"}), multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(count, context) as pool:
        ready = manager.Barrier(count)
        jobs = [pool.submit(_seconds, run, config, texts, ready) for _ in range(count)]
        return count * len(texts) / max(job.result() for job in jobs)


def _seconds(run: Run, config: Config, texts: Sequence[str], ready: Any) -> float:
    """Return the seconds that one process takes over the texts, once all have reached the barrier `ready`."""
    machine.tune()
    torch.set_num_threads(max((os.cpu_count() or 1) // ready.parties, 1))
    (system := build_pipeline(run, config)).outputs(texts[:1])
    ready.wait(timeout=600)
    return len(texts) / timing("one process", system, texts)[0]

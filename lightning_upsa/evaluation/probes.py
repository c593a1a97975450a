"""Measurements for the speed bench: where time and memory go, and what the machine can do."""

import logging
import math
import os
import platform
import re
import subprocess
import sys
import threading
import time
import timeit
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from lightning_upsa.config import Config
from lightning_upsa.models.kernels.int8 import BoundedLinear, has_int8
from lightning_upsa.models.kernels.linear import speed_up
from lightning_upsa.models.lm import BidirectionalLstm
from lightning_upsa.storage.runs.corpus import load_sentences
from lightning_upsa.storage.runs.run import Run

PACKAGE = Path(__file__).parent.parent


log = logging.getLogger(__name__)


def sample(texts: Sequence[str], count: int) -> list[str]:
    """Return about `count` of the texts, with the same spread of lengths."""
    stride = max(len(texts) // count, 1)
    return sorted(texts, key=lambda text: len(text.split()))[stride // 2 :: stride]


def timing(name: str, system: Any, texts: Sequence[str]) -> tuple[float, list[str]]:
    """Return the sentences a second, and the outputs."""
    log.info("Timing %s on %d sentences.", name, len(texts))
    system.outputs(texts[:1])  # first calls pay for lazy set-up
    started = time.perf_counter()
    outputs = system.outputs(texts)
    return len(texts) / (time.perf_counter() - started), outputs


def profile(work: Callable[[], object]) -> dict[str, float]:
    """Return the share of time in each of the package's files, with the libraries that it calls, by sampling."""
    seen, done, worker = Counter[str](), threading.Event(), threading.get_ident()

    def sample() -> None:
        while not done.wait(0.002):
            frame: Any = sys._current_frames()[worker]
            while not frame.f_code.co_filename.startswith(str(PACKAGE)):
                frame = frame.f_back
            seen[Path(frame.f_code.co_filename).relative_to(PACKAGE).as_posix()] += 1

    (sampler := threading.Thread(target=sample)).start()
    try:
        work()
    finally:
        done.set()
        sampler.join()
    return {name: count / seen.total() for name, count in seen.most_common(8)}


def operations(work: Callable[[], object]) -> dict[str, int]:
    """Return the number of operations in matrix products, in floating point and in 8 bits."""
    packed = getattr(torch.ops.mkldnn, "_linear_pointwise", None)
    small = getattr(torch.ops.quantized, "linear_with_input_q_dq_qweight_dq_output_fp32", None)
    formulas = dict.fromkeys((packed, small), lambda x, *_, out_shape, **__: 2 * math.prod(x) * out_shape[-1])
    with FlopCounterMode(display=False, custom_mapping=formulas) as counter:
        work()
    int8 = counter.get_flop_counts().get("Global", {}).get(small, 0)
    return {"float": counter.get_total_flops() - int8, "int8": int8}


def peaks(device: torch.device, mixed: bool) -> dict[str, float]:
    """Return the operations a second, in the best of some large products, by the kernels that the search uses."""
    size = 1024 if device.type == "cpu" else 8192
    matrix, layers = torch.ones(size, size, device=device), nn.Sequential(nn.Linear(size, size, device=device))
    kernels: dict[str, nn.Module] = {"float": layers} | ({"int8": BoundedLinear(layers[0])} if has_int8(device) else {})
    speed_up(layers.requires_grad_(False), device, mixed)
    work = {kind: lambda kernel=kernel: kernel(matrix)[0, 0].item() for kind, kernel in kernels.items()}
    return {kind: 2 * size**3 / min(timeit.repeat(product, number=1, repeat=20)) for kind, product in work.items()}


def least_seconds(counts: Mapping[str, float], rates: Mapping[str, float]) -> float:
    """Return the seconds that some `operations` would take at the machine's `peaks`."""
    return sum(counts[kind] / rate for kind, rate in rates.items())


def training_rate(run: Run, config: Config, batches: int = 30) -> float:
    """Return the tokens a second, each read in both directions, for a copy of the run's language model."""
    # Imported late, so that they are no part of an effort's memory or start.
    from datasets import Dataset

    from lightning_upsa.training.datamodule import DataModule
    from lightning_upsa.training.lm import LanguageModel
    from lightning_upsa.training.trainers import make_trainer, training_precision

    corpus, size = Dataset(load_sentences(run.lm), fingerprint=run.lm.id), run.lm.inputs["lm"]["batch_size"]
    rows = corpus.shuffle(0, keep_in_memory=True).take(min(batches * size, len(corpus)))
    model = LanguageModel.from_network(BidirectionalLstm.load(run.lm.path)).train().requires_grad_(True)
    precision = training_precision(config)
    trainer = make_trainer(config, max_epochs=1, limit_val_batches=0, precision=precision, log_every_n_steps=1)
    data, started = DataModule(model.collate, size, train=rows), time.perf_counter()
    trainer.fit(model, data)
    return (sum(rows["length"]) + len(rows)) / (time.perf_counter() - started)


def cold_start(run: Run, config: Config, text: str) -> float:
    """Return the seconds that a new process takes to paraphrase one sentence."""
    command = [sys.executable, "-m", "lightning_upsa", "paraphrase", f"--run={run.path}", f"--text={text}"]
    command += ["--set", f"allow={config.allow}", "--set", f"trainer.accelerator={config.trainer.accelerator}"]
    started = time.perf_counter()
    subprocess.run(command, capture_output=True, check=True)
    return time.perf_counter() - started


def peak_memory() -> float | None:
    """Return the most memory that this process has held, in GB, or None where the system does not tell."""
    status = Path("/proc/self/status")
    if status.exists() and (kibibytes := re.search(r"VmHWM:\s*(\d+)", status.read_text())):
        return int(kibibytes[1]) * 1024 / 1e9
    peak = getattr(psutil.Process().memory_info(), "peak_wset", None)  # on Windows
    return peak and peak / 1e9


def hardware(device: torch.device) -> str:
    """Return the name of the GPU or the processor."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type == "mps":
        return subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
    info = Path("/proc/cpuinfo")
    names = [line for line in info.read_text().splitlines() if line.startswith("model name")] if info.exists() else []
    return f"{names[0].partition(': ')[2] if names else platform.processor()}, {os.cpu_count()} cores"

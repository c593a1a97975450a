"""Score a system's outputs for a benchmark, always beside the task's trivial baseline."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lightning_upsa.config import Config
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.revisions import pin_revision
from lightning_upsa.storage.tables import Benchmark, Reading, read_lines, read_table
from lightning_upsa.tasks.metrics import intervals
from lightning_upsa.tasks.metrics.meaning import MODEL, load_judge, score_entailed, score_meaning
from lightning_upsa.tasks.metrics.pooled import Pooled

SEED = 0  # fixed, so that every system meets the same resamples and is judged on the same rows

Samples = dict[str, np.ndarray]  # by metric


def evaluate(
    benchmark: Benchmark,
    outputs: Sequence[str],
    against: Sequence[str] | None = None,
    meaning: int = 0,
    config: Config | None = None,
) -> dict[str, Any]:
    """Return scores and 95% intervals for `outputs` and the baselines, ready to be written as JSON.

    Under `over` is the paired gain over each baseline.
    `against` adds a second system's scores and the paired difference from it.
    `meaning` is the number of randomly chosen rows to show to the entailment judge.
    `config` gives the task, which is otherwise paraphrasing.
    """
    config, sources = config or Config(), benchmark.sources
    task = config.task_class
    baselines = task.baselines(benchmark, config.options)
    systems = {"outputs": outputs, **baselines} | ({} if against is None else {"against": against})
    _check(len(sources), systems, meaning)

    judged: dict[str, dict[str, Any]] = {}
    if meaning:  # first, so that a judge that cannot load is reported at once
        sample = np.random.default_rng(SEED).permutation(len(sources))[:meaning]
        inputs = [sources[row] for row in sample]
        judge = load_judge(config.trainer, pin_revision(MODEL, config.revisions))
        score = score_entailed if task.may_omit else score_meaning
        verdicts = {name: score(inputs, [texts[row] for row in sample], judge) for name, texts in systems.items()}
        judged = _summarise({name: _samples(scores, inputs) for name, scores in verdicts.items()})

    samples = {name: _samples(task.metrics(benchmark, texts), sources) for name, texts in systems.items()}
    summaries = _summarise(samples)
    for name, extra in judged.items():
        summaries[name]["intervals"] |= extra.pop("intervals")
        summaries[name] |= extra

    main = list(task.main_metrics) or list(summaries["outputs"])[:1]
    result = summaries.pop("outputs") | {"rows": len(sources), "main": main, "baselines": list(baselines)}
    result["over"] = {name: _summary(_difference(samples["outputs"], samples[name])) for name in baselines}
    if meaning:
        result["meaning_rows"] = len(sample)
    # What two results must share to be comparable
    signature = f"{task.signature()}|{intervals.SIGNATURE}|seed:{SEED}|judge:{MODEL if meaning else 'none'}"
    return result | summaries | {"signature": signature}


def read_outputs(path: Path, reading: Reading) -> list[str]:
    """Return a text file's lines, blank ones included, or one column of a table."""
    if path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv", ".jsonl")):
        return read_table(path, reading).texts
    return read_lines(path, reading.encoding)


def _check(rows: int, systems: dict[str, Sequence[str]], meaning: int) -> None:
    if rows == 0:
        raise UpsaError("The benchmark has no rows. Give one with at least one source and its reference.")
    if meaning < 0:
        raise UpsaError(f"--meaning is {meaning}. Give the number of rows to judge, or 0 for none.")
    for name, texts in systems.items():
        if len(texts) != rows:
            raise UpsaError(
                f"The row counts differ: {rows:,} in the benchmark and {len(texts):,} in --{name}. Give one output "
                "for each row, in order, or add --rows N to score only the first N."
            )


def _summarise(samples: dict[str, Samples]) -> dict[str, Any]:
    """Return each system's scores and intervals, and those of the paired difference if there is an `against`."""
    if "against" in samples:
        samples = samples | {"difference": _difference(samples["outputs"], samples["against"])}
    return {name: _summary(own) for name, own in samples.items()}


def _summary(samples: Samples) -> dict[str, Any]:
    bounds = {key: intervals.bounds(found[1:]).tolist() for key, found in samples.items()}
    return {key: float(found[0]) for key, found in samples.items()} | {"intervals": bounds}


def _difference(one: Samples, other: Samples) -> Samples:
    return {key: found - other[key] for key, found in one.items()}


def _samples(scores: Mapping[str, np.ndarray | Pooled], sources: Sequence[str]) -> Samples:
    """Return each metric's value on the rows as they are, followed by its value on each bootstrap resample."""
    pooled = {
        k: s if isinstance(s, Pooled) else Pooled(np.array(s, float)[:, None], lambda means: means[:, 0])
        for k, s in scores.items()
    }
    counts = np.hstack([metric.counts for metric in pooled.values()])
    means = np.vstack([counts.mean(0), intervals.resampled_means(counts, sources, SEED)])
    parts = np.hsplit(means, np.cumsum([metric.counts.shape[1] for metric in pooled.values()]))
    return {key: metric.score(part) for (key, metric), part in zip(pooled.items(), parts, strict=False)}

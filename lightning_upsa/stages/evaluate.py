"""Score a system's paraphrases of a benchmark, always beside the baseline of copying the input."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lightning_upsa.data.files import Benchmark, read_lines, read_table
from lightning_upsa.errors import UpsaError
from lightning_upsa.metrics import bleu, intervals
from lightning_upsa.metrics.meaning import MODEL, score_meaning
from lightning_upsa.metrics.paraphrase import score_rows
from lightning_upsa.metrics.rouge import SIGNATURE as ROUGE_SIGNATURE

SEED = 0  # fixed, so that every system meets the same resamples and is judged on the same rows

Scores = dict[str, np.ndarray]  # metric -> a value for each row


def evaluate(
    benchmark: Benchmark,
    outputs: Sequence[str],
    against: Sequence[str] | None = None,
    meaning: int = 0,
    rouge: bool = True,
) -> dict[str, Any]:
    """Means and 95% intervals for `outputs` and for copying, ready to be written as JSON.

    `against` adds a second system's scores and the paired difference from it.
    `meaning` is the number of randomly chosen rows to show to the entailment judge.
    """
    sources = benchmark.sources
    systems = {"outputs": outputs, "copy": sources} | ({} if against is None else {"against": against})
    _check(len(sources), systems, meaning)

    judged: dict[str, dict[str, Any]] = {}
    if meaning:  # first, so that a judge that cannot load is reported at once
        sample = np.random.default_rng(SEED).permutation(len(sources))[:meaning]
        inputs = [sources[row] for row in sample]
        verdicts = {name: score_meaning(inputs, [texts[row] for row in sample]) for name, texts in systems.items()}
        judged = _summarise(verdicts, inputs)

    scores = {name: score_rows(sources, texts, benchmark.references, rouge) for name, texts in systems.items()}
    summaries = _summarise(scores, sources)
    for name, extra in judged.items():
        summaries[name]["intervals"] |= extra.pop("intervals")
        summaries[name] |= extra

    result = summaries.pop("outputs") | {"rows": len(sources)}
    if meaning:
        result["meaning_rows"] = len(sample)
    return result | summaries | {"signature": _signature(rouge, meaning)}


def read_outputs(path: Path) -> list[str]:
    """A text file's lines, blank ones included, or the `paraphrase` column of a table."""
    if path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv", ".jsonl")):
        return read_table(path, "paraphrase").texts
    return read_lines(path)


def _check(rows: int, systems: dict[str, Sequence[str]], meaning: int) -> None:
    if rows == 0:
        raise UpsaError("The benchmark has no rows. Give one with at least one source and its reference.")
    if meaning < 0:
        raise UpsaError(f"--meaning is {meaning}. Give the number of rows to judge, or 0 for none.")
    for name, texts in systems.items():
        if len(texts) != rows:
            raise UpsaError(
                f"The row counts differ: {rows:,} in the benchmark and {len(texts):,} in --{name}. Give one paraphrase "
                "for each row, in order, or add --rows N to score only the first N."
            )


def _summarise(systems: dict[str, Scores], sources: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Each system's means and intervals, and those of the row-by-row difference if there is an `against`."""
    if "against" in systems:
        difference = {metric: values - systems["against"][metric] for metric, values in systems["outputs"].items()}
        systems = systems | {"difference": difference}
    summaries = {}
    for name, scores in systems.items():
        values = np.column_stack(list(scores.values()))  # (rows, metrics)
        means = dict(zip(scores, values.mean(axis=0).tolist(), strict=True))
        bounds = dict(zip(scores, intervals.mean_interval(values, sources, SEED).tolist(), strict=True))
        summaries[name] = means | {"intervals": bounds}
    return summaries


def _signature(rouge: bool, meaning: int) -> str:
    """What two results must share to be comparable."""
    parts = [
        bleu.SIGNATURE,
        ROUGE_SIGNATURE if rouge else "rouge:none",
        intervals.SIGNATURE,
        f"seed:{SEED}",
        f"judge:{MODEL if meaning else 'none'}",
    ]
    return "|".join(parts)

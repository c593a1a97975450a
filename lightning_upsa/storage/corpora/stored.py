"""Keep the benchmarks that a run has searched, so that a report can name them and compare searches row by row."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from lightning_upsa.config.learning import DataConfig
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.atomic import write_json
from lightning_upsa.storage.corpora.loading import load_benchmark, load_valid_and_test
from lightning_upsa.storage.runs.run import Run, fingerprint, read_json, reading
from lightning_upsa.storage.tables import Benchmark, Reading


def benchmark_id(benchmark: Benchmark) -> str:
    """Return the fingerprint of the rows, whatever file they came from."""
    return fingerprint({"sources": benchmark.sources, "references": benchmark.references})


def store_benchmark(run: Run, benchmark: Benchmark) -> str:
    """Copy the benchmark into the run, unless it is there already, and return its id."""
    key = benchmark_id(benchmark)
    if not _path(run, key).exists():
        write_json(_path(run, key), asdict(benchmark))
    return key


def find_benchmark(run: Run, key: str, rows: int) -> Benchmark | None:
    """Return the benchmark with this id and row count, if it can be had with no download."""
    if (path := _path(run, key)).exists():
        with reading(path):
            return Benchmark(**read_json(path))
    heads = (benchmark.head(rows) for benchmark in _last_searched(run))
    return next((benchmark for benchmark in heads if benchmark_id(benchmark) == key), None)


def _last_searched(run: Run) -> Iterator[Benchmark]:
    """Yield the parts of the benchmark that the run names. Earlier releases stored that name and no rows."""
    name = run.benchmark
    if name == "quora" or not (name == "sample" or Path(name).is_file() or Path(name).is_dir()):
        return
    with suppress(UpsaError, OSError):  # the files may have changed since
        yield load_benchmark(name, DataConfig())
    with suppress(UpsaError, OSError):
        yield from load_valid_and_test(name, DataConfig(), Reading())


def _path(run: Run, key: str) -> Path:
    return run.path / "benchmarks" / f"{Path(key).name}.json"

"""The verbs that measure quality and speed."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from lightning_upsa.cli.options import (
    Configs,
    Direct,
    Guide,
    Json,
    K,
    Meaning,
    Pairs,
    Rows,
    RunDir,
    Seed,
    Sets,
    Split,
    guidance,
    layers,
    opened,
    show,
)
from lightning_upsa.config import resolve
from lightning_upsa.config.loading import variants
from lightning_upsa.data.corpora import load_benchmark
from lightning_upsa.reporting.tables import bench_table, evaluation_table, search_table
from lightning_upsa.reporting.thesis import comparison


def search(
    benchmark: Pairs,
    run: RunDir,
    split: Split = "test",
    rows: Rows = None,
    meaning: Meaning = 0,
    examples: Annotated[int, Option("--examples", min=0, help="How many inputs and outputs to print.")] = 5,
    guide: Guide = None,
    k: K = None,
    direct: Direct = False,
    seed: Seed = None,
    configs: Configs = None,
    sets: Sets = None,
    json: Json = False,
) -> None:
    """Search a benchmark's sources, then score the outputs."""
    directory, config = opened(run, layers(configs, sets, {"seed": seed} | guidance(guide, k, direct)))
    pairs = load_benchmark(benchmark, config.data, split).head(rows)

    from lightning_upsa.stages.engine import Engine
    from lightning_upsa.stages.search import scores_of, search

    stage = search(Engine(directory, config), pairs)
    stage.make_current()
    directory.remember_benchmark(benchmark)
    result = scores_of(stage, pairs, meaning, examples)
    show(result, search_table(result), json)


def evaluate(
    benchmark: Pairs,
    outputs: Annotated[Path, Option("--outputs", help="One output for each row.")],
    against: Annotated[Path | None, Option("--against", help="Other outputs, for a paired comparison.")] = None,
    task: Annotated[Literal["paraphrase"], Option("--task", help="Which metrics to use.")] = "paraphrase",
    split: Split = "test",
    rows: Rows = None,
    meaning: Meaning = 0,
    configs: Configs = None,
    sets: Sets = None,
    json: Json = False,
) -> None:
    """Score a file of outputs, beside the copy baseline."""
    from lightning_upsa.stages.evaluate import evaluate, read_outputs

    pairs = load_benchmark(benchmark, resolve(*layers(configs, sets)).data, split).head(rows)
    result = evaluate(pairs, read_outputs(outputs)[:rows], read_outputs(against)[:rows] if against else None, meaning)
    show(result, evaluation_table(result), json)


def compare(
    benchmark: Pairs,
    file: Annotated[Path, Argument(help="A YAML file of names and their settings. The first is the baseline.")],
    run: RunDir,
    split: Split = "valid",
    rows: Rows = None,
    meaning: Meaning = 0,
    configs: Configs = None,
    sets: Sets = None,
    json: Json = False,
) -> None:
    """Search a benchmark under several settings, and print their paired differences."""
    directory, base = opened(run, layers(configs, sets))
    named = {name: resolve(base.model_dump(), layer) for name, layer in variants(file).items()}
    pairs = load_benchmark(benchmark, base.data, split).head(rows)

    from lightning_upsa.stages.compare import compare

    result = compare(directory, named, pairs, meaning)
    show(result, str(comparison(file.stem, result["variants"], result["baseline"])), json)


def bench(
    run: RunDir,
    benchmark: Annotated[
        str | None, Option("--benchmark", help="Pairs to search, so that quality is compared too.")
    ] = None,
    rows: Annotated[int, Option("--rows", min=1, help="How many sentences to search.")] = 256,
    rival: Annotated[
        str | None,
        Option("--rival", help="Also time the default recipe and a model such as google/flan-t5-base."),
    ] = None,
    configs: Configs = None,
    sets: Sets = None,
    json: Json = False,
) -> None:
    """Time the search against a plain implementation."""
    directory, config = opened(run, ["upsa-tuned", *layers(configs, sets)])
    pairs = load_benchmark(benchmark, config.data, "valid") if benchmark else None

    from lightning_upsa.stages.bench import bench

    result = bench(directory, config, pairs, rows, rival)
    show(result, bench_table(result), json)

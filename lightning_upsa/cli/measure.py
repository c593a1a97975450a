"""The verbs that measure quality and speed."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lightning_upsa.cli.options import (
    AnyRun,
    Configs,
    Devices,
    Direct,
    Guide,
    Json,
    K,
    Meaning,
    Method,
    Nodes,
    Pairs,
    Rows,
    Seed,
    Sets,
    Split,
    Words,
    guide_settings,
    layers,
    lock_run,
    open_run_if_given,
    show,
    with_reading_flags,
)
from lightning_upsa.config import resolve
from lightning_upsa.config.loading import variant_layers, variants
from lightning_upsa.errors import UpsaError
from lightning_upsa.evaluation.report.tables import (
    bench_table,
    checks_table,
    efforts_table,
    evaluation_table,
    search_table,
)
from lightning_upsa.evaluation.report.thesis import variants_table
from lightning_upsa.storage.atomic import write_json
from lightning_upsa.storage.corpora.loading import load_benchmark, load_corpus
from lightning_upsa.storage.runs.configuring import configure
from lightning_upsa.storage.tables import Reading
from lightning_upsa.training.ranks import ranks

log = logging.getLogger(__name__)

RIVAL = "google/flan-t5-base"


@with_reading_flags
def search(
    reading: Reading,
    benchmark: Pairs,
    run: AnyRun = None,
    split: Split = "test",
    rows: Rows = None,
    meaning: Meaning = 0,
    examples: Annotated[int, Option("--examples", min=0, help="How many inputs and outputs to print.")] = 5,
    task: Annotated[str | None, Option("--task", help="By default the config's, or else the run's.")] = None,
    method: Method = None,
    words: Words = None,
    guide: Guide = None,
    k: K = None,
    direct: Direct = False,
    seed: Seed = None,
    devices: Devices = None,
    nodes: Nodes = None,
    configs: Configs = None,
    sets: Sets = None,
    json: Json = False,
) -> None:
    """Search a benchmark's sources, then score the outputs. A guide is compared with no guide."""
    flags = {"seed": seed, "method": method, "summarize.words": words} | guide_settings(guide, k, direct)
    directory, config = open_run_if_given(run, layers(configs, sets, flags), task)
    pairs = load_benchmark(benchmark, config.data, split, reading).head(rows)

    from lightning_upsa.evaluation.search import scores_of, search
    from lightning_upsa.training.pipelines import build_pipeline

    with lock_run(directory, config, devices, nodes) as store:
        stage = search(store, build_pipeline(directory, config), pairs)
        unguided = None
        # A recipe that searches nothing has no use for a guide, and direct decoding cannot do without one.
        if config.guide.k and "guide" in stage.inputs and config.method != "direct":
            log.info("Searching with no guide, to compare.")
            unguided = search(store, build_pipeline(directory, resolve(config, {"guide": {"k": 0, "beams": 0}})), pairs)
        if not ranks.leads:
            return
        stage.make_current()
        store.remember_benchmark(benchmark)
    result = scores_of(stage, unguided, pairs, config, meaning, examples) | {"method": config.method}
    show(result, search_table(result), json)


@with_reading_flags
def evaluate(
    reading: Reading,
    benchmark: Pairs,
    outputs: Annotated[Path, Option("--outputs", help="One output for each row.")],
    against: Annotated[Path | None, Option("--against", help="Other outputs, for a paired comparison.")] = None,
    task: Annotated[str | None, Option("--task", help="Whose metrics to use. By default, the config's task.")] = None,
    words: Words = None,
    split: Split = "test",
    rows: Rows = None,
    meaning: Meaning = 0,
    configs: Configs = None,
    sets: Sets = None,
    json: Json = False,
) -> None:
    """Score a file of outputs, beside the trivial baseline."""
    from lightning_upsa.evaluation.evaluate import evaluate, read_outputs

    config = resolve(*layers(configs, sets, {"task": task, "summarize.words": words}))
    pairs = load_benchmark(benchmark, config.data, split, reading).head(rows)
    written = Reading(reading.column or config.task_class.column, reading.encoding)
    other = read_outputs(against, written)[:rows] if against else None
    result = evaluate(pairs, read_outputs(outputs, written)[:rows], other, meaning, config)
    show(result, evaluation_table(result), json)


@with_reading_flags
def compare(
    reading: Reading,
    benchmark: Pairs,
    file: Annotated[Path, Argument(help="A YAML file of names and their settings. The first is the baseline.")],
    run: AnyRun = None,
    split: Split = "valid",
    rows: Rows = None,
    meaning: Meaning = 0,
    configs: Configs = None,
    sets: Sets = None,
    json: Json = False,
) -> None:
    """Search a benchmark under several settings, and print their paired differences."""
    directory, base = open_run_if_given(run, layers(configs, sets))
    named = {
        name: configure(directory, [*layers(configs, sets), *variant_layers(layer)])
        for name, layer in variants(file).items()
    }
    pairs = load_benchmark(benchmark, base.data, split, reading).head(rows)

    from lightning_upsa.evaluation.compare import compare

    with lock_run(directory, base) as store:
        result = compare(directory, store, named, pairs, meaning, file.stem)
    show(result, str(variants_table(result)), json)


@with_reading_flags
def bench(
    reading: Reading,
    run: AnyRun = None,
    benchmark: Annotated[
        str | None, Option("--benchmark", help="Pairs to search, so that quality is compared too.")
    ] = None,
    rows: Annotated[
        int | None, Option("--rows", min=1, help="How many sentences. By default, 1,024 for a run and 64 for efforts.")
    ] = None,
    rival: Annotated[
        str | None,
        Option("--rival", help=f"Also time a prompted model, such as {RIVAL}."),
    ] = None,
    efforts: Annotated[
        list[str] | None, Option("--effort", help="Time this effort beside the rival. May be repeated.")
    ] = None,
    texts: Annotated[str | None, Option("--texts", help="A file of texts on which to time the efforts.")] = None,
    devices: Annotated[int, Option("--devices", min=1, help="Also time a run's search in so many processes.")] = 1,
    guides: Annotated[
        list[str] | None, Option("--guide", help="Also time a run's search with this guide. May be repeated.")
    ] = None,
    configs: Configs = None,
    sets: Sets = None,
    json: Json = False,
) -> None:
    """Time a run's search against a plain implementation, or the efforts against a prompted model."""
    settings = layers(configs, sets)
    efforts = efforts or ["quick", "standard", "best"] * bool(texts or not run)
    directory, config = open_run_if_given(run, ["paraphrase" if efforts else "upsa-tuned", *settings])
    asked = [resolve({"effort": effort}).effort for effort in efforts]
    pairs = load_benchmark(benchmark, config.data, "valid", reading) if benchmark else None
    if asked and guides:
        raise UpsaError("--guide times a run's search: give --run, and no --effort or --texts")
    if asked:
        from lightning_upsa.evaluation.efforts import bench_efforts

        inputs = pairs.sources if pairs and not texts else load_corpus(texts or "sample", config.data, reading)
        result = bench_efforts(directory, config, inputs[: rows or 64], asked, rival or RIVAL)
        show(result, efforts_table(result), json)
    else:
        assert directory
        from lightning_upsa.evaluation.bench import bench

        guided = {name: guide_settings(name, config.guide.k or None) for name in guides or ()}
        if not guided and (config.guide.k or config.guide.beams):
            guided["its guide"] = {}
        result = bench(directory, config, pairs, rows or 1024, rival, devices, guided)
        show(result, bench_table(result), json)


def gpu_check(
    output: Annotated[Path, Option("--output", help="The JSON file to write.")] = Path("runs/gpu-check.json"),
    rows: Annotated[
        int | None, Option("--rows", min=8, help="Sentences to time. By default, 512, or 32 on a CPU.")
    ] = None,
    configs: Configs = None,
    sets: Sets = None,
    json: Json = False,
) -> None:
    """Test and time training and search on this machine's accelerator."""
    if output.is_dir():
        raise UpsaError(f"{output} is a folder: give --output a file, such as gpu-check.json")

    from lightning_upsa.evaluation.gpu_check import gpu_check

    result = gpu_check(layers(configs, sets), rows)
    write_json(output, result)
    show(result, f"{checks_table(result)}\nFigures: {output}", json)
    if failed := [name for name, figures in result["checks"].items() if not figures["passed"]]:
        raise UpsaError(f"these checks failed: {', '.join(failed)}. See {output}, or set trainer.accelerator=cpu")

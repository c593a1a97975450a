"""The verbs that train guides on searches."""

from typing import Annotated

from typer import Argument, Option

from lightning_upsa.cli.options import (
    Configs,
    Devices,
    Guide,
    Json,
    K,
    Meaning,
    Nodes,
    RunDir,
    Seed,
    Sets,
    guide_settings,
    layers,
    lock_run,
    open_run,
    show,
    with_reading_flags,
)
from lightning_upsa.config import Config
from lightning_upsa.config.search import BEAMS, THESIS_GUIDES, GuideKind
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.corpora.loading import load_corpus, load_valid_and_test
from lightning_upsa.storage.tables import Benchmark, Reading

Tuning = Annotated[
    str | None,
    Argument(help="A folder with valid and test pairs, a file, quora or sample. By default, the last one searched."),
]
ValidRows = Annotated[int, Option("--rows", min=1, help="Validation rows for each measurement.")]


@with_reading_flags
def collect(
    reading: Reading,
    run: RunDir,
    inputs: Annotated[str | None, Argument(help="A file of texts to search, in place of the run's corpus.")] = None,
    sentences: Annotated[int | None, Option("--sentences", help="How many sentences to search.")] = None,
    guide: Guide = None,
    k: K = None,
    seed: Seed = None,
    devices: Devices = None,
    nodes: Nodes = None,
    configs: Configs = None,
    sets: Sets = None,
) -> None:
    """Search training sentences and store the trajectories."""
    flags = {"collect.sentences": sentences, "seed": seed} | guide_settings(guide, k)
    directory, config = open_run(run, layers(configs, sets, flags))
    texts = load_corpus(inputs, config.data, reading) if inputs else None

    from lightning_upsa.training.collect import collect
    from lightning_upsa.training.pipelines import build_pipeline

    with lock_run(directory, config, devices, nodes):
        collect(directory, build_pipeline(directory, config), config.collect.sentences, inputs=texts).make_current()


def train_guide(
    kind: Annotated[GuideKind, Argument(help="Which guide.")],
    run: RunDir,
    seed: Seed = None,
    devices: Devices = None,
    nodes: Nodes = None,
    configs: Configs = None,
    sets: Sets = None,
) -> None:
    """Train a guide on the stored trajectories, or `neighbours` on the corpus."""
    directory, config = open_run(run, layers(configs, sets, {"seed": seed}))

    from lightning_upsa.training.guides import train_guide

    with lock_run(directory, config, devices, nodes):
        train_guide(directory, config, kind).make_current()


@with_reading_flags
def sweep(
    reading: Reading,
    run: RunDir,
    benchmark: Tuning = None,
    guides: Annotated[
        list[str] | None, Option("--guide", help="Only this guide, or checkpoint. May be repeated.")
    ] = None,
    points: Annotated[int, Option("--points", min=2, help="How many values of k.")] = 11,
    rows: ValidRows = 500,
    test_rows: Annotated[int, Option("--test-rows", min=1, help="Test rows at the chosen k.")] = 4000,
    any_k: Annotated[bool, Option("--any-k", help="Choose k by iBLEU alone, even if it only copies more.")] = False,
    meaning: Meaning = 0,
    configs: Configs = None,
    sets: Sets = None,
    json: Json = False,
) -> None:
    """Try each guide at k from 0 to 1, and print the thesis's tables."""
    asked = [guide_settings(guide, 0) for guide in guides or []]
    if len(asked) > 1 and any(flags["guide.checkpoint"] for flags in asked):
        raise UpsaError("a checkpoint is swept alone: give one --guide")
    kinds = [flags["guide.kind"] for flags in asked if "guide.kind" in flags] or THESIS_GUIDES
    directory, config = open_run(run, layers(configs, sets, asked[0] if asked else None))
    valid, test = _load_paraphrase_splits(benchmark or directory.benchmark, config, reading)

    from lightning_upsa.evaluation.report.thesis import sweep_text
    from lightning_upsa.evaluation.sweep import sweep

    with lock_run(directory, config):
        result = sweep(directory, config, valid.head(rows), test.head(test_rows), kinds, points, meaning, any_k).summary
    show(result, sweep_text(result), json)


@with_reading_flags
def rounds(
    reading: Reading,
    run: RunDir,
    benchmark: Tuning = None,
    count: Annotated[int, Option("--rounds", min=1, help="How many further rounds.")] = 2,
    search_and_learn: Annotated[
        bool, Option("--search-and-learn", help="Start from the seq2seq's beams, and train with the margin loss.")
    ] = False,
    guide: Guide = None,
    k: K = None,
    rows: ValidRows = 1000,
    configs: Configs = None,
    sets: Sets = None,
    json: Json = False,
) -> None:
    """Collect with the guide, train it further, and repeat."""
    method = {"guide.beams": BEAMS, "seq2seq.margin_weight": 1} if search_and_learn else {}
    directory, config = open_run(run, [method, *layers(configs, sets, guide_settings(guide, k))])
    valid, _ = _load_paraphrase_splits(benchmark or directory.benchmark, config, reading)

    from lightning_upsa.evaluation.report.thesis import rounds_text
    from lightning_upsa.evaluation.rounds import rounds

    with lock_run(directory, config):
        result = rounds(directory, config, valid.head(rows), count).summary
    show(result, rounds_text(result), json)


def _load_paraphrase_splits(benchmark: str, config: Config, reading: Reading) -> tuple[Benchmark, Benchmark]:
    if config.task != "paraphrase":
        raise UpsaError(f"the thesis's tables are of paraphrases: for {config.task}, try guides with `upsa compare`")
    return load_valid_and_test(benchmark, config.data, reading)

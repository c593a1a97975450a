"""The verbs that adapt the default's writer and critic to a user's own text."""

import logging
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from typer import Argument, Option

from lightning_upsa.cli.options import Configs, Devices, Nodes, RunDir, Seed, Sets, layers, with_reading_flags
from lightning_upsa.config import Config, resolve
from lightning_upsa.config.loading import Layer, base_layers
from lightning_upsa.config.tasks import TaughtTask
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.runs.configuring import configure, configure_request, stored_settings
from lightning_upsa.storage.runs.run import Run
from lightning_upsa.storage.tables import Reading
from lightning_upsa.training.ranks import ranks

log = logging.getLogger(__name__)

Corpus = Annotated[str | None, Argument(help="Sentences to fit the run on first. By default, the run's own.")]
Sentences = Annotated[int | None, Option("--sentences", help="How many texts are searched.")]
Effort = Annotated[Literal["standard", "best"], Option("--effort", help="How hard the search works.")]
Teacher = Annotated[str | None, Option("--writer", help="The model that drafts, by name or folder.")]
Endpoint = Annotated[
    str | None, Option("--endpoint", metavar="URL", help="Send the sentences to this OpenAI-compatible writer.")
]


@with_reading_flags
def learn(
    reading: Reading,
    run: RunDir,
    corpus: Corpus = None,
    sentences: Sentences = None,
    rounds: Annotated[int, Option("--rounds", min=1, help="How often to search and then learn.")] = 1,
    decisions: Annotated[
        list[Path] | None, Option("--decisions", help="A file that the review page saved. May be repeated.")
    ] = None,
    effort: Effort = "standard",
    writer: Teacher = None,
    endpoint: Endpoint = None,
    seed: Seed = None,
    devices: Devices = None,
    nodes: Nodes = None,
    configs: Configs = None,
    sets: Sets = None,
) -> None:
    """Search your sentences, teach the winners to the writer, and teach your decisions to the critic."""
    from lightning_upsa.augment.review import lessons

    decided = [one for path in decisions or [] for one in lessons(path)]
    settings = layers(configs, sets, {"learn.sentences": sentences, "seed": seed})
    ranks.launch(resolve(*settings).trainer.accelerator, devices, nodes)
    asked = {"effort": effort, "writer.model": writer, "endpoint.url": endpoint}
    directory, config = _open_teacher_run(run, corpus, settings, asked, reading)

    from lightning_upsa.training.learning import learn

    with ranks.writing(directory.path):
        learn(directory, config, rounds, decided)
    log.info("With --run %s, the efforts standard and best now use what was learned.", run)


@with_reading_flags
def distill(
    reading: Reading,
    run: RunDir,
    corpus: Corpus = None,
    sentences: Sentences = None,
    effort: Effort = "standard",
    writer: Teacher = None,
    endpoint: Endpoint = None,
    seed: Seed = None,
    devices: Devices = None,
    nodes: Nodes = None,
    configs: Configs = None,
    sets: Sets = None,
) -> None:
    """Teach a small, fast writer what the default makes of your sentences."""
    settings = layers(configs, sets, {"distill.sentences": sentences, "seed": seed})
    ranks.launch(resolve(*settings).trainer.accelerator, devices, nodes)
    asked = {"effort": effort, "writer.model": writer, "endpoint.url": endpoint}
    directory, config = _open_teacher_run(run, corpus, settings, asked, reading)
    if config.task != "paraphrase":
        raise UpsaError(f"a distilled writer only paraphrases: for {config.task}, use `upsa learn`")

    from lightning_upsa.training.learning import distill

    with ranks.writing(directory.path):
        distill(directory, config)
        run_config = resolve(*stored_settings(directory, settings), {"effort": "distilled"})  # without these flags
        if ranks.leads and run_config.uses_writer and run_config.task == "paraphrase":
            directory.remember(run_config)
            log.info("The run now paraphrases with the distilled writer. --effort standard still uses the teacher.")
        elif ranks.leads:
            log.info("To use the distilled writer, pass --config paraphrase --effort distilled.")


def _open_teacher_run(
    path: Path, corpus: str | None, settings: list[Layer], asked: dict[str, Any], reading: Reading
) -> tuple[Run, Config]:
    """Return the run, fitted on `corpus` if there is one, and the settings of its searches."""
    if corpus:
        from lightning_upsa.training.fit import fit

        fit(corpus, path, [*base_layers(["paraphrase"], settings), *settings], reading)
    config = configure(run := Run(path), settings)
    if not config.uses_writer:
        raise UpsaError(f"the {config.method} method has no critic to learn with: add --set method=writer")
    if config.task not in get_args(TaughtTask):
        raise UpsaError(f"the writer has no lessons in {config.task}: teach it {config.task_class.like} in its place")
    return run, configure_request(config, 1, (), asked)

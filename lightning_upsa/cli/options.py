"""The flags that several verbs share, and the helpers that turn them into a run and its config."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lightning_upsa.config import Config
from lightning_upsa.config.efforts import Effort
from lightning_upsa.config.loading import Layer, assignments
from lightning_upsa.config.methods import METHODS
from lightning_upsa.config.search import BEAMS, GUIDES
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.runs.configuring import configure, configure_for_trajectories
from lightning_upsa.storage.runs.run import Run, cache_run, fingerprint
from lightning_upsa.storage.tables import Reading
from lightning_upsa.training.ranks import ranks

Corpus = Annotated[
    str, Argument(help="A file of sentences, a folder with a train file, hub:OWNER/NAME, quora or sample.")
]
Pairs = Annotated[
    str, Argument(help="A file with the columns source and reference, a folder of them, quora or sample.")
]
RunDir = Annotated[Path, Option("--run", help="The run directory.")]
AnyRun = Annotated[Path | None, Option("--run", help="The run directory. With none, pretrained models are used.")]
Configs = Annotated[
    list[str] | None, Option("--config", metavar="NAME|FILE", help="A recipe, a size or a YAML file. A later one wins.")
]
Sets = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="One setting. It beats any file.")]
Seed = Annotated[int | None, Option("--seed", help="The random seed.")]
Keep = Annotated[list[str] | None, Option("--keep", help="A term to leave as it is. May be repeated.")]
Method = Annotated[
    str | None, Option("--method", help=f"By default the run's, or else writer. One of {', '.join(METHODS)}.")
]
Efforts = Annotated[
    Effort | None, Option("--effort", help="How hard the writer method works. quick has a smaller writer.")
]
MinConfidence = Annotated[
    float | None, Option("--min-confidence", help="Give no result that a reader is less likely to accept.")
]
Writer = Annotated[str | None, Option("--writer", help="The model that writes, by name or folder.")]
Endpoint = Annotated[
    str | None, Option("--endpoint", metavar="URL", help="Send the text to this OpenAI-compatible writer.")
]
Guide = Annotated[
    str | None, Option("--guide", help="value, max-value, neighbours, adversary, a checkpoint, or by default seq2seq.")
]
K = Annotated[float | None, Option("--k", help="The guide's weight, from 0 to 1. With --guide alone, 0.2.")]
Direct = Annotated[bool, Option("--direct", help="Decode from the seq2seq guide, with no search.")]
Words = Annotated[str | None, Option("--words", metavar="N|P%", help="The length of a summary. By default, 10 words.")]
READING: dict[str, Any] = {
    "column": Annotated[str | None, Option("--column", help="The column that holds the text.")],
    "encoding": Annotated[str | None, Option("--encoding", help="The file's encoding, such as cp1252.")],
    "delimiter": Annotated[str | None, Option("--delimiter", help="What parts its cells: a character, tab or none.")],
    "header": Annotated[bool | None, Option("--header/--no-header", help="Whether its first row names the columns.")],
    "sheet": Annotated[str | None, Option("--sheet", help="The sheet of an xlsx workbook.")],
}
Rows = Annotated[int | None, Option("--rows", min=1, help="Use only the first rows.")]
Split = Annotated[str, Option("--split", help="test or valid, for quora or a folder.")]
Meaning = Annotated[
    int, Option("--meaning", min=0, metavar="ROWS", help="Judge this many rows with an entailment model.")
]
Devices = Annotated[int | None, Option("--devices", min=1, help="GPUs, or CPU processes, on each machine.")]
Nodes = Annotated[int | None, Option("--num-nodes", min=1, help="Machines, started by torchrun or SLURM.")]
Json = Annotated[bool, Option("--json", help="Print JSON, not a table.")]


def with_reading_flags(verb: Callable[..., None]) -> Callable[..., None]:
    """Give a verb the flags that say how to read a file, in the place of its parameter `reading`."""

    @wraps(verb)
    def flagged(**given: Any) -> None:
        reading = Reading(**{name: given.pop(name) for name in READING})
        verb(**given, reading=reading)

    own = [parameter for name, parameter in signature(verb).parameters.items() if name != "reading"]
    flags = [Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind) for name, kind in READING.items()]
    flagged.__signature__ = Signature([*own, *flags])  # type: ignore[attr-defined]
    return flagged


def layers(configs: list[str] | None, sets: list[str] | None, flags: dict[str, Any] | None = None) -> list[Layer]:
    """Return the config layers of a command: its files, then --set, then the flags that were given.

    Flags come last, so that they beat any file wherever they stand on the command line.
    """
    return [
        *(configs or []),
        assignments(sets or []),
        {key: value for key, value in (flags or {}).items() if value is not None},
    ]


def guide_settings(guide: str | None, k: float | None, direct: bool = False) -> dict[str, Any]:
    """Return the settings that --guide, --k and --direct stand for."""
    flags: dict[str, Any] = {"guide.k": 0.2 if guide and k is None else k}
    if guide in GUIDES:
        flags |= {"guide.kind": guide, "guide.checkpoint": ""}
    elif guide is not None:
        if not Path(guide).is_file():
            raise UpsaError(f"there is no guide named {guide}: give {', '.join(GUIDES)} or a checkpoint file")
        flags["guide.checkpoint"] = guide
    return flags | ({"method": "direct", "guide.beams": BEAMS, "search.steps": 0} if direct else {})


def open_run(path: Path, settings: list[Layer]) -> tuple[Run, Config]:
    """Return a run that has a language model, and its config for a word search with `settings` on top."""
    return (run := Run(path)), configure_for_trajectories(run, settings)


def open_run_if_given(path: Path | None, settings: list[Layer], task: str | None = None) -> tuple[Run | None, Config]:
    """Return the run, or None if there is no path, and the config with `settings` on top."""
    return (run := Run(path) if path else None), configure(run, settings, task)


@contextmanager
def lock_run(run: Run | None, config: Config, devices: int | None = 1, nodes: int | None = 1) -> Iterator[Run]:
    """Start the other processes, then lock and yield the run that results go to.

    With no `run`, that is a folder in the user's cache.
    """
    ranks.launch(config.trainer.accelerator, devices, nodes)
    store = run or cache_run(fingerprint(config.model_dump()))
    with ranks.writing(store.path):
        yield store


def show(result: dict[str, Any], table: str, as_json: bool) -> None:
    """Print a result as JSON, or else print its table."""
    print(json.dumps(result, indent=1) if as_json else table)

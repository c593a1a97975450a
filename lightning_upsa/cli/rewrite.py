"""The verbs that rewrite a user's text."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo
from typer import Argument, Exit, Option

from lightning_upsa.cli.inputs import is_document, read_source, read_terms
from lightning_upsa.cli.options import (
    READING,
    AnyRun,
    Configs,
    Devices,
    Direct,
    Efforts,
    Endpoint,
    Guide,
    K,
    Keep,
    Method,
    MinConfidence,
    Nodes,
    Seed,
    Sets,
    Writer,
    guide_settings,
    layers,
    open_run_if_given,
    with_reading_flags,
)
from lightning_upsa.cli.printing import Printing
from lightning_upsa.cli.repository import Repository
from lightning_upsa.config.search import MOST_RESULTS
from lightning_upsa.errors import NotChecked, UpsaError
from lightning_upsa.storage.runs.configuring import configure_request
from lightning_upsa.storage.tables import Reading, check_output
from lightning_upsa.tasks.base import Task
from lightning_upsa.training.machine import skip_spacy
from lightning_upsa.training.ranks import ranks


def verb(task: type[Task]) -> Callable[..., None]:
    """Return a task's verb: the flags that all share, and one for each of its options."""
    offered = {
        "in_place": not (task.condenses or task.takes_keywords),
        "whole": task.condenses,
        "check": task.corrects,
        "no_cache": task.corrects,
    }

    def rewrite(
        reading: Reading,
        inputs: Annotated[
            list[Path] | None,
            Argument(metavar="[INPUT]...", help="A file of texts. With none, or -, standard input."),
        ] = None,
        text: Annotated[list[str] | None, Option("--text", help="A text to work on, in place of a file.")] = None,
        run: AnyRun = None,
        output: Annotated[
            Path | None, Option("--output", help="A .txt, .csv, .tsv or .jsonl file, or a document.")
        ] = None,
        n: Annotated[int, Option("-n", min=1, max=MOST_RESULTS, help="The most results for each input.")] = 1,
        in_place: Annotated[bool, Option("--in-place", help="Rewrite the files and folders themselves.")] = False,
        keep: Keep = None,
        keep_files: Annotated[
            list[Path] | None, Option("--keep-file", help="A file with a term to keep on each line.")
        ] = None,
        method: Method = None,
        effort: Efforts = None,
        min_confidence: MinConfidence = None,
        explain: Annotated[bool, Option("--explain", help="Show each change, and why rivals were refused.")] = False,
        writer: Writer = None,
        endpoint: Endpoint = None,
        diff: Annotated[bool, Option("--diff", help="Print what changed, word by word.")] = False,
        whole: Annotated[bool, Option("--whole", help="Give one summary of the whole file.")] = False,
        check: Annotated[
            bool, Option("--check", help="List findings in files and folders. Exit with 1 for any, 2 if not checked.")
        ] = False,
        no_cache: Annotated[bool, Option("--no-cache", help="Neither use nor keep earlier corrections.")] = False,
        guide: Guide = None,
        k: K = None,
        direct: Direct = False,
        seed: Seed = None,
        devices: Devices = None,
        nodes: Nodes = None,
        configs: Configs = None,
        sets: Sets = None,
        **options: Any,
    ) -> None:
        flags = {"seed": seed, "method": method} | guide_settings(guide, k, direct)
        directory, config = open_run_if_given(run, layers(configs, sets, flags), task.name)
        asked = {f"{task.name}.{name}": value for name, value in options.items()}
        asked |= {"effort": effort, "critic.min_confidence": min_confidence}
        asked |= {"writer.model": writer, "endpoint.url": endpoint}
        config = configure_request(config, n, [*(keep or ()), *read_terms(keep_files or ())], asked)
        printing = Printing(task.column, n > 1, text is not None, config.uses_writer, explain, diff, task.condenses)
        paths, several = inputs or [], ranks.shape(devices, nodes) != (1, 1)
        if text is not None and paths:
            raise UpsaError("both a file and --text were given: keep one")
        if several and not (output and paths and paths[0].is_file()):
            raise UpsaError("several processes work from a file to a file: give both INPUT and --output")
        if check and (output or n > 1 or in_place):
            raise UpsaError("--check only lists findings: leave out --output, --in-place and -n")
        if in_place and (output or n > 1):
            raise UpsaError("--in-place gives each file one result: leave out --output and -n")
        if check:
            raise Exit(int(Repository(directory, config, printing, not no_cache).check(paths, text, reading) > 0))
        if in_place:
            return Repository(directory, config, printing, not no_cache).rewrite(paths, reading)
        if len(paths) > 1 or any(path.is_dir() for path in paths):
            ways = [f", or add --{name.replace('_', '-')}" for name in ("check", "in_place") if offered[name]]
            cause = f"{len(paths)} inputs were given" if len(paths) > 1 else f"{paths[0]} is a directory"
            raise UpsaError(f"{cause}: name one file{''.join(ways)}")
        input = paths[0] if paths else None
        document = n == 1 and not whole and is_document(input, output, reading)
        if output:
            check_output(output, input, document)
        source = read_source(input, text, replace(reading, keywords=task.takes_keywords), config, document, whole)
        if source.prose and not source.prose.document.text:
            raise UpsaError(f"{input} is empty: give at least one sentence.")
        ranks.launch(config.trainer.accelerator, devices, nodes)
        skip_spacy()

        from lightning_upsa.cli.resuming import rewrite_in_shards
        from lightning_upsa.training.pipelines import build_pipeline

        with rewrite_in_shards(build_pipeline(directory, config, n=n), source.texts, output) as results:
            if ranks.leads:
                printing.write(
                    source.table, source.rows(results), output, source.prose.document if source.prose else None
                )

    @wraps(rewrite)
    def checked(**given: Any) -> None:
        try:
            rewrite(**given)
        except Exit:
            raise
        except Exception as error:  # with --check, a status of 1 would say that there are findings
            if not given.get("check"):
                raise
            raise NotChecked(
                f"not checked: {error if isinstance(error, UpsaError | OSError) else repr(error)}"
            ) from None

    *shared, _ = inspect.signature(rewrite).parameters.values()
    task_flags = [_flag(name, field) for name, field in task.Options.arguments().items()]
    if clashes := sorted({one.name for one in task_flags} & {*READING, *(one.name for one in shared)}):
        raise UpsaError(f"{task.name} cannot have an option {clashes[0]}, since every verb has that flag: rename it")
    shown = [one for one in shared if offered.get(one.name, True)]
    at = [one.name for one in shown].index("method")
    checked.__signature__ = inspect.Signature([*shown[:at], *task_flags, *shown[at:]])  # type: ignore[attr-defined]
    checked.__name__, checked.__doc__ = task.name, (task.__doc__ or "").strip().partition("\n")[0]
    return with_reading_flags(checked)


def _flag(name: str, field: FieldInfo) -> inspect.Parameter:
    """Return an option as a flag. Any but the plainest types are passed on as text, for the option to read."""
    union = get_origin(field.annotation) in (Union, UnionType)
    kind, *others = [one for one in get_args(field.annotation) if one is not NoneType] if union else [field.annotation]
    if others or not (kind in (bool, int, float, list[str]) or get_origin(kind) is Literal):
        kind = str
    flag = "--" + name.replace("_", "-")
    if kind is bool and field.default:
        flag += f"/--no-{flag[2:]}"
    annotation = Annotated[kind | None, Option(flag, help=field.description, case_sensitive=False)]  # type: ignore
    return inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=None, annotation=annotation)

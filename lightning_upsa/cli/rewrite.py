"""The verbs that rewrite a user's text."""

import inspect
import logging
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lightning_upsa.cli.options import (
    AnyRun,
    Configs,
    Devices,
    Direct,
    Guide,
    K,
    Nodes,
    Seed,
    Sets,
    Words,
    guidance,
    layers,
    opened_if_given,
    reads,
)
from lightning_upsa.config.search import MOST_RESULTS
from lightning_upsa.config.tasks import COLUMNS, LISTS, Task
from lightning_upsa.errors import UpsaError
from lightning_upsa.files import Reading, Spool, Table, check_output, one_line, read_table, write_records
from lightning_upsa.runs.configuring import requested
from lightning_upsa.training.machine import skip_spacy
from lightning_upsa.training.ranks import ranks

log = logging.getLogger(__name__)


def verb(task: Task, summary: str, own: str = "") -> Callable[..., None]:
    """The five verbs differ only in their task, and in one option of their `own`."""

    def rewrite(
        reading: Reading,
        input: Annotated[Path | None, Argument(help="A file of texts. With none, or -, standard input.")] = None,
        text: Annotated[list[str] | None, Option("--text", help="A text to work on, in place of a file.")] = None,
        run: AnyRun = None,
        output: Annotated[Path | None, Option("--output", help="Write to a .txt, .csv, .tsv or .jsonl file.")] = None,
        n: Annotated[int, Option("-n", min=1, max=MOST_RESULTS, help="The most results for each input.")] = 1,
        keep: Annotated[list[str] | None, Option("--keep", help="A term to leave as it is. May be repeated.")] = None,
        variety: Annotated[
            float | None, Option("--variety", help="From 0, the closest, to 1, the most changed.")
        ] = None,
        words: Words = None,
        guide: Guide = None,
        k: K = None,
        direct: Direct = False,
        seed: Seed = None,
        devices: Devices = None,
        nodes: Nodes = None,
        configs: Configs = None,
        sets: Sets = None,
    ) -> None:
        settings = layers(configs, sets, {"seed": seed, "summarize.words": words} | guidance(guide, k, direct))
        directory, config = opened_if_given(run, settings, task)
        config = requested(config, n, keep or (), {"paraphrase.variety": variety})
        if output:
            check_output(output, input)
        if ranks.shape(devices, nodes) != (1, 1) and not (output and input and input.is_file()):
            raise UpsaError("several processes work from a file to a file: give both INPUT and --output")
        table = _inputs(input, text, replace(reading, keywords=task in LISTS))
        ranks.launch(config.trainer.accelerator, devices, nodes)
        skip_spacy()
        from lightning_upsa.cli.resuming import rewritten
        from lightning_upsa.training.pipelines import prepared

        with rewritten(prepared(directory, config), table, n, output) as results:
            if ranks.leads:
                _write(table, results, COLUMNS[task], output, blocks=n > 1, breaks=text is not None)

    signature = inspect.signature(rewrite)
    shown = [option for name, option in signature.parameters.items() if name == own or name not in ("variety", "words")]
    rewrite.__signature__ = signature.replace(parameters=shown)  # type: ignore[attr-defined]
    rewrite.__name__, rewrite.__doc__ = task, summary
    return reads(rewrite)


VERBS = (
    verb("paraphrase", "Paraphrase a text, a file or standard input.", "variety"),
    verb("summarize", "Shorten each text to a number of its own words.", "words"),
    verb("simplify", "Make each text easier to read."),
    verb("correct", "Put spelling, inflections and small words right."),
    verb("compose", "Write a sentence around each line of keywords."),
)


def _inputs(path: Path | None, texts: list[str] | None, reading: Reading) -> Table:
    if texts is not None:
        if path:
            raise UpsaError("both a file and --text were given: keep one")
        return Table(["text"], Spool({"text": text} for text in texts), "text")
    if path is None and sys.stdin.isatty():
        raise UpsaError('there is nothing to rewrite: give a file, --text "..." or standard input')
    return read_table(None if path == Path("-") else path, reading)


def _write(
    table: Table, results: Iterable[list[Any]], name: str, output: Path | None, blocks: bool, breaks: bool
) -> None:
    """A row is printed on one line, unless it may keep its `breaks`."""
    key, rank, score, changed = (_free(column, table.columns) for column in (name, "rank", "score", "changed"))
    plain, counts = output is None or output.suffix.lower() == ".txt", Counter[str]()

    def records() -> Iterator[dict[str, Any]]:
        for row, found in zip(table.rows, results, strict=True):
            counts["changed" if found[0].changed else "stayed"] += found[0].score is not None
            for place, result in enumerate(found, start=1):
                yield row | {key: str(result), rank: place, score: result.score, changed: result.changed}
            if plain and blocks:
                yield {key: ""}  # a blank line closes each block, since a block may be short

    if output:
        write_records(output, records(), key)
        log.info("Wrote %s: %d of %d inputs changed.", output, counts["changed"], len(table.rows))
    else:
        for record in records():
            print(record[key] if breaks else one_line(record[key]), flush=True)
        if counts["stayed"]:
            log.info("%d of %d inputs came back unchanged.", counts["stayed"], len(table.rows))


def _free(name: str, taken: list[str]) -> str:
    """Our columns give way to the user's."""
    return _free(f"upsa_{name}", taken) if name in taken else name

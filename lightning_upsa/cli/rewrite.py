"""The verbs that rewrite a user's text."""

import logging
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lightning_upsa.cli.options import (
    AnyRun,
    Column,
    Configs,
    Direct,
    Guide,
    K,
    Seed,
    Sets,
    guidance,
    layers,
    opened_if_given,
)
from lightning_upsa.config.schema import MOST_RESULTS
from lightning_upsa.data.files import Table, check_output, one_line, read_table, write_records
from lightning_upsa.errors import UpsaError

log = logging.getLogger(__name__)


def paraphrase(
    input: Annotated[Path | None, Argument(help="A file of texts. With none, or -, standard input.")] = None,
    text: Annotated[list[str] | None, Option("--text", help="A text to rewrite, in place of a file.")] = None,
    run: AnyRun = None,
    output: Annotated[Path | None, Option("--output", help="Write to a .txt, .csv, .tsv or .jsonl file.")] = None,
    n: Annotated[int, Option("-n", min=1, max=MOST_RESULTS, help="The most paraphrases for each input.")] = 1,
    column: Column = None,
    keep: Annotated[list[str] | None, Option("--keep", help="A term to leave as it is. May be repeated.")] = None,
    variety: Annotated[float | None, Option("--variety", help="From 0, the closest, to 1, the most changed.")] = None,
    guide: Guide = None,
    k: K = None,
    direct: Direct = False,
    seed: Seed = None,
    configs: Configs = None,
    sets: Sets = None,
) -> None:
    """Paraphrase a text, a file or standard input."""
    _, config = opened_if_given(run, layers(configs, sets, {"seed": seed} | guidance(guide, k, direct)))
    if output:
        check_output(output, input)
    table = _inputs(input, text, column)

    from lightning_upsa.api import load

    results = load(run, config.model_dump()).paraphrase(table.texts, n, keep=keep or (), variety=variety)
    _write(table, results, "paraphrase", output, blocks=n > 1)


def _inputs(path: Path | None, texts: list[str] | None, column: str | None) -> Table:
    if texts is not None:
        if path:
            raise UpsaError("both a file and --text were given: keep one")
        return Table(["text"], [{"text": text} for text in texts], "text")
    if path is None and sys.stdin.isatty():
        raise UpsaError('there is nothing to rewrite: give a file, --text "..." or standard input')
    return read_table(None if path == Path("-") else path, column)


def _write(table: Table, results: list[list[Any]], name: str, output: Path | None, blocks: bool) -> None:
    records: list[dict[str, Any]]
    if output is None or output.suffix.lower() == ".txt":
        # A blank line closes each block, since a block may be short.
        lines = [line for found in results for line in (*found, *[""] * blocks)]
        if output is None:
            print(*map(one_line, lines), sep="\n")
            if stayed := sum(found[0].score is not None and not found[0].changed for found in results):
                log.info("%d of %d inputs came back unchanged: no safe edit was found.", stayed, len(results))
            return
        records, key = [{name: line} for line in lines], name
    else:
        key, rank, score, changed = (_free(column, table.columns) for column in (name, "rank", "score", "changed"))
        records = [
            row | {key: str(result), rank: place, score: result.score, changed: result.changed}
            for row, found in zip(table.rows, results, strict=True)
            for place, result in enumerate(found, start=1)
        ]
    write_records(output, records, key)
    log.info("Wrote %s: %d of %d inputs changed.", output, sum(found[0].changed for found in results), len(results))


def _free(name: str, taken: list[str]) -> str:
    """Our columns give way to the user's."""
    return _free(f"upsa_{name}", taken) if name in taken else name

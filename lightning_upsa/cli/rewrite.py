"""The verbs that rewrite a user's text."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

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
from lightning_upsa.cli.printing import Printing
from lightning_upsa.config.efforts import Effort
from lightning_upsa.config.search import MOST_RESULTS
from lightning_upsa.config.tasks import COLUMNS, LISTS, Task
from lightning_upsa.errors import UpsaError
from lightning_upsa.files import Reading, Spool, Table, check_output, read_table
from lightning_upsa.runs.configuring import requested
from lightning_upsa.training.machine import skip_spacy
from lightning_upsa.training.ranks import ranks

OWN = {"paraphrase": {"variety", "min_confidence", "writer", "endpoint"}, "summarize": {"words"}}


def verb(task: Task, summary: str) -> Callable[..., None]:
    """The five verbs differ only in their task, and in the options of their `OWN`."""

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
        effort: Annotated[
            Effort | None, Option("--effort", help="How hard to work on a paraphrase. Other tasks have one way.")
        ] = None,
        min_confidence: Annotated[
            float | None, Option("--min-confidence", help="Give no result that a reader is less likely to accept.")
        ] = None,
        explain: Annotated[bool, Option("--explain", help="Show each change, and why rivals were refused.")] = False,
        writer: Annotated[str | None, Option("--writer", help="The model that writes, by name or folder.")] = None,
        endpoint: Annotated[
            str | None, Option("--endpoint", metavar="URL", help="Send the text to this OpenAI-compatible writer.")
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
        asked = {"paraphrase.variety": variety, "effort": effort, "critic.min_confidence": min_confidence}
        config = requested(config, n, keep or (), asked | {"writer.model": writer, "endpoint.url": endpoint})
        if output:
            check_output(output, input)
        if ranks.shape(devices, nodes) != (1, 1) and not (output and input and input.is_file()):
            raise UpsaError("several processes work from a file to a file: give both INPUT and --output")
        table = _inputs(input, text, replace(reading, keywords=task in LISTS))
        ranks.launch(config.trainer.accelerator, devices, nodes)
        skip_spacy()
        from lightning_upsa.cli.resuming import rewritten
        from lightning_upsa.training.pipelines import prepared

        with rewritten(prepared(directory, config, n=n), table, output) as results:
            if ranks.leads:
                Printing(COLUMNS[task], n > 1, text is not None, config.judged, explain).write(table, results, output)

    signature = inspect.signature(rewrite)
    others = {name for other, names in OWN.items() if other != task for name in names}
    shown = [option for name, option in signature.parameters.items() if name not in others]
    rewrite.__signature__ = signature.replace(parameters=shown)  # type: ignore[attr-defined]
    rewrite.__name__, rewrite.__doc__ = task, summary
    return reads(rewrite)


VERBS = (
    verb("paraphrase", "Paraphrase a text, a file or standard input."),
    verb("summarize", "Shorten each text to a number of its own words."),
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

"""The verbs that rewrite a user's text."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from lightning_upsa.cli.inputs import is_document, read_source, read_terms
from lightning_upsa.cli.options import (
    AnyRun,
    Configs,
    Devices,
    Direct,
    Efforts,
    Endpoint,
    Guide,
    K,
    Keep,
    Least,
    Method,
    Nodes,
    Seed,
    Sets,
    Words,
    Writer,
    guidance,
    layers,
    opened_if_given,
    reads,
)
from lightning_upsa.cli.printing import Printing
from lightning_upsa.cli.repository import Repository
from lightning_upsa.config.search import MOST_RESULTS
from lightning_upsa.config.tasks import COLUMNS, LISTS, Dialect, Length, SummaryStyle, Task, Tone
from lightning_upsa.errors import NotChecked, UpsaError
from lightning_upsa.storage.runs.configuring import requested
from lightning_upsa.storage.tables import Reading, check_output
from lightning_upsa.training.machine import skip_spacy
from lightning_upsa.training.ranks import ranks

OWN = {
    "paraphrase": {"variety", "tone", "length", "in_place"},
    "summarize": {"words", "style", "whole"},
    "simplify": {"grade", "allow_omissions", "in_place"},
    "correct": {"dialect", "check", "in_place", "no_cache"},
    "compose": {"ordered", "exact"},
}


def verb(task: Task, summary: str) -> Callable[..., None]:
    """The five verbs differ only in their task, and in the options of their `OWN`."""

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
        variety: Annotated[
            float | None, Option("--variety", help="From 0, the closest, to 1, the most changed.")
        ] = None,
        tone: Annotated[Tone | None, Option("--tone", help="Make it more formal, or more casual.")] = None,
        length: Annotated[Length | None, Option("--length", help="Use fewer words, or more.")] = None,
        method: Method = None,
        effort: Efforts = None,
        min_confidence: Least = None,
        explain: Annotated[bool, Option("--explain", help="Show each change, and why rivals were refused.")] = False,
        writer: Writer = None,
        endpoint: Endpoint = None,
        diff: Annotated[bool, Option("--diff", help="Print what changed, word by word.")] = False,
        words: Words = None,
        style: Annotated[SummaryStyle | None, Option("--style", help="By default, a sentence.")] = None,
        whole: Annotated[bool, Option("--whole", help="Give one summary of the whole file.")] = False,
        grade: Annotated[float | None, Option("--grade", help="The school grade to aim at, from 1 to 18.")] = None,
        allow_omissions: Annotated[bool, Option("--allow-omissions", help="Let details be left out.")] = False,
        dialect: Annotated[
            Dialect | None, Option("--dialect", case_sensitive=False, help="Respell words in this way.")
        ] = None,
        check: Annotated[
            bool, Option("--check", help="List findings in files and folders. Exit with 1 for any, 2 if not checked.")
        ] = False,
        no_cache: Annotated[bool, Option("--no-cache", help="Neither use nor keep earlier corrections.")] = False,
        ordered: Annotated[bool, Option("--ordered", help="Keep the keywords in their order.")] = False,
        exact: Annotated[bool, Option("--exact", help="Keep each keyword in its form.")] = False,
        guide: Guide = None,
        k: K = None,
        direct: Direct = False,
        seed: Seed = None,
        devices: Devices = None,
        nodes: Nodes = None,
        configs: Configs = None,
        sets: Sets = None,
    ) -> None:
        flags = {
            "seed": seed,
            "method": method,
            "summarize.words": words,
            "summarize.style": style,
            "simplify.grade": grade,
            "simplify.allow_omissions": allow_omissions or None,
            "correct.dialect": dialect,
            "compose.ordered": ordered or None,
            "compose.exact": exact or None,
        }
        directory, config = opened_if_given(run, layers(configs, sets, flags | guidance(guide, k, direct)), task)
        asked: dict[str, Any] = {
            "paraphrase.variety": variety,
            "effort": effort,
            "critic.min_confidence": min_confidence,
        }
        asked |= {"paraphrase.tone": tone, "paraphrase.length": length}
        terms = [*(keep or ()), *read_terms(keep_files or ())]
        config = requested(config, n, terms, asked | {"writer.model": writer, "endpoint.url": endpoint})
        printing = Printing(COLUMNS[task], n > 1, text is not None, config.judged, explain, diff, task == "summarize")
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
            ways = [f", or add --{name.replace('_', '-')}" for name in ("check", "in_place") if name in OWN[task]]
            cause = f"{len(paths)} inputs were given" if len(paths) > 1 else f"{paths[0]} is a directory"
            raise UpsaError(f"{cause}: name one file{''.join(ways)}")
        input = paths[0] if paths else None
        document = n == 1 and not whole and is_document(input, output, reading)
        if output:
            check_output(output, input, document)
        source = read_source(input, text, replace(reading, keywords=task in LISTS), config, document, whole)
        if source.prose and not source.prose.document.text:
            raise UpsaError(f"{input} is empty: give at least one sentence.")
        ranks.launch(config.trainer.accelerator, devices, nodes)
        skip_spacy()

        from lightning_upsa.cli.resuming import rewritten
        from lightning_upsa.training.pipelines import prepared

        with rewritten(prepared(directory, config, n=n), source.texts, output) as results:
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
        except Exception as error:  # a status of 1 would say that there are findings
            if not given.get("check"):
                raise
            raise NotChecked(
                f"not checked: {error if isinstance(error, UpsaError | OSError) else repr(error)}"
            ) from None

    signature = inspect.signature(rewrite)
    others = {name for names in OWN.values() for name in names} - OWN[task]
    shown = [option for name, option in signature.parameters.items() if name not in others]
    checked.__signature__ = signature.replace(parameters=shown)  # type: ignore[attr-defined]
    checked.__name__, checked.__doc__ = task, summary
    return reads(checked)


VERBS = (
    verb("paraphrase", "Paraphrase a text, a file or standard input."),
    verb("summarize", "Shorten each text to a sentence or a headline."),
    verb("simplify", "Make each text easier to read, and keep its facts."),
    verb("correct", "Put spelling and grammar right, and change nothing else."),
    verb("compose", "Write a sentence around each line of keywords."),
)

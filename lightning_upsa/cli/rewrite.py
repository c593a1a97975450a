"""The verbs that rewrite a user's text."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from lightning_upsa.cli.inputs import is_document, read_inputs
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
from lightning_upsa.config.search import MOST_RESULTS
from lightning_upsa.config.tasks import COLUMNS, LISTS, Dialect, Length, SummaryStyle, Task, Tone
from lightning_upsa.errors import NotChecked, UpsaError
from lightning_upsa.files import Reading, check_output
from lightning_upsa.runs.configuring import requested
from lightning_upsa.training.machine import skip_spacy
from lightning_upsa.training.ranks import ranks

OWN = {
    "paraphrase": {"variety", "tone", "length"},
    "summarize": {"words", "style", "whole"},
    "simplify": {"grade", "allow_omissions"},
    "correct": {"dialect", "check"},
    "compose": {"ordered", "exact"},
}


def verb(task: Task, summary: str) -> Callable[..., None]:
    """The five verbs differ only in their task, and in the options of their `OWN`."""

    def rewrite(
        reading: Reading,
        input: Annotated[Path | None, Argument(help="A file of texts. With none, or -, standard input.")] = None,
        text: Annotated[list[str] | None, Option("--text", help="A text to work on, in place of a file.")] = None,
        run: AnyRun = None,
        output: Annotated[
            Path | None, Option("--output", help="A .txt, .csv, .tsv, .jsonl, .md or .html file.")
        ] = None,
        n: Annotated[int, Option("-n", min=1, max=MOST_RESULTS, help="The most results for each input.")] = 1,
        keep: Keep = None,
        variety: Annotated[
            float | None, Option("--variety", help="From 0, the closest, to 1, the most changed.")
        ] = None,
        tone: Annotated[Tone | None, Option("--tone", help="Make it more formal, or more casual.")] = None,
        length: Annotated[Length | None, Option("--length", help="Use fewer words, or more.")] = None,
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
            bool, Option("--check", help="Only list findings. Exit with 1 for any, or 2 if not checked.")
        ] = False,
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
            "summarize.words": words,
            "summarize.style": style,
            "simplify.grade": grade,
            "simplify.allow_omissions": allow_omissions or None,
            "correct.dialect": dialect,
            "compose.ordered": ordered or None,
            "compose.exact": exact or None,
        }
        directory, config = opened_if_given(run, layers(configs, sets, flags | guidance(guide, k, direct)), task)
        asked = {"paraphrase.variety": variety, "effort": effort, "critic.min_confidence": min_confidence}
        asked |= {"paraphrase.tone": tone, "paraphrase.length": length}
        config = requested(config, n, keep or (), asked | {"writer.model": writer, "endpoint.url": endpoint})
        if check and (output or n > 1):
            raise UpsaError("--check only lists findings: leave out --output and -n")
        in_place = n == 1 and not whole and is_document(input, output, reading)
        if output:
            check_output(output, input, in_place)
        if ranks.shape(devices, nodes) != (1, 1) and not (output and input and input.is_file()):
            raise UpsaError("several processes work from a file to a file: give both INPUT and --output")
        table, document = read_inputs(input, text, replace(reading, keywords=task in LISTS), task, in_place, whole)
        ranks.launch(config.trainer.accelerator, devices, nodes)
        skip_spacy()

        from lightning_upsa.cli.resuming import rewritten
        from lightning_upsa.training.pipelines import prepared

        printing, name = (
            Printing(COLUMNS[task], n > 1, text is not None, config.judged, explain, diff, task == "summarize"),
            str(input or "-"),
        )
        with rewritten(prepared(directory, config, n=n), table, document, output) as results:
            found = check and printing.check(table, results, name)
            if ranks.leads and not check:
                printing.write(table, results, output, document)
        if found:
            raise Exit(1)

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
    others = {name for other, names in OWN.items() if other != task for name in names}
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

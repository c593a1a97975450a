"""Gather what the critics of summarize, simplify, correct, compose and augment are fitted to.

python gather.py draft TASK INPUTS.txt PAIRS.jsonl [KEY=VALUE...]    # adds each input's candidates and their signals
python gather.py keep TASK PAIRS.jsonl LABELS.txt                    # writes TASK.tsv, which holds numbers alone

For augment, INPUTS is a labelled file, and its reader is shown the labels. Keep its pairs as augment-writer
if they have a local writer's signals. LABELS.txt has a line "ID good" or "ID bad" for each pair, from a reader who saw
no references.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import torch

from lightning_upsa.augment.drafting import Drafter, topic
from lightning_upsa.augment.examples import carried
from lightning_upsa.augment.formats import read_labelled
from lightning_upsa.augment.formats.records import Columns
from lightning_upsa.config.loading import assignments
from lightning_upsa.files import Reading
from lightning_upsa.objective.signals import Values
from lightning_upsa.proposers.pool import Hypothesis, Pool
from lightning_upsa.recipes.efforts.augment import Hint
from lightning_upsa.rewriting.pipeline import Pipeline
from lightning_upsa.runs.configuring import configure
from lightning_upsa.shelf.models import Models
from lightning_upsa.shelf.shelf import Shelf
from lightning_upsa.text.mends import mended

WANTED = 4  # new rows for each example


@torch.inference_mode()
def candidates(pipeline: Pipeline, texts: list[str]) -> Iterator[tuple[str, str, Values]]:
    pools = [Pool(piece.text, Hypothesis(piece.text, "input")) for text in texts for piece in pipeline.split(text)]
    for group in pipeline.recipe.groups(pools):
        if pipeline.config.task == "correct":
            cases = (mending := pipeline.recipe.proposers[0]).cases(group)
            for (source, mend, _), values in zip(cases, mending.evidence(cases), strict=True):
                marked = mend._replace(new=f"[-{source[mend.start : mend.stop]}-]{{+{mend.new}+}}")
                yield source, mended(source, [marked]), values
        else:
            for offers in pipeline.recipe.proposers[0](group):
                pipeline.admit(offers)
            yield from ((pool.source, one.text, one.scores) for pool in group for one in pool.allowed)


@torch.inference_mode()
def rewordings(models: Models, path: Path) -> Iterator[tuple[str, str, Values]]:
    drafter = Drafter(models, WANTED)
    for example in read_labelled(path, Reading(), Columns()).examples:
        drafter.hints[text := example.text] = Hint(topic(example.label), tuple(map(example.of, example.spans)), WANTED)
        pool = drafter.pipeline.pools([text])[text]
        yield from (
            (f"{example.label}: {text}", one.text, one.scores) for one in pool.allowed if carried(example, one.text)
        )


def draft(task: str, inputs: str, pairs: str, *settings: str) -> None:
    layers = [{"effort": "standard", "critic.sure": 1}, assignments(settings)]
    models = Models(Shelf(None), configure(None, layers, task.replace("augment", "paraphrase")))
    if task == "augment":
        found = rewordings(models, Path(inputs))
    else:
        found = candidates(Pipeline(models), Path(inputs).read_text().splitlines())
    with Path(pairs).open("a") as file:
        file.writelines(json.dumps(row) + "\n" for row in found)


def keep(task: str, pairs: str, labels: str) -> None:
    rows = [*map(json.loads, Path(pairs).read_text().splitlines())]
    given = dict(line.split()[:2] for line in Path(labels).read_text().splitlines())
    sources, names = [*dict.fromkeys(row[0] for row in rows)], sorted({name for row in rows for name in row[2]})
    lines = [["input", "label", *names]] + [
        [str(sources.index(source)), given[str(at)], *(f"{values.get(name, 0):.3g}" for name in names)]
        for at, (source, _, values) in enumerate(rows)
    ]
    Path(__file__).with_name(f"{task}.tsv").write_text("".join("\t".join(line) + "\n" for line in lines))


if __name__ == "__main__":
    {"draft": draft, "keep": keep}[sys.argv[1]](*sys.argv[2:])

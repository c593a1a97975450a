"""Gather what the critics of summarize, simplify, correct and compose are fitted to.

python gather.py draft TASK INPUTS.txt PAIRS.jsonl [KEY=VALUE...]    # adds each input's candidates and their signals
python gather.py keep TASK PAIRS.jsonl LABELS.txt                    # writes TASK.tsv, which holds numbers alone

LABELS.txt has a line "ID good" or "ID bad" for each pair, from a reader who saw no references.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import torch

from lightning_upsa.config.loading import assignments
from lightning_upsa.objective.signals import Values
from lightning_upsa.proposers.pool import Hypothesis, Pool
from lightning_upsa.rewriting.pipeline import Pipeline
from lightning_upsa.runs.configuring import configure
from lightning_upsa.shelf.models import Models
from lightning_upsa.shelf.shelf import Shelf
from lightning_upsa.text.mends import mended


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


def draft(task: str, inputs: str, pairs: str, *settings: str) -> None:
    config = configure(None, [{"effort": "standard", "critic.sure": 1}, assignments(settings)], task)
    found = candidates(Pipeline(Models(Shelf(None), config)), Path(inputs).read_text().splitlines())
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

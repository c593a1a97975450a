"""Turn labelled pairs into the critic's signals: python measure.py LABELS.tsv... > signals.tsv

Each file has the columns source, candidate and label, and may have writer, doubt and recombined. The output holds
numbers alone. Pairs that the constraints refuse are left out, since the critic never sees such pairs.
"""

import csv
import sys
from dataclasses import replace
from pathlib import Path

import torch

from lightning_upsa.config import resolve
from lightning_upsa.english.wording import is_trivial
from lightning_upsa.objective.constraints import Constraints
from lightning_upsa.objective.signals import Pair, Values
from lightning_upsa.proposers.pool import Hypothesis, Pool
from lightning_upsa.proposers.writing import Desk
from lightning_upsa.recipes.efforts.written import critic_signals
from lightning_upsa.shelf.models import Models
from lightning_upsa.shelf.shelf import Shelf
from lightning_upsa.shelf.writers import writer
from lightning_upsa.text.tokens import is_unchanged
from lightning_upsa.writers.brief import brief
from lightning_upsa.writers.protocol import Request


def allowed(source: str, text: str) -> bool:
    return not (is_unchanged(source, text) or is_trivial(source, text) or Constraints(source).broken(text))


@torch.inference_mode()
def measured(pairs: list[Pair], models: Models) -> list[Values]:
    """The signals of every kind of critic."""
    signals, desk, found = (
        critic_signals(models, full=True),
        Desk(writer(models), brief("paraphrase"), Request, 9, 0, 0),
        {},
    )
    for group in desk.groups([Pool(source, Hypothesis(source, "input")) for source in dict(pairs)]):
        own = [pair for pool in group for pair in pairs if pair[0] == pool.source]
        kinds = replace(signals, entailment=None)(own), replace(signals, surprises=desk.surprises)(own)
        found |= {pair: light | more for pair, light, more in zip(own, *kinds, strict=True)}
    return [found[pair] for pair in pairs]


def main(paths: list[str]) -> None:
    rows = [
        row
        for path in paths
        for row in csv.DictReader(Path(path).read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
        if allowed(row["source"], row["candidate"])
    ]
    inputs = {source: number for number, source in enumerate(dict.fromkeys(row["source"] for row in rows))}
    models = Models(Shelf(None), resolve("pretrained"))
    found = measured([(row["source"], row["candidate"]) for row in rows], models)
    for number, (row, values) in enumerate(zip(rows, found, strict=True)):
        writer = row.get("writer", "")
        values |= {name: float(row.get(name) or 0) for name in ("doubt", "recombined")}
        # `sampled` takes up the faults of other writers and prompts, and is 0 for the product's own.
        values |= {"tables": "tables" in writer, "sampled": "Smol" in writer}
        if not number:
            print("input", "label", *values, sep="\t")
        print(inputs[row["source"]], row["label"], *(f"{value:.3g}" for value in values.values()), sep="\t")


if __name__ == "__main__":
    main(sys.argv[1:])

"""Download data sets from the hub, and split Quora as the thesis does."""

import random
from dataclasses import dataclass
from typing import Any

from lightning_upsa.config.learning import DataConfig
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.tables import Benchmark
from lightning_upsa.text.tokens import is_word, tokenize


@dataclass(frozen=True)
class Split:
    """Unpaired training sentences, and the held-out pairs under the keys `valid` and `test`."""

    train: list[str]
    pairs: dict[str, Benchmark]


def load_column(name: str, column: str | None) -> list[str]:
    """Return one text column of the training split of `OWNER/NAME[:SUBSET]`."""
    path, _, subset = name.partition(":")
    dataset = _download(path, subset or None)
    choices = [key for key, feature in dataset.features.items() if "string" in getattr(feature, "dtype", "")]
    if column is None and len(choices) == 1:
        column = choices[0]
    if column not in choices:
        raise UpsaError(f"say which column of {name} holds the text: pass --column with one of {', '.join(choices)}")
    return [text or "" for text in dataset[column]]


def load_quora(config: DataConfig) -> Split:
    """Return Quora with duplicate pairs held out and every other question unpaired. No question is in two parts."""
    table = _download(config.quora, "pair-class").to_dict()
    rows = list(zip(table["sentence1"], table["sentence2"], table["label"], strict=True))
    random.Random(0).shuffle(rows)  # not the run's seed: every run shares one split
    keys = {text: tuple(filter(is_word, tokenize(text or "").words)) for row in rows for text in row[:2]}
    duplicates = iter([(a, b) for a, b, label in rows if label == 1 and keys[a] and keys[b]])
    part_of: dict[tuple[str, ...], str] = {}
    pairs = {}
    for part, size in {"test": config.quora_test, "valid": config.quora_valid}.items():
        pairs[part] = held = Benchmark([], [])
        while len(held.sources) < size:
            pair = next(duplicates, None)
            if pair is None:
                raise UpsaError(
                    f"{config.quora} has too few duplicate pairs: lower data.quora_test or data.quora_valid"
                )
            if all(part_of.get(keys[text], part) == part for text in pair):
                part_of.update({keys[text]: part for text in pair})
                held.sources.append(pair[0])
                held.references.append([pair[1]])
    return Split(list({key: text for text, key in keys.items() if key and key not in part_of}.values()), pairs)


def _download(path: str, subset: str | None) -> Any:
    """Return the training split of a hub data set."""
    from datasets import load_dataset

    try:
        return load_dataset(path, subset, split="train")
    except Exception as error:  # the hub's client raises many unrelated kinds
        cause = " ".join(str(error).split())[:200]
        raise UpsaError(
            f"cannot load the data set {path} ({cause}): check the name and the network, or give a file"
        ) from None

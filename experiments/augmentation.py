"""Does `upsa augment` help a classifier and a tagger that have 5 or 10 examples of each intent?

    python experiments/augmentation.py TRAIN TEST CACHE [POOL]

Each seed takes its own stretch of POOL examples of each intent: 25, unless fewer are asked for, to save drafting.
CACHE is a JSON file that keeps the drafts. It needs nlpaug, and NLTK's WordNet and tagger.
"""

import json
import random
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy import stats

from lightning_upsa.augment import evaluation
from lightning_upsa.augment.drafting import Drafter, Drafts
from lightning_upsa.augment.examples import Example, transfer_spans
from lightning_upsa.augment.formats import Labelled, read_labelled
from lightning_upsa.augment.formats.columns import Columns
from lightning_upsa.augment.growing import Growth, grow
from lightning_upsa.evaluation.report.tables import markdown_table
from lightning_upsa.models.loading.cache import ModelCache
from lightning_upsa.models.loading.models import Models
from lightning_upsa.storage.atomic import write_json
from lightning_upsa.storage.runs.configuring import configure
from lightning_upsa.storage.tables import Reading, chunks
from lightning_upsa.text.stopwords import STOPWORDS

SHOTS, COPIES, SEEDS, POOL = (5, 10), 4, 5, 25
ALPHA = 0.1  # the share of words that EDA changes


@dataclass
class Draw:
    examples: list[Example]
    typed: Callable[[Example], Example]
    fits: Callable[[Example], bool]


def draws(train: Labelled, shots: int, pool: int) -> Iterator[Draw]:
    by_label, rng = defaultdict[str, dict[str, Example]](dict), random.Random(0)
    for example in train.examples:
        by_label[example.label].setdefault(example.key, example)
    pools = [rng.sample([*own.values()], POOL)[:pool] for own in by_label.values()]
    for seed in range(SEEDS):
        examples = [own[(seed * pool // SEEDS + at) % pool] for own in pools for at in range(shots)]
        yield Draw(examples, train.typed, train.fits)


@cache
def synonyms(word: str) -> list[str]:
    from nltk.corpus import wordnet

    senses = [] if word in STOPWORDS else wordnet.synsets(word)
    return sorted({name.replace("_", " ").lower() for sense in senses for name in sense.lemma_names()} - {word})


def eda(example: Example, kind: int) -> str:
    """Wei and Zou (2019): put in a synonym, insert one, swap or delete. Spans are spared."""
    parts = [(example.text[start:stop], covered) for start, stop, covered in example.segments()]
    words = [(word, covered) for text, covered in parts for word in ([text] if covered else text.split())]
    for _ in range(max(int(ALPHA * len(example.text.split())), 1)):
        free = [at for at, (word, covered) in enumerate(words) if not covered and (kind > 1 or synonyms(word.lower()))]
        if not free or len(words) < 2:
            break
        at, other = random.choices(free, k=2)
        if kind < 2:
            place = random.randrange(len(words)) if kind else at
            words[place : place + 1 - kind] = [(random.choice(synonyms(words[at][0].lower())), False)]
        elif kind == 2:
            words[at], words[other] = words[other], words[at]
        else:
            del words[at]
    return " ".join(word for word, _ in words)


def nlpaug(example: Example, _: int) -> str:
    """Its WordNet augmenter, at its defaults. Spans are spared."""
    from nlpaug.augmenter.word import SynonymAug

    spared = [word for span in example.spans for word in example.of(span).split()]
    return SynonymAug(stopwords=spared).augment(example.text)[0]


def edited(draw: Draw, edit: Callable[[Example, int], str]) -> list[Example]:
    return [new for old in draw.examples for kind in range(COPIES) if (new := transfer_spans(old, edit(old, kind)))]


def interval(values: np.ndarray, sign: str = "") -> str:
    half = stats.sem(values) * stats.t.ppf(0.975, len(values) - 1)
    return f"{values.mean():{sign}.1f} ± {half:.1f}"


def main(train_file: str, test_file: str, cache_file: str, pool: str = str(POOL)) -> None:
    train, test = (read_labelled(Path(name), Reading(), Columns()) for name in (train_file, test_file))
    models, path = Models(ModelCache(None), configure(None, [])), Path(cache_file)
    drafts, drafter = json.loads(path.read_text()) if path.exists() else {}, cache(lambda: Drafter(models, COPIES))
    vectors: dict[str, np.ndarray] = {}

    def draft(orders: list[str], _: int) -> list[Drafts]:
        for shard in chunks([one for one in orders if one not in drafts], 128):
            drafts.update(zip(shard, drafter()(shard), strict=True))
            write_json(path, drafts)
        return [drafts[one] for one in orders]

    def ours(draw: Draw, swap: bool) -> list[Example]:
        growth = Growth(COPIES, swap_entities=swap, exclude=test.examples)
        return [one.example for one in grow(draw, growth, models, draft)]

    def embed(texts: list[str]) -> np.ndarray:
        if new := list({text: None for text in texts if text not in vectors}):
            vectors.update(zip(new, models.encoder.embed(new).numpy(), strict=True))
        return np.stack([vectors[text] for text in texts])

    systems: dict[str, Callable[[Draw], list[Example]]] = {
        "none": lambda draw: [],
        "repeating": lambda draw: draw.examples * COPIES,
        "EDA": lambda draw: edited(draw, eda),
        "nlpaug": lambda draw: edited(draw, nlpaug),
        "ours": lambda draw: ours(draw, False),
    }
    if any(example.spans for example in train.examples):
        systems["ours, with --swap-entities"] = lambda draw: ours(draw, True)
    for shots in SHOTS:
        scores = defaultdict[str, list[list[float]]](list)
        for seed, draw in enumerate(draws(train, shots, int(pool))):
            for name, system in systems.items():
                random.seed(seed)
                np.random.seed(seed)  # nlpaug draws from both
                found = evaluation.counts([*draw.examples, *system(draw)], test.examples, embed)
                scores[name].append([evaluation.score(own) for own in found.values()])
        rows = [[name, *map(interval, np.transpose(own))] for name, own in scores.items()]
        for name in list(systems)[:4]:
            rows.append(
                [f"ours minus {name}", *(interval(x, "+") for x in np.subtract(scores["ours"], scores[name]).T)]
            )
        print(markdown_table([f"{shots} examples", *found], rows), end="\n\n", flush=True)
    print(f"{len(test.examples):,} test rows, and 95% intervals over {SEEDS} seeds.")


if __name__ == "__main__":
    main(*sys.argv[1:])

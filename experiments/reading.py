"""A blind reading of several systems' outputs.

python experiments/reading.py write FOLDER INPUTS NAME [--run DIR] [-n N] [--set KEY=VALUE]... [--only TASK:ROWS]...
python experiments/reading.py shuffle FOLDER     # FOLDER/unread.tsv, with no sign of who wrote what
python experiments/reading.py score FOLDER       # the tables, from FOLDER/labels.tsv

INPUTS holds a file TASK.txt for each task, as experiments/inputs/test does. `write` stores FOLDER/NAME.TASK.json, with
each input's results, the writer's first draft and every candidate that the critic read. labels.tsv is unread.tsv with
one more column, label, as lessons/README.md defines it. With `shuffle --candidates` it becomes a lesson for the critic.
"""

import argparse
import json
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from lightning_upsa.config.loading import assignments
from lightning_upsa.evaluation.report.tables import markdown_table
from lightning_upsa.storage.atomic import write_json, write_text
from lightning_upsa.storage.runs.lessons import read_lessons
from lightning_upsa.text.english.wording import is_minor
from lightning_upsa.text.tokens import is_unchanged
from lightning_upsa.training import machine

TASKS = ("paraphrase", "correct", "simplify", "summarize", "compose")
PARAGRAPH = 43  # words, from which a summary may have 20 and not 10

Rows = dict[str, dict[str, Any]]  # by input
Label = Callable[[str, str], str]


def write(given: argparse.Namespace) -> None:
    machine.tune()
    machine.skip_spacy()
    from lightning_upsa.models.loading.cache import ModelCache
    from lightning_upsa.models.loading.models import Models
    from lightning_upsa.storage.runs.configuring import configure, configure_request
    from lightning_upsa.storage.runs.default import CRITIC, QUICK_WRITER, WRITER, adapter_stage
    from lightning_upsa.storage.runs.run import Run

    model_cache, run = ModelCache(None), given.run and Run(given.run)
    stages = {kind: adapter_stage(run, kind) for kind in (WRITER, QUICK_WRITER, CRITIC)}
    for task, _, rows in (one.partition(":") for one in given.only or TASKS):
        if (path := given.folder / f"{given.name}.{task}.json").exists():
            continue
        found, groups = {}, defaultdict(list)
        for text in (given.inputs / f"{task}.txt").read_text().splitlines()[: int(rows) if rows else None]:
            groups[20 if task == "summarize" and len(text.split()) >= PARAGRAPH else 10].append(text)
        for words, texts in groups.items():
            config = configure(None, [{"summarize.words": words}, assignments(given.set)], task)
            found |= _searched(Models(model_cache, configure_request(config, given.n, (), {}), stages), given.n, texts)
        write_json(path, found)


def _searched(models: Any, n: int, texts: list[str]) -> Rows:
    from lightning_upsa.tasks.pipeline.pipeline import Pipeline

    task = models.config.task_class(models, n)
    drafter, critic, first, read = task.drafter, task.critic, {}, defaultdict(list)

    def drafts(requests: Sequence[Any]) -> list[Any]:
        for request, draft in zip(requests, found := drafter(requests), strict=True):
            first.setdefault(request.text, draft if isinstance(draft, str) else "")
        return found

    def chances(pairs: Sequence[Any]) -> list[float]:
        for pair, chance in zip(pairs, found := critic.chances(pairs), strict=True):
            read[pair.source].append([pair.output, chance])
        return found

    task.drafter, task.critic, rows = drafts, SimpleNamespace(chances=chances), {}
    for text, results in zip(texts, Pipeline(models, n, task.recipe()).rewrite(texts), strict=True):
        draft = first.get(text)
        rows[text] = {
            "results": [[str(one), one.confidence] for one in results],
            "alone": task.tidy(text, draft) if draft else text,
            "candidates": read[text],
        }
    return rows


def _systems(folder: Path) -> dict[str, dict[str, Rows]]:
    """Return them by task and name. Each that has first drafts brings its writer alone, as one more."""
    found: dict[str, dict[str, Rows]] = defaultdict(dict)
    for path in sorted(folder.glob("*.json")):
        name, task = path.stem.split(".")
        found[task][name] = rows = json.loads(path.read_bytes())
        if alone := {text: {"results": [[row["alone"], None]]} for text, row in rows.items() if "alone" in row}:
            found[task][f"{name}, first draft"] = alone
    return found


def shuffle(given: argparse.Namespace) -> None:
    pairs = {
        (task, text, output)
        for task, systems in _systems(given.folder).items()
        for rows in systems.values()
        for text, row in rows.items()
        for output, _ in row.get("candidates" if given.candidates else "results", [])
        if output != text or task == "correct"
    }
    lines = random.Random(0).sample(sorted(map("\t".join, pairs)), len(pairs))
    write_text(given.folder / "unread.tsv", "\n".join(["task\tsource\toutput", *lines, ""]))


def share(hits: Sequence[bool]) -> str:
    """Return a percentage with its Wilson interval."""
    low, high = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    return f"{100 * np.mean(hits):.1f} [{100 * low:.0f}, {100 * high:.0f}]"


def score(given: argparse.Namespace) -> None:
    labels = {(one.task, one.source, one.output): one.label for one in read_lessons([given.folder / "labels.tsv"])}
    for task, systems in _systems(given.folder).items():

        def label(text: str, output: str, task: str = task) -> str:
            if task != "correct" and is_unchanged(text, output):
                return "unchanged"
            own = labels[task, text, output]
            return "minor" if task == "paraphrase" and own == "good" and is_minor(text, output) else own

        kinds = ["good", *["minor"] * (task == "paraphrase"), "awkward", "wrong", "weak", "unchanged"]
        table = []
        for name, rows in systems.items():
            firsts = [label(text, row["results"][0][0]) for text, row in rows.items()]
            table.append([name, str(len(rows)), *(share([own == kind for own in firsts]) for kind in kinds)])
        print(markdown_table([task, "rows", *kinds], table), end="\n\n")
        for name, rows in systems.items():
            _further(name, rows, label, {key[1:] for key in labels if key[0] == task and task != "correct"})


def _further(name: str, rows: Rows, label: Label, read: set[tuple[str, str]]) -> None:
    """Print how good all of a system's results are, its surest ones, and its critic."""
    results = [(label(text, one), chance) for text, row in rows.items() for one, chance in row["results"] if chance]
    good = [own in ("good", "minor") for own, _ in results]
    if len(results) > len(rows):
        bad = share([own in ("awkward", "wrong") for own, _ in results])
        print(f"{name}: {sum(good) / len(rows):.2f} good results an input, and {bad}% of {len(results)} bad")
    if sure := [hit for hit, (_, chance) in zip(good, results, strict=True) if chance >= 0.9]:
        print(f"{name}: {share(sure)}% good among {len(sure)} results at 0.9 or more")
    judged = [(text, *one) for text, row in rows.items() for one in row.get("candidates", [])]
    if judged and all((text, one) in read for text, one, _ in judged):
        accepted = [label(text, one) in ("good", "minor") for text, one, _ in judged]
        print(f"{name}: an AUC of {roc_auc_score(accepted, [c for *_, c in judged]):.3f} on {len(judged)} candidates")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("verb", choices=["write", "shuffle", "score"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("inputs", type=Path, nargs="?")
    parser.add_argument("name", nargs="?")
    parser.add_argument("--run", type=Path)
    parser.add_argument("-n", type=int, default=1)
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--only", action="append")
    parser.add_argument("--candidates", action="store_true")
    arguments = parser.parse_args()
    {"write": write, "shuffle": shuffle, "score": score}[arguments.verb](arguments)

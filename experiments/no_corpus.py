"""Paraphrasing with no run, beside what a user would try instead.

python experiments/no_corpus.py CACHE FILE[:COLUMN]...

Outputs and verdicts are kept in the folder CACHE, so an interrupted run goes on. Speeds are measured afresh each time.
"""

import json
import random
import sys
import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch

import lightning_upsa
from lightning_upsa.config.learning import TrainerConfig
from lightning_upsa.experiments.prompted import Prompted
from lightning_upsa.files import one_line, read_table
from lightning_upsa.files.atomic import write_json
from lightning_upsa.metrics.bleu import sentence_bleu
from lightning_upsa.metrics.intervals import mean_interval
from lightning_upsa.metrics.meaning import load_judge, score_meaning
from lightning_upsa.metrics.paraphrase import is_unchanged
from lightning_upsa.reporting.tables import markdown_table

ROWS, TIMED, CHUNK = 300, 32, 100
FLAN, SMOL = "google/flan-t5-base", "HuggingFaceTB/SmolLM2-135M-Instruct"
SYSTEMS = ("copy", "filler", FLAN, SMOL, "paraphrase")


@cache
def system(name: str) -> Callable[[Sequence[str]], Sequence[str]]:
    if name == "paraphrase":
        rewriter = lightning_upsa.load(config={"trainer.progress": False})
        return lambda texts: [found[0] for found in rewriter.paraphrase(texts)]
    if name == FLAN:  # decoded greedily or with beams, it mostly copies
        return Prompted(FLAN, "cpu", 1, "{}\nWrite a different sentence with the same meaning.", 0.7).outputs
    if name == SMOL:
        return Prompted(SMOL, "cpu", 1).outputs
    return lambda texts: [padded(text) if name == "filler" else text for text in texts]


def padded(text: str) -> str:
    """A filler after the second word, and after every eighth from there."""
    return " ".join(f"{word} actually" if at % 8 == 1 else word for at, word in enumerate(text.split()))


def sample(name: str) -> list[str]:
    path, _, column = name.partition(":")
    return random.Random(0).sample([one_line(t).strip() for t in read_table(Path(path), column or None).texts], ROWS)


def judged(folder: Path, name: str, texts: list[str]) -> list[dict]:
    path = folder / f"{name.rpartition('/')[2]}.json"
    known = json.loads(path.read_text()) if path.exists() else {}
    missing = sorted(set(texts) - known.keys(), key=lambda text: (len(text), text))
    for first in range(0, len(missing), CHUNK):
        chunk = missing[first : first + CHUNK]
        torch.manual_seed(0)
        outputs = system(name)(chunk)
        verdicts = score_meaning(chunk, outputs, load_judge(TrainerConfig()))
        for row, (text, output) in enumerate(zip(chunk, outputs, strict=True)):
            known[text] = {"output": output} | {key: values[row] for key, values in verdicts.items()}
        write_json(path, known)
    return [known[text] for text in texts]


def figures(texts: list[str], rows: list[dict]) -> list[str]:
    values = []
    for text, row in zip(texts, rows, strict=True):
        close, kept = sentence_bleu(row["output"], [text]), row["meaning_kept"]
        changed = 100 * (not is_unchanged(text, row["output"]))
        values.append([kept, row["contradicted"], changed, close, kept * (close < 70)])
    table = np.array(values)
    bounds = mean_interval(table, texts)
    return [f"{mean:.1f} [{low:.0f}, {high:.0f}]" for mean, (low, high) in zip(table.mean(0), bounds, strict=True)]


def speed(name: str, texts: list[str]) -> float | None:
    if name in ("copy", "filler"):
        return None
    system(name)(["Is it warm yet?"])
    started = time.perf_counter()
    system(name)(texts[:TIMED])
    return TIMED / (time.perf_counter() - started)


if __name__ == "__main__":
    header = ["meaning kept %", "contradicted %", "changed %", "self-BLEU", "kept, and self-BLEU under 70 %", "rows/s"]
    for file in sys.argv[2:]:
        inputs = sample(file)
        lines = [
            [name, *figures(inputs, judged(Path(sys.argv[1]), name, inputs)), speed(name, inputs)] for name in SYSTEMS
        ]
        print(markdown_table([f"{ROWS} rows of {Path(file).parent.name}", *header], lines), end="\n\n", flush=True)

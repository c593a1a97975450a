"""The four other tasks on everyday text, beside leaving the text as it is. Each miss is printed.

python experiments/everyday.py DATA EFFORT [errors] [clean] [facts] [documents] [cases]

DATA holds everyday/errors.jsonl, facts.jsonl and documents.jsonl, cweb/valid.tsv.gz and cases.jsonl.
"""

import json
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from scipy.stats import binomtest

import lightning_upsa
from lightning_upsa.config import Config
from lightning_upsa.storage.corpora.loading import load_benchmark

Row = dict[str, Any]
Verdicts = Iterator[tuple[str, list[Row], Callable[[Row, str], bool]]]  # a title, its rows, and what must hold of each
CLEAN = 250  # the last of the sentences that both references left alone: the critic was fitted on earlier ones
WORDS = 25


def lines(path: Path) -> list[Row]:
    return [*map(json.loads, path.read_text().splitlines())]


def errors(data: Path) -> Verdicts:
    rows = [row | {"verb": "correct"} for row in lines(data / "everyday/errors.jsonl")]
    for title, right in (("errors mended exactly", False), ("right sentences untouched", True)):
        yield title, [row for row in rows if (row["text"] in row["right"]) == right], lambda row, x: x in row["right"]


def clean(data: Path) -> Verdicts:
    pairs = load_benchmark(str(data / "cweb/valid.tsv.gz"), Config().data, "valid")
    texts = [text for text, own in zip(pairs.sources, pairs.references, strict=True) if {*own} == {text}]
    yield "CWEB untouched", [{"verb": "correct", "text": text} for text in texts[-CLEAN:]], lambda r, x: x == r["text"]


def facts(data: Path) -> Verdicts:
    rows = [row | {"verb": "simplify"} for row in lines(data / "everyday/facts.jsonl")]
    yield "all facts kept", rows, lambda row, text: has_all(text, row["facts"])


def documents(data: Path) -> Verdicts:
    rows = [
        row | {"verb": "summarize", "flags": ["--words", WORDS]} for row in lines(data / "everyday/documents.jsonl")
    ]
    yield "main point kept", rows, lambda row, text: has_all(" ".join(text.split()[:WORDS]), row["main"])


def cases(data: Path) -> Verdicts:
    def holds(row: Row, text: str) -> bool:
        return (
            all(one in text for one in row.get("keep", ()))
            and has_all(text, row.get("has", []))
            and any(has_all(text, [one]) for one in row.get("any", [""]))
            and not any(has_all(text, [one]) for one in row.get("lacks", ()))
            and bool(re.search(row.get("match", ""), text))
            and (text == row["text"] or not row.get("same"))
        )

    yield "cases that hold", lines(data / "cases.jsonl"), holds


def has_all(text: str, strings: list[str]) -> bool:
    return all(one.lower() in text.lower() for one in strings)


def share(hits: list[bool]) -> str:
    low, high = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    return f"{sum(hits)} of {len(hits)}, {sum(hits) / len(hits):.1%} [{100 * low:.0f}, {100 * high:.0f}]"


def main(data: str, effort: str, *names: str) -> None:
    rewriter, checks = lightning_upsa.load(config={"effort": effort}), (errors, clean, facts, documents, cases)
    for title, rows, holds in (one for c in checks if c.__name__ in names or not names for one in c(Path(data))):
        outputs: dict[str, str] = {}
        for verb, *flags in dict.fromkeys((row["verb"], *row.get("flags", ())) for row in rows):
            texts = [row["text"] for row in rows if [row["verb"], *row.get("flags", ())] == [verb, *flags]]
            results = getattr(rewriter, verb)(texts, **({"words": flags[1]} if flags else {}))
            outputs |= {text: own[0] for text, own in zip(texts, results, strict=True)}
        hits = [holds(row, outputs[row["text"]]) for row in rows]
        print(f"{title}: {share(hits)}; the text as it is: {share([holds(row, row['text']) for row in rows])}")
        if "facts" in rows[0]:
            old, new = (len(re.findall("[A-Za-z]{9,}", " ".join(side))) for side in (outputs, outputs.values()))
            print(f"words of nine letters or more: {new}, from {old}, which is {1 - new / old:.0%} fewer")
        for row in (row for row, hit in zip(rows, hits, strict=True) if not hit):
            print(f"  {row['text'][:200]}\n    {outputs[row['text']]}")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The findings of `upsa correct --check` and of codespell on a package's documents, for a blind reading.

python experiments/false_findings.py list OUT CODESPELL WORDS FOLDER...
python experiments/false_findings.py score OUT

`list` checks about WORDS words of each folder twice, with an empty cache, and writes OUT/sheet.tsv, which names no
tool. Write `true` or `false` in its first column. `score` then gives each tool's false findings in 1,000 words.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from lightning_upsa.storage.documents.files import documents_in, format_of, read_document
from lightning_upsa.storage.tables import Reading
from lightning_upsa.tasks.correct import Correct
from lightning_upsa.tasks.pipeline.documents import Prose

FINDING = re.compile(r"(?m)^(.+?):(\d+):(?:\d+: [\w ]+:)? (.*) (?:->|==>) (.*?)(?: \([\d.]+\))?$")


def sample(folder: Path, most: int) -> tuple[list[Path], int]:
    """Return some files at random, and their words of prose."""
    paths, chosen, words = list(documents_in(folder)), [], 0
    for path in random.Random(0).sample(paths, len(paths)):
        prose = Prose(read_document(path, format_of(path), Reading()), Correct)
        if 0 < (count := len(re.findall(r"[A-Za-z][\w'’-]*", " ".join(prose.texts)))) <= most - words:
            chosen, words = [*chosen, path], words + count
    return chosen, words


def listed(out: Path, codespell: str, most: int, folders: list[str]) -> None:
    found, words, home = [], {}, Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    for folder in folders:
        paths, words[folder] = sample(Path(folder), most)
        with tempfile.TemporaryDirectory() as empty:
            env = {"HF_HOME": str(home / "huggingface"), **os.environ, "XDG_CACHE_HOME": empty}
            upsa = [sys.executable, "-m", "lightning_upsa", "correct", "--check"]
            for tool, command in (("upsa", upsa), ("upsa again", upsa), ("codespell", [codespell])):
                start = time.perf_counter()
                done = subprocess.run([*command, *paths], stdout=subprocess.PIPE, text=True, env=env)
                print(
                    f"{folder}: {words[folder]} words, {tool}: {time.perf_counter() - start:.1f} s, {done.returncode=}"
                )
                sys.stdout.writelines(re.findall(r".*: not checked: .*\n", done.stdout))
                found += [(folder, tool, *one) for one in FINDING.findall(done.stdout) if tool != "upsa again"]
    random.Random(0).shuffle(found)
    rows = ["finding is\tfrom\tto\tcontext"]
    for _, _, path, line, old, new in found:
        context = " ".join(Path(path).read_text().split("\n")[max(int(line) - 2, 0) : int(line) + 1])
        rows.append("\t".join(["", old.strip("'\""), new.strip("'\""), " ".join(context.split())]))
    out.mkdir(parents=True, exist_ok=True)
    (out / "sheet.tsv").write_text("\n".join(rows) + "\n")
    (out / "key.json").write_text(json.dumps({"words": words, "findings": found}))


def score(out: Path) -> None:
    key, rows = json.loads((out / "key.json").read_text()), (out / "sheet.tsv").read_text().split("\n")[1:-1]
    counts = Counter((*one[:2], row.split("\t")[0]) for one, row in zip(key["findings"], rows, strict=True))
    assert {label for *_, label in counts} <= {"true", "false"}, "a row has no label"
    for folder, words in key["words"].items():
        for tool in ("upsa", "codespell"):
            true, false = (counts[folder, tool, label] for label in ("true", "false"))
            print(f"{folder} {tool}: {true} true, {false} false in {words} words, {1000 * false / words:.2f} in 1,000")


if __name__ == "__main__":
    verb, out, *rest = sys.argv[1:]
    listed(Path(out), rest[0], int(rest[1]), rest[2:]) if verb == "list" else score(Path(out))

"""The shipped default itself, with its real models, and the lessons that it was taught."""

import json
import os
import re
import subprocess
import sys

from conftest import ROOT
from test_docs import blocks, commands

import lightning_upsa
from lightning_upsa.storage.runs.default import CRITIC, QUICK_WRITER, SHIPPED, WRITER
from lightning_upsa.storage.runs.lessons import read_lessons
from lightning_upsa.storage.runs.run import Run

MARKUP = re.compile("LaTeX|reST|ICU|subtitle|gettext")  # kinds of case


def test_every_lesson_parses_and_only_the_critics_have_labels():
    paths = [path for path in (ROOT / "lessons").rglob("*") if path.is_file() and path.suffix != ".md"]
    folders = "round-*/outputs", "round-*/labels", "spare"
    assert paths and set(paths) == {path for name in folders for path in ROOT.glob(f"lessons/{name}/*.tsv")}
    for path in paths:
        assert {bool(one.label) for one in read_lessons([path])} == {path.parent.name == "labels"}, path


def test_the_shipped_adapters_are_whole_and_under_25_mb():
    stages = [Run(SHIPPED).current(kind) for kind in (WRITER, QUICK_WRITER, CRITIC)]
    assert all(stage.done and (stage.path / "model.safetensors").exists() for stage in stages)
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*") if path.is_file()) < 25e6


def test_the_readmes_first_command_on_a_fresh_machine(tmp_path):
    [(program, *arguments)] = commands(blocks("README.md", "sh")[0])
    assert program == "upsa" and not {"--run", "--effort", "--writer"} & {*arguments}
    elsewhere = ("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HUB_OFFLINE", "TRANSFORMERS_VERBOSITY")
    env = {name: value for name, value in os.environ.items() if name not in elsewhere} | {"HF_HOME": str(tmp_path)}
    done = subprocess.run([sys.executable, "-m", "lightning_upsa", *arguments], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [line for line in done.stderr.splitlines() if line.strip() and not line.startswith("Searching")] == []
    # Rounding differs between processors, and can move a near-tie among the later results.
    found, shown = done.stdout.strip().splitlines(), blocks("README.md", "text")[0].strip().splitlines()
    assert len(set(found)) == len(shown) and found[0] in shown
    assert list(tmp_path.rglob("*.safetensors"))


def holds(case, output):
    def has(string):
        return string.lower() in output.lower()

    return (
        all(string in output for string in case.get("keep", ()))
        and all(map(has, case.get("has", ())))
        and any(map(has, case.get("any", [""])))
        and not any(map(has, case.get("lacks", ())))
        and re.search(case.get("match", ""), output)
        and (output == case["text"] or not case.get("same"))
    )


def test_the_known_hard_cases_hold(shared, monkeypatch):
    monkeypatch.setattr("lightning_upsa.storage.runs.default.SHIPPED", SHIPPED)
    rewriter, groups, failed = lightning_upsa.load(), {}, {}
    for name in ("cases", "cases-3", "hard-inputs"):
        for case in map(json.loads, (shared / f"{name}.jsonl").read_text("utf-8").splitlines()):
            if not MARKUP.search(case["kind"]):
                groups.setdefault((case.get("verb", "paraphrase"), *case.get("flags", ())), []).append(case)
    for (verb, *flags), cases in groups.items():
        options = {flag.removeprefix("--"): value for flag, value in zip(flags[::2], flags[1::2], strict=True)}
        results = [own[0] for own in getattr(rewriter, verb)([case["text"] for case in cases], **options)]
        failed |= {case["text"]: one for case, one in zip(cases, results, strict=True) if not holds(case, one)}
        # Handing everything back would keep every string.
        assert 2 * sum(one.changed for one in results) >= len(results) or verb == "correct", results
    assert failed == {}

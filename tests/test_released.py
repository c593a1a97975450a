"""What was released still works. The oracle is the released commit itself, on this machine."""

import io
import json
import logging
import os
import re
import shutil
import subprocess
import sys
import tarfile

import pytest
import yaml
from conftest import ROOT, TINY

import lightning_upsa
from lightning_upsa.storage.runs.run import Run

FIRST, SECOND = "e8a44eb", "b76bf5e"


def checkout(commit, folder):
    archive = subprocess.run(["git", "archive", commit, "lightning_upsa", "conf"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("the checkout does not have the released commit")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


def program(code, *arguments, name="program.py"):
    command = [sys.executable, ROOT / "tests" / "released" / name, *arguments]
    env = os.environ | {"PYTHONPATH": str(code), "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def warnings(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING]


def rounded(value, found=None):
    """The same, but that it equals any number close to one of its own. Keys that `found` adds are welcome."""
    if isinstance(value, dict):
        return (found or {}) | {key: rounded(item, (found or {}).get(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [*map(rounded, value)]
    return pytest.approx(value, abs=0.01) if isinstance(value, float) else value


def test_a_released_program_on_a_released_run(upsa, small, writer, tmp_path, caplog):
    old = checkout(FIRST, tmp_path / "old")
    small.write_text(yaml.safe_dump(TINY | yaml.safe_load(small.read_text()) | {"trainer.wandb": "disabled"}))
    program(old, "make", theirs := tmp_path / "theirs" / "run", small)
    ours = shutil.copytree(theirs, tmp_path / "ours" / "run")
    stored = {path: path.read_bytes() for path in ours.glob("*/*/**/*") if path.is_file()}

    expected, found = json.loads(program(old, "use", theirs, small)), json.loads(program(ROOT, "use", ours, small))
    assert found.keys() == expected.keys()
    # A report may gain cells, and loses none.
    cells = [re.findall(r"<(?:td|th|dd|h\d|figcaption)[^>]*>([^<]*)", page.pop("report")) for page in (expected, found)]
    later = iter(cells[1])
    assert len(cells[0]) > 100 and all(cell in later for cell in cells[0])
    for name in expected:
        assert found[name] == rounded(expected[name], found[name]), name
    assert all(path.read_bytes() == data for path, data in stored.items())

    # Its own recipe is now the writer and the critic, and its guides steer them.
    writer.says(draft := "What is the way to pay?")
    for guide in ([], ["--guide", "value"], ["--guide", "seq2seq"]):
        assert draft in upsa("paraphrase", "--text", "How do I pay?", "-n", 9, "--run", ours, *guide)
    assert not warnings(caplog)

    # Its trajectories train a new guide, and its checkpoints resume.
    flags, run = ["--run", ours, "--config", small], Run(ours)
    upsa("train-guide", "seq2seq", "--seed", 5, *flags)
    for kind in ("lm", "value"):
        stage = run.current(kind)
        summary = stage.summary
        stage.finish(sentences=0) if kind == "lm" else (stage.path / "summary.json").unlink()
        upsa("paraphrase", "--text", "Hi", "--config", "upsa-tuned", *flags) if kind == "lm" else upsa(
            "train-guide", kind, *flags
        )
        assert stage.summary["valid_loss"] == pytest.approx(summary["valid_loss"], rel=0.05)


def test_a_run_with_the_second_releases_small_writers(upsa, t5, critic, questions, tmp_path, caplog):
    program(checkout(SECOND, tmp_path / "old"), run := tmp_path / "run", t5, name="writers.py")
    assert "synonyms" in yaml.safe_load((run / "config.yaml").read_text())["paraphrase"]
    stored = {path: path.read_bytes() for path in run.glob("*/*/model.*")}

    found = lightning_upsa.load(run).paraphrase("What is the way to cook rice?", n=3)
    assert any(one.lower().startswith("how can i cook rice") and one.edits[0].proposer == "writer" for one in found)
    for recipe in ("learned", "learned-bold"):
        assert any(own[0].changed for own in lightning_upsa.load(run, recipe).paraphrase(questions[:8]))
    upsa("report", "--run", run)
    assert not warnings(caplog) and {path: path.read_bytes() for path in run.glob("*/*/model.*")} == stored

"""What was released still works. The oracle is the released commit itself, on this machine."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile

import pytest
import yaml
from conftest import ROOT, TINY

from lightning_upsa.runs.run import Run

RELEASE = "e8a44eb"


def program(code, *arguments):
    command = [sys.executable, ROOT / "tests" / "released" / "program.py", *arguments]
    env = os.environ | {"PYTHONPATH": str(code), "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def rounded(value, found=None):
    """The same, but that it equals any number close to one of its own. Keys that `found` adds are welcome."""
    if isinstance(value, dict):
        return (found or {}) | {key: rounded(item, (found or {}).get(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [*map(rounded, value)]
    return pytest.approx(value, abs=0.01) if isinstance(value, float) else value


def test_a_released_program_on_a_released_run(upsa, small, tmp_path):
    archive = subprocess.run(["git", "archive", RELEASE, "lightning_upsa", "conf"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("the checkout does not have the released commit")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(old := tmp_path / "old", filter="data")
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

    # Its trajectories train a new guide, and its checkpoints resume.
    flags, run = ["--run", ours, "--config", small], Run(ours)
    upsa("train-guide", "seq2seq", "--seed", 5, *flags)
    for kind in ("lm", "value"):
        stage = run.current(kind)
        summary = stage.summary
        stage.finish(sentences=0) if kind == "lm" else (stage.path / "summary.json").unlink()
        upsa("paraphrase", "--text", "Hi", *flags) if kind == "lm" else upsa("train-guide", kind, *flags)
        assert stage.summary["valid_loss"] == pytest.approx(summary["valid_loss"], rel=0.05)

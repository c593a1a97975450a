"""Runs that earlier releases stored still work. Each is made by the released commit itself, on this machine."""

import io
import json
import logging
import os
import subprocess
import sys
import tarfile

import pytest
import yaml
from conftest import ROOT, TINY

import lightning_upsa
from lightning_upsa.config import resolve
from lightning_upsa.config.loading import flatten_settings
from lightning_upsa.models.loading.writers import drafter
from lightning_upsa.storage.corpora.loading import load_corpus
from lightning_upsa.storage.runs import migration
from lightning_upsa.storage.runs.run import Run

FIRST, SECOND, THIRD = "e8a44eb", "b76bf5e", "62402d8"
SCRIPTS = ROOT / "tests" / "released"


def run_released(commit, folder, commands):
    """Run some commands with the code of a commit."""
    archive = subprocess.run(["git", "archive", commit, "lightning_upsa", "conf"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("the checkout does not have the released commit")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    # To compile its kernels would take longer than this little work does without them.
    env = os.environ | {"PYTHONPATH": str(folder), "CUDA_VISIBLE_DEVICES": "", "NUMBA_DISABLE_JIT": "1"}
    command = [sys.executable, SCRIPTS / "commands.py", json.dumps([[*map(str, one)] for one in commands])]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def warnings(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING]


def stored_files(path):
    return {file: file.read_bytes() for file in path.glob("*/*/**/*") if file.is_file()}


@pytest.mark.parametrize(
    ("commit", "verb", "method"), [(FIRST, "fit", "writer"), (SECOND, "train-lm", "upsa"), (THIRD, "fit", "writer")]
)
def test_a_released_run(commit, verb, method, upsa, small, writer, t5, questions, tmp_path, caplog, monkeypatch):
    corpus, path = tmp_path / "corpus.txt", tmp_path / "run"
    corpus.write_text("\n".join(load_corpus("sample", resolve().data)[::6]))
    sizes = (
        flatten_settings(TINY)
        | flatten_settings(yaml.safe_load(small.read_text()))
        | {"lm.cutoffs": [100], "search.steps": 4}
    )
    small.write_text(yaml.safe_dump(sizes | {"models.fluency": "lstm", "trainer.wandb": "disabled"}))
    flags = ["--run", path, "--config", "upsa-tuned", "--config", small]
    commands = [
        [verb, corpus, "--run", path, "--config", small],
        ["collect", "--sentences", 40, *flags],
        ["train-guide", "value", *flags],
        ["search", "sample", "--rows", 2, *flags],
    ]
    if commit == FIRST:  # whose tables have changed most
        commands += [["sweep", "sample", "--guide", "seq2seq", "--points", 2, "--rows", 2, "--test-rows", 2, *flags]]
        commands += [["rounds", "sample", "--rounds", 1, "--k", 0.2, "--rows", 2, *flags]]
    if commit == SECOND:
        commands += [[SCRIPTS / "writers.py", tmp_path / "writers", t5]]
    run_released(commit, tmp_path / "old", commands)
    run, stored = Run(path), stored_files(path)

    # It opens whole: each setting that still exists has its stored value.
    config, old = resolve(*run.settings), flatten_settings(yaml.safe_load((path / "config.yaml").read_text()))
    kept = {
        key: value for key, value in flatten_settings(config.model_dump()).items() if key in old and key != "effort"
    }
    assert (config.task, config.method) == ("paraphrase", method)
    assert len(kept) > 80 and kept == {key: old[key] for key in kept}
    assert "iBLEU" in (ROOT / upsa("report", "--run", path).strip()).read_text()

    # It searches, with the models and guides that it has.
    guides = {kind: run.current(kind) for kind in ("value", "seq2seq") if run.current(kind)}
    writer.says(draft := "What is the way to pay?")
    for kind in guides:
        assert upsa("search", "sample", "--rows", 4, "--guide", kind, *flags, "--json")["unchanged"] < 100
        ask = ["paraphrase", "--text", "How do I pay?", "-n", 9, "--run", path, "--method", "writer", "--guide", kind]
        assert draft in upsa(*ask)
        assert run.current(kind) == guides[kind]
    assert stored.items() <= stored_files(path).items() and not warnings(caplog)

    # Its checkpoints are found by their fingerprints, and resume.
    lm, value = run.lm, guides["value"]
    losses = [stage.summary["valid_loss"] for stage in (lm, value)]
    lm.finish(sentences=0)
    (value.path / "summary.json").unlink()
    upsa("paraphrase", "--text", "Hi", *flags)
    upsa("train-guide", "value", *flags)
    assert [stage.summary["valid_loss"] for stage in (lm, value)] == pytest.approx(losses, rel=0.05)

    # Its trajectories train a new guide.
    upsa("train-guide", "seq2seq", "--seed", 5, *flags)
    assert run.current("seq2seq").inputs["trajectories"] == run.current("trajectories").id

    if commit == SECOND:
        monkeypatch.setattr("lightning_upsa.models.loading.writers.drafter", drafter)  # no script now
        check_small_writers(tmp_path / "writers", questions)
        upsa("report", "--run", tmp_path / "writers")
    assert not warnings(caplog)


def check_small_writers(path, questions):
    """The second release's learned and distilled writers are used as they are."""
    stored = stored_files(path)
    found = lightning_upsa.load(path).paraphrase("What is the way to cook rice?", n=3)
    assert any(one.lower().startswith("how can i cook rice") and one.edits[0].proposer == "writer" for one in found)
    for recipe in ("learned", "learned-bold"):
        assert any(own[0].changed for own in lightning_upsa.load(path, recipe).paraphrase(questions[:8]))
    assert stored.items() <= stored_files(path).items() and len([*path.glob("learned/*/model.json")]) == 1


@pytest.mark.parametrize(
    ("old", "task", "method"),
    [
        ({"recipe": "upsa", "effort": "standard"}, "paraphrase", "upsa"),
        ({"recipe": "upsa", "search": {"rule": "sampling"}, "objective": {"diversity": 1}}, "paraphrase", "upsa"),
        ({"recipe": "upsa", "search": {"rule": "sampling"}, "objective": {"diversity": 0}}, "paraphrase", "cgmh"),
        ({"recipe": "upsa", "search": {"rule": "tree"}}, "paraphrase", "mcts"),
        ({"recipe": "upsa", "search": {"rule": "latent", "steps": 100}}, "paraphrase", "latent"),
        ({"recipe": "upsa", "search": {"rule": "latent", "steps": 1}}, "paraphrase", "vae"),
        ({"recipe": "upsa", "guide": {"kind": "adversary", "k": 0.3}}, "paraphrase", "adversarial"),
        ({"recipe": "learned"}, "paraphrase", "learned"),
        ({"recipe": "my.function"}, "paraphrase", "my.function"),
        ({"recipe": "paraphrase", "effort": None}, "paraphrase", "writer"),
        ({"recipe": "paraphrase", "effort": "best", "guide": {"beams": 4}}, "paraphrase", "word-search"),
        ({"recipe": "summarize"}, "summarize", "word-search"),
        ({"recipe": "summarize", "effort": "quick"}, "summarize", "writer"),
    ],
)
def test_a_stored_recipe_becomes_the_method_that_it_ran(old, task, method):
    config = resolve(migration.settings(old))
    assert (config.task, config.method, config.effort) == (task, method, old.get("effort") or "standard")


def test_a_setting_that_became_a_constant_is_reported_only_if_it_was_changed(tmp_path, caplog):
    old = {"recipe": "correct", "correct": {"spelling": 3.5, "extra": 9}, "if_pretrained": {"search.rescore": 11}}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(old))
    assert resolve(*Run(tmp_path, create=True).settings, {"models.fluency": "gpt2"}).search.rescore == 11
    [warning] = warnings(caplog)
    assert warning.endswith("ignored: correct.extra.")

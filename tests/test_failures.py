"""Kills, full disks, second writers, damaged files and runs that carry code."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import torch
import yaml

from lightning_upsa.config import resolve
from lightning_upsa.storage.runs import run as runs
from lightning_upsa.storage.runs.lock import lock_folder
from lightning_upsa.storage.runs.run import Run
from lightning_upsa.tasks.pipeline.pipeline import Pipeline
from lightning_upsa.training.lm import LanguageModel
from lightning_upsa.training.pipelines import build_pipeline

QUICK = ["--set", "trainer.wandb=disabled", "--set", "search.steps=6", "--set", "search.shard=7"]
KILLER = """
import os, pkgutil, signal, sys
from lightning_upsa import cli
path, calls, number, *arguments = sys.argv[1:]
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
owner, name = pkgutil.resolve_name(path.rpartition(".")[0]), path.rpartition(".")[2]
original, left = getattr(owner, name), iter(range(int(calls)))
def counted(self, given, *more):
    if next(left, None) is None:
        os.kill(os.getpid(), int(number))
    return original(self, given, *more)
setattr(owner, name, (lambda self, tokens: counted(self, tokens)) if name == "training_step" else counted)
sys.exit(cli.run(arguments))
"""


def killed(method, calls, *arguments, by=signal.SIGKILL, status=-signal.SIGKILL):
    """Run the command in a process that gets `kill -9` after so many calls of a method."""
    done = subprocess.run(
        [sys.executable, "-c", KILLER, method, *map(str, [calls, by.value, *arguments])], capture_output=True
    )
    assert done.returncode == status, done.stderr.decode()


@pytest.fixture
def searched(monkeypatch):
    """The texts that this process searches."""
    texts, original = [], Pipeline.pools
    monkeypatch.setattr(Pipeline, "pools", lambda self, new, *rest: texts.extend(new) or original(self, new, *rest))
    return texts


@pytest.fixture
def twin(fresh, tmp_path):
    return Run(shutil.copytree(fresh.path, tmp_path / "twin"))


def test_killed_training_goes_on_from_its_checkpoint_and_is_not_repeated(upsa, tiny, tmp_path, monkeypatch):
    command = ["train-lm", "sample", "--run", tmp_path, "--config", tiny, *QUICK, "--set", "lm.batch_size=256"]
    killed(
        "lightning_upsa.training.lm.LanguageModel.training_step",
        14,
        *command,
        "--set",
        "trainer.checkpoint_seconds=1e-9",
    )
    steps, original = [], LanguageModel.training_step
    monkeypatch.setattr(
        LanguageModel, "training_step", lambda self, tokens: steps.append(self.global_step) or original(self, tokens)
    )
    last = next(tmp_path.glob("lm/*/last.ckpt"))
    whole = last.read_bytes()
    last.write_bytes(whole[:999])
    assert "damaged" in upsa(*command, fails=True)
    last.write_bytes(whole)
    upsa(*command)
    assert steps == list(range(14, 27))
    upsa(*command)
    assert len(steps) == 13


def test_a_killed_collection_resumes_with_the_same_result(upsa, fresh, twin, searched):
    command = ["collect", "--sentences", 25, *QUICK, "--run"]
    killed("lightning_upsa.search.statistics.Statistics.add", 17, *command, fresh.path)
    assert fresh.current("trajectories") is None
    for _ in range(2):
        upsa(*command, fresh.path)
        assert len(searched) == 25 - 14
    upsa(*command, twin.path)
    resumed, whole = (pq.read_table(sorted(run.path.glob("trajectories/*/*.parquet"))) for run in (fresh, twin))
    assert resumed == whole and len(set(whole["sentence"])) == 25


def test_a_killed_search_resumes_with_the_same_result(upsa, fresh, twin, searched):
    command = ["search", "sample", "--rows", 25, *QUICK, "--json", "--run"]
    killed("lightning_upsa.search.statistics.Statistics.add", 17, *command, fresh.path)
    for _ in range(2):
        resumed = upsa(*command, fresh.path)
        assert len(searched) == 25 - 14
    whole = upsa(*command, twin.path)
    assert Path(resumed.pop("outputs")).read_text() == Path(whole.pop("outputs")).read_text()
    assert resumed == whole


def test_a_full_disk_costs_one_shard_and_new_settings_or_texts_are_never_mixed_in(
    upsa, run, questions, tmp_path, searched, monkeypatch
):
    source, output = tmp_path / "in.txt", tmp_path / "out.txt"
    command = ["paraphrase", source, "--run", run.path, *QUICK]

    def interrupted():
        source.write_text("\n".join(questions[:20]))
        output.write_text("earlier")
        room = iter(range(2))

        def sync(file):
            if next(room, None) is None:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", sync)
            assert "No space left" in upsa(*command, "--output", output, fails=True)
        assert output.read_text() == "earlier"
        searched.clear()

    for flags, first, again in ([], questions[0], 6), (["--seed", 1], questions[0], 20), ([], "Can I pay?", 13):
        interrupted()
        source.write_text("\n".join([first, *questions[1:20]]))
        upsa(*command, *flags, "--output", output)
        assert len(searched) == again
        assert output.read_text() == upsa(*command, *flags)
        assert sorted(tmp_path.iterdir()) == [source, output]


def test_a_second_writer_is_refused(fresh):
    with lock_folder(fresh.path):
        command = [sys.executable, "-m", "lightning_upsa", "collect", "--run", fresh.path]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "another command is writing" in done.stderr


@pytest.mark.parametrize("content", [b"", b"{}", b"\xff[1"])
def test_each_damaged_file_is_named(upsa, fresh, content):
    names = [
        "run.json",
        "config.yaml",
        "lm/current.json",
        "lm/*/vocabulary.json",
        "lm/*/model.*",
        "vectors/*/*.safetensors",
    ]
    upsa("paraphrase", "--text", "How do I pay?", "--run", fresh.path)
    used = build_pipeline(fresh, resolve(*fresh.settings)).inputs["vectors"][0]
    for path in [path for name in names for path in fresh.path.glob(name.replace("vectors/*", f"vectors/{used}"))]:
        whole = path.read_bytes()
        path.write_bytes(content)
        assert f"{path} is missing or damaged" in upsa("paraphrase", "--text", "Hi", "--run", fresh.path, fails=True)
        path.write_bytes(whole)


def test_a_run_cannot_run_code_unless_it_is_allowed(upsa, fresh, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text(
        f"open({str(tmp_path / 'ran')!r}, 'w').close()\nfrom lightning_upsa import Term\n"
        "class Zero(Term):\n    def forward(self, candidates): return candidates.lengths * 0.0\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    settings = yaml.safe_load((fresh.path / "config.yaml").read_text())
    command = ["paraphrase", "--text", "How do I pay?", "--run", fresh.path]
    for planted in (
        {"method": "planted.f"},
        {"simplify": {"parser": "planted"}},
        {"objective": {"extra": [{"class_path": "planted.Zero"}]}},
    ):
        (fresh.path / "config.yaml").write_text(yaml.safe_dump(settings | planted | {"allow": ["planted.Zero"]}))
        assert "would run code from planted" in upsa(*command, fails=True)
    assert not (tmp_path / "ran").exists()
    upsa(*command, "--set", "allow=[planted.Zero]")
    assert (tmp_path / "ran").exists()


class Planted:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_checkpoint_cannot_run_code(upsa, fresh, tmp_path):
    (fresh.lm.path / "summary.json").write_text("{}")
    torch.save({"state_dict": Planted(tmp_path / "ran")}, fresh.lm.path / "last.ckpt")
    assert "damaged" in upsa("paraphrase", "--text", "Hi", "--run", fresh.path, *QUICK, fails=True)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("by", [signal.SIGTERM, signal.SIGINT])
def test_stopped_training_says_so_in_its_status(tiny, tmp_path, by):
    command = ["train-lm", "sample", "--run", tmp_path, "--config", tiny, *QUICK]
    killed("lightning_upsa.training.lm.LanguageModel.training_step", 2, *command, by=by, status=128 + by)


def test_a_missing_config_is_refused_and_an_unknown_key_is_not(upsa, fresh, caplog):
    command, path = ["paraphrase", "--text", "How do I pay?", "--run", fresh.path], fresh.path / "config.yaml"
    expected, settings = upsa(*command), yaml.safe_load(path.read_text())
    settings["search"]["later"] = 1
    path.write_text(yaml.safe_dump(settings | {"future": {"key": 2}}))
    assert upsa(*command) == expected and "future.key, search.later" in caplog.text
    path.unlink()
    assert "config.yaml is missing or damaged" in upsa(*command, fails=True)


def test_every_file_of_a_run_has_the_usual_mode(run, tmp_path):
    (usual := tmp_path / "usual").touch()
    files = [path for path in run.lm.path.iterdir() if path.is_file()]
    assert "model.safetensors" in {path.name for path in files}
    assert {path.stat().st_mode for path in files} == {usual.stat().st_mode}


def test_no_result_outlives_the_code_or_the_tables_that_made_it(fresh, tmp_path, monkeypatch):
    package = shutil.copytree(Path(runs.__file__).parents[2], tmp_path / "package")
    monkeypatch.setattr(runs, "__file__", str(package / "storage" / "runs" / "run.py"))

    def version(edited=None):
        if edited:
            (package / edited).write_text((package / edited).read_text() + "\n")
        runs.code_version.cache_clear()
        return build_pipeline(fresh, resolve(*fresh.settings, "paraphrase", {"method": "word-search"})).inputs["code"]

    try:
        assert len({version(), version(), version("text/english/tables/dialects.txt"), version("search/walk.py")}) == 3
    finally:
        runs.code_version.cache_clear()
    assert len(list(fresh.path.glob("mined/*"))) == 2


def test_a_run_that_cannot_be_written_to_is_mined_elsewhere(upsa, fresh, writer, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(os, "access", lambda path, mode, **_: mode != os.W_OK)
    upsa("paraphrase", "--text", "Can I pay?", "--config", "paraphrase", "--run", fresh.path)
    assert not (fresh.path / "mined").exists() and list(tmp_path.glob("cache/**/edits.parquet"))

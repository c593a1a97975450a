"""The public modules, DataModule and Searcher, in a plain Trainer."""

import csv
import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import own_trainer
import pytest
import pytorch_lightning as pl
import torch
from own_trainer import QUIET, Terse
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint
from safetensors.torch import load_file

import lightning_upsa
from lightning_upsa import LanguageModel, Searcher, Seq2Seq, TrajectoryDataModule, UpsaError, ValueRegressor, cli
from lightning_upsa.config import resolve
from lightning_upsa.models.checkpoints import load_guide
from lightning_upsa.models.seq2seq import WordTransformer
from lightning_upsa.storage.corpora.loading import load_benchmark
from lightning_upsa.storage.runs.run import Run

pytestmark = pytest.mark.filterwarnings("ignore::lightning_fabric.utilities.warnings.PossibleUserWarning")
MODULES = [LanguageModel, Seq2Seq, ValueRegressor]
ROWS = 8


@pytest.fixture(scope="module")
def collected(run, tmp_path_factory):
    others = {path.name for path in run.path.iterdir() if path.is_dir()} - {"lm", "vectors"}
    path = shutil.copytree(run.path, tmp_path_factory.mktemp("own") / "run", ignore=shutil.ignore_patterns(*others))
    assert cli.run(["collect", f"--run={path}", "--sentences=60", "--set=trainer.wandb=disabled"]) == 0
    return path


@pytest.fixture
def folder(collected, small, tmp_path, monkeypatch):
    """A run with trajectories, whose own sizes are tiny."""
    monkeypatch.chdir(tmp_path)
    run = Run(collected)
    run.remember(resolve(*run.settings, small))
    return run.path


@pytest.fixture
def valid_pairs(tmp_path):
    """A benchmark whose test pairs are the first validation pairs of the sample, which are its even rows."""
    pairs = load_benchmark("sample", resolve().data)
    rows = [[source, references[0]] for source, references in zip(pairs.sources, pairs.references, strict=True)]
    with (tmp_path / "pairs.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["source", "reference"], *rows[::2][:ROWS]])
    return tmp_path / "pairs.csv"


def fit(module, folder, *callbacks, **options):
    trainer = pl.Trainer(callbacks=list(callbacks), **QUIET | {"max_epochs": 1, "limit_train_batches": 3} | options)
    trainer.fit(module, TrajectoryDataModule(folder))
    return trainer


def searched(upsa, pairs, folder, *flags):
    result = upsa("search", pairs, "--run", folder, "--set", "trainer.wandb=disabled", "--json", *flags)
    return result, Path(result["outputs"]).read_text().splitlines()


@pytest.mark.parametrize("kind", [str, Path])
def test_a_researchers_first_program(folder, kind):
    R = kind(folder)

    searcher = Searcher(R, benchmark="sample", k=0.2)
    trainer = pl.Trainer(max_epochs=1, callbacks=[searcher], logger=pl.loggers.CSVLogger("logs"))
    trainer.fit(ValueRegressor(target="max-value", model="google/bert_uncased_L-2_H-128_A-2"), TrajectoryDataModule(R))
    loaded = ValueRegressor.load_from_checkpoint(trainer.checkpoint_callback.best_model_path)

    with Path("logs/lightning_logs/version_0/metrics.csv").open() as file:
        [row] = [row for row in csv.DictReader(file) if row["search/ibleu"]]
    assert 0 < float(row["search/acceptance"]) < 1 and 0 < abs(float(row["search/spearman_ibleu"])) <= 1
    assert loaded.hparams.target == "max-value"
    torch.testing.assert_close(loaded.state_dict(), trainer.lightning_module.state_dict(), check_device=False)


@pytest.mark.parametrize("kind", MODULES)
def test_searching_leaves_training_as_it_was_and_the_checkpoint_stands_alone(folder, kind, monkeypatch):
    def trained(*callbacks):
        pl.seed_everything(0, verbose=False)
        trainer = fit(module := kind(dropout=0.3), folder, *callbacks, max_epochs=2)
        draws = torch.rand(1).item(), np.random.rand(), random.random()
        return trainer, module.state_dict(), draws, [part.training for part in module.modules()]

    searches, search = [], Searcher._search_pairs
    monkeypatch.setattr(Searcher, "_search_pairs", lambda *given: searches.append(torch.rand(1)) or search(*given))
    monitors = ModelCheckpoint(monitor="search/ibleu"), EarlyStopping("search/spearman_ibleu")
    trainer, weights, *rest = trained(searcher := Searcher(benchmark="sample", rows=ROWS), *monitors)
    _, expected, *expected_rest = trained()
    torch.testing.assert_close(weights, expected, rtol=0, atol=0)
    assert rest == expected_rest and len(searches) == 2  # none for the sanity check
    assert trainer.callback_metrics["search/acceptance"] == pytest.approx(searcher.metrics["search/acceptance"])

    trainer.save_checkpoint("last.ckpt")
    shutil.rmtree("bert")
    loaded = kind.load_from_checkpoint("last.ckpt", weights_only=True)
    torch.testing.assert_close(loaded.state_dict(), weights, rtol=0, atol=0)
    assert kind is ValueRegressor or loaded.vocabulary.forms == trainer.lightning_module.vocabulary.forms


@pytest.mark.parametrize("kind", [Seq2Seq, ValueRegressor])
def test_the_searcher_finds_what_the_command_finds_with_the_checkpoint(upsa, folder, valid_pairs, kind):
    searcher = Searcher(folder, "sample", k=0.9, rows=ROWS)
    checkpoint = fit(kind(), folder, searcher).checkpoint_callback.best_model_path
    result, outputs = searched(upsa, valid_pairs, folder, "--guide", checkpoint, "--k", 0.9)
    assert searcher.outputs == outputs != searched(upsa, valid_pairs, folder)[1]
    assert searcher.metrics["search/self_bleu"] == pytest.approx(result["self_bleu"])
    assert searcher.metrics["search/acceptance"] == pytest.approx(result["search"]["acceptance"])
    rewriter = lightning_upsa.load(folder, {"guide.checkpoint": Path(checkpoint), "guide.k": 0.9})
    assert [found[0] for found in rewriter.paraphrase(searcher.pairs.sources)] == outputs


def test_a_language_model_takes_the_place_of_the_runs_own(upsa, folder, valid_pairs):
    stage, searcher = Run(folder).lm, Searcher(folder, "sample", rows=ROWS)
    stored, trainer = (
        LanguageModel.load_from_checkpoint(stage.path / "best.ckpt"),
        pl.Trainer(callbacks=[searcher], **QUIET),
    )
    assert stored.state_dict().keys() == load_file(stage.path / "model.safetensors").keys()
    trainer.validate(stored, TrajectoryDataModule(folder), verbose=False)
    assert searcher.outputs == (outputs := searched(upsa, valid_pairs, folder)[1])
    trainer.validate(LanguageModel(hidden=8), TrajectoryDataModule(folder), verbose=False)
    assert searcher.outputs != outputs


def test_a_subclass_guides_with_its_own_code_which_a_checkpoint_runs_only_if_allowed(upsa, folder, valid_pairs):
    searcher = Searcher(folder, "sample", k=0.9, rows=ROWS)
    trainer = fit(module := Terse(), folder, searcher)
    flags, outputs = ["--guide", trainer.checkpoint_callback.best_model_path, "--k", 0.9], searcher.outputs
    assert "allow=[own_trainer.Terse]" in upsa("search", valid_pairs, "--run", folder, *flags, fails=True)
    assert searched(upsa, valid_pairs, folder, *flags, "--set", "allow=[own_trainer.Terse]")[1] == outputs
    trainer.validate(ValueRegressor.from_network(module.network), TrajectoryDataModule(folder), verbose=False)
    assert searcher.outputs != outputs


def test_a_scripts_subclass_is_found_in_the_current_directory_and_its_code_is_part_of_the_id(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [place for place in sys.path if place not in ("", ".")])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    script = "from lightning_upsa import Seq2Seq\nclass Mine(Seq2Seq):\n def forward(self, *given): return 1\n"
    exec(script, names := {"__name__": "__main__"})
    module = names["Mine"].from_network(WordTransformer(20, 1, 1, 4, 0.0, False))
    checkpoint = {"state_dict": module.state_dict(), "hyper_parameters": {"_instantiator": "pathlib.Path"}}
    module.on_save_checkpoint(checkpoint)
    torch.save(checkpoint | {"pytorch-lightning_version": pl.__version__}, path := Path("mine.ckpt"))

    def loaded(code, allowed=("my_guides.Mine",)):
        Path("my_guides.py").write_text(code)
        try:
            return load_guide(path, allowed)
        finally:
            sys.modules.pop("my_guides", None)

    first, second = loaded(script), loaded(script.replace("1", "2"))
    assert (first.model(), second.model()) == (1, 2) and first.id != second.id
    with pytest.raises(UpsaError, match=r"allow=\[MODULE.Mine\]"):
        loaded(script, ["my_guides.Other"])
    with pytest.raises(UpsaError, match="give the class that wrote it"):
        loaded("class Mine: pass")


def test_the_unguided_search_does_not_start_from_the_guides_beams(upsa, folder, valid_pairs):
    flags = ["--guide", fit(Seq2Seq(), folder).checkpoint_callback.best_model_path]
    guided = searched(upsa, valid_pairs, folder, *flags, "--set", "guide.beams=2")[0]
    assert guided["unguided"]["self_bleu"] == searched(upsa, valid_pairs, folder)[0]["self_bleu"]
    assert "gain" not in searched(upsa, valid_pairs, folder, *flags, "--direct")[0]


@pytest.mark.parametrize("kind", MODULES)
def test_training_resumes_from_a_checkpoint_that_has_only_weights_and_the_trainers_state(folder, kind):
    """Earlier releases wrote such ones, with the weights under the network's own names."""
    trainer = fit(first := kind(), folder, precision="bf16-mixed" if kind is ValueRegressor else "32-true")
    checkpoint = torch.load(trainer.checkpoint_callback.best_model_path, weights_only=True)
    assert checkpoint["state_dict"].keys() == first.network.state_dict().keys()
    torch.save({key: one for key, one in checkpoint.items() if "hyper" not in key and "upsa" not in key}, "old.ckpt")
    trainer = pl.Trainer(max_epochs=1, enable_checkpointing=False, **QUIET)
    trainer.fit(second := kind(), TrajectoryDataModule(folder), ckpt_path="old.ckpt", weights_only=True)
    torch.testing.assert_close(second.state_dict(), first.state_dict(), rtol=0, atol=0)


def test_only_a_folders_validation_pairs_are_read(folder, valid_pairs, tmp_path):
    (pairs := tmp_path / "pairs").mkdir()
    valid_pairs.rename(pairs / "valid.csv")
    (pairs / "test.csv").write_bytes(b"\0")
    fit(Seq2Seq(), folder, searcher := Searcher(folder, pairs), max_epochs=-1, max_steps=2, val_check_interval=1)
    assert len(searcher.outputs) == ROWS


class Touches:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def test_bad_input(upsa, folder):
    checkpoint = torch.load(fit(Seq2Seq(), folder).checkpoint_callback.best_model_path, weights_only=True)
    torch.save(checkpoint | {"code": Touches()}, "code.ckpt")
    checkpoint["lightning_upsa"]["vocabulary"]["forms"].reverse()
    torch.save(checkpoint, "foreign.ckpt")
    causes = {
        "code.ckpt": "more than tensors",
        "foreign.ckpt": "another vocabulary",
        Run(folder).lm.path / "best.ckpt": "no checkpoint of a ValueRegressor or a Seq2Seq",
        "valeu": "no guide named valeu",
    }
    for guide, cause in causes.items():
        assert cause in upsa("paraphrase", "--text", "How do I pay?", "--run", folder, "--guide", guide, fails=True)
    assert not Path("unpickled").exists()
    slips = {
        "no target": lambda: ValueRegressor("best"),
        "guide.k cannot be": lambda: Searcher(folder, k=2),
        "is not a run": lambda: TrajectoryDataModule("nowhere"),
        "regressor.loss cannot be": lambda: fit(ValueRegressor(loss="hinge"), folder),
        "another run's vocabulary": lambda: fit(Seq2Seq.load_from_checkpoint("foreign.ckpt"), folder),
        "load it as a Seq2Seq": lambda: ValueRegressor.load_from_checkpoint("foreign.ckpt"),
        "no checkpoint of a LanguageModel": lambda: LanguageModel.load_from_checkpoint("foreign.ckpt"),
        "pass a TrajectoryDataModule": lambda: pl.Trainer(**QUIET, max_epochs=1).fit(Seq2Seq(), [[]]),
    }
    for cause, slip in slips.items():
        with pytest.raises(UpsaError, match=cause):
            slip()


def test_two_processes_search_as_one_does(folder):
    checkpoint = fit(Seq2Seq(), folder).checkpoint_callback.best_model_path
    command = [sys.executable, own_trainer.__file__, folder, checkpoint, "two.json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert json.loads(Path("two.json").read_text()) == own_trainer.validated(folder, checkpoint)

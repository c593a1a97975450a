"""The package inside someone else's program."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pandas as pd
import pytest
from datasets import Dataset

import lightning_upsa
from lightning_upsa.config import resolve
from lightning_upsa.models.loading.models import Models
from lightning_upsa.search.proposers.pool import Hypothesis
from lightning_upsa.search.proposers.words import WordSearch
from lightning_upsa.tasks.pipeline.pipeline import Pipeline
from lightning_upsa.training.pipelines import build_pipeline

HOST = """
import logging, os, random, signal, sys, warnings
import numpy, torch, transformers, wandb
import lightning_upsa

def state():
    loggers = [logging.getLogger(name) for name in ("", "transformers", "huggingface_hub", "pytorch_lightning")]
    return {
        "environment": dict(os.environ),
        "logging": [(logger.level, list(logger.handlers)) for logger in loggers],
        "bars": transformers.logging.is_progress_bar_enabled(),
        "random": (random.getstate(), numpy.random.get_state()[1].tolist(), torch.get_rng_state().tolist()),
        "torch": (torch.get_num_threads(), torch.is_grad_enabled(), torch.get_default_dtype()),
        "signals": [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        "wandb": wandb.run,
    }

mine = wandb.init(mode="offline", dir=sys.argv[2], settings=wandb.Settings(silent=True, console="off"))
before = state()
assert lightning_upsa.load(sys.argv[1], "paraphrase").paraphrase("how do i cook rice", min_confidence=0)[0].confidence
assert lightning_upsa.load(sys.argv[1], [sys.argv[3], {"guide.k": 0.2}]).paraphrase("How do I pay?")[0].score
after = state()
assert after == before, {key: (before[key], after[key]) for key in before if before[key] != after[key]}
assert not {"pytorch_lightning", "lightning_fabric", "datasets"} & sys.modules.keys()
mine.log({"still": 1})
"""


def test_the_hosts_state_is_as_it_was_even_if_the_run_lacked_a_guide(upsa, fresh, small, with_adapters, tmp_path):
    with_adapters(fresh.path)
    upsa("collect", "--sentences", 30, "--run", fresh.path, "--config", small)
    clean = {key: value for key, value in os.environ.items() if not key.startswith(("TORCH", "PL_", "WANDB_SILENT"))}
    done = subprocess.run([sys.executable, "-c", HOST, fresh.path, tmp_path, small], capture_output=True, env=clean)
    assert done.returncode == 0, done.stderr.decode()
    assert fresh.current("seq2seq").done and b"Loading" not in done.stderr and b"REPORT" not in done.stderr


def test_the_command_rewrites_without_a_training_library(run):
    code = "import sys; from lightning_upsa import cli; assert not cli.run(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "paraphrase", "--text", "Can I pay?", "--run", run.path]
    loaded = set(subprocess.check_output(command, text=True).split())
    assert "torch" in loaded and not {"pytorch_lightning", "lightning_fabric", "datasets", "wandb"} & loaded


@pytest.mark.parametrize("task", ["paraphrase", "correct"])  # on the run's LSTM, and on a pretrained model
def test_eight_threads_get_what_one_does(run, questions, task):
    def work(rewriter, row):
        found = getattr(rewriter, task)(questions[row].replace("ee", "e").lower(), seed=row % 3)
        return [(result, result.score) for result in found]

    method = {"method": "upsa" if task == "paraphrase" else "word-search"}
    alone, shared = (lightning_upsa.load(run.path, method) for _ in range(2))
    with ThreadPoolExecutor(8) as threads:
        together = list(threads.map(work, [shared] * 16, range(16)))
    assert together == [work(alone, row) for row in reversed(range(16))][::-1]


def test_ctrl_c_stays_itself_and_leaves_the_rewriter_sound(run, monkeypatch):
    rewriter = lightning_upsa.load(run.path)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(WordSearch, "__call__", lambda *_: signal.default_int_handler(signal.SIGINT, None))
        rewriter.paraphrase("How do I pay?")
    assert rewriter.paraphrase("How do I pay?") == lightning_upsa.load(run.path).paraphrase("How do I pay?")


def test_missing_values_and_tables(run):
    rewriter, frame = lightning_upsa.load(run.path), pd.DataFrame({"text": ["How do I pay?", None]})
    assert rewriter.paraphrase(frame["text"]) == rewriter.paraphrase(["How do I pay?", ""])
    assert rewriter.paraphrase([float("nan"), pd.NA]) == [[""], [""]]
    for table in (frame, frame.to_dict("list"), Dataset.from_pandas(frame)):
        with pytest.raises(lightning_upsa.UpsaError, match="give its column"):
            rewriter.paraphrase(table)


def test_tasks_share_their_models(run):
    rewriter = lightning_upsa.load(run.path)
    one, other = (Models(rewriter._model_cache, rewriter._config(task)).scorer for task in ("summarize", "compose"))
    assert one is not other and one.lm is other.lm


def test_a_long_string_is_not_read_whole_and_an_endless_one_not_at_all(caplog):
    rewriter, url = lightning_upsa.load(config={"method": "word-search"}), "https://example.com/" + "a1/b2-" * 100
    text, endless = f"I recieved the link {url} today.", "I recieved " + "x7" * 400_000
    assert rewriter.correct([text, endless]) == [[text.replace("recieved", "received")], [endless]]
    assert "5,000 characters" in caplog.text
    pipeline = Pipeline(Models(rewriter._model_cache, rewriter._config("correct")))
    pipeline.rewrite([text])
    assert 0 < max(map(len, pipeline.models.scorer.known)) < 200


def test_a_proposer_of_whole_sentences_is_constrained_rescored_and_selected(run):
    pipeline = build_pipeline(run, resolve(*run.settings, {"search.steps": 0}), n=5)
    offered = ["How do I pay?", "HOW DO I PAY", "How can I not pay?", "How can I pay?", "What is the way to pay?"]
    pipeline.recipe = replace(
        pipeline.recipe,
        proposers=[lambda pools: [[(pool, Hypothesis(text, "mine")) for pool in pools for text in offered]]],
        constrain=lambda source, text: "adds a negation" if " not " in text else None,
        rescore=lambda offers: [replace(one, score=len(one.text)) for _, one in offers],
    )
    assert pipeline.rewrite(["How do I pay?"]) == [["What is the way to pay?", "How can I pay?"]]

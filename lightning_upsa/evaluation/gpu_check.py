"""Test and time training and search on this machine's accelerator, against the CPU. It needs no network."""

import logging
import math
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

from lightning_upsa.config import Config, resolve
from lightning_upsa.config.loading import Layer
from lightning_upsa.config.search import DECODER, LSTM, GuideKind
from lightning_upsa.evaluation import probes
from lightning_upsa.models.devices import device_of, is_mixed
from lightning_upsa.storage.corpora.loading import filter_trainable, load_corpus
from lightning_upsa.storage.runs.corpus import load_vocabulary
from lightning_upsa.storage.runs.run import Run, Stage
from lightning_upsa.text.vocabulary import SPECIALS
from lightning_upsa.training.collect import collect
from lightning_upsa.training.guides import train_guide
from lightning_upsa.training.lm import LanguageModel, store_corpus, train_lm
from lightning_upsa.training.modules import Training
from lightning_upsa.training.pipelines import build_pipeline
from lightning_upsa.training.regressor import ValueRegressor
from lightning_upsa.training.run_data import TrajectoryDataModule
from lightning_upsa.training.seq2seq import Seq2Seq
from lightning_upsa.training.trainers import make_trainer

log = logging.getLogger(__name__)

SMALL = {
    "models.fluency": LSTM,
    "lm.epochs": 2,
    "collect.sentences": 400,
    "regressor": {"epochs": 3, "learning_rate": 1e-3},
    "seq2seq.epochs": 3,
    "search": {"steps": 40, "int8": False},
    "trainer": {"wandb": "disabled", "progress": False},
}
ON_CPU = {"trainer": {"accelerator": "cpu", "precision": "full"}}
SEARCHES: dict[str, tuple[dict[str, Any], str]] = {  # the settings of each, and the CPU's mode that it must agree with
    "exact": ({"search.mode": "exact"}, "exact"),
    "static": ({"search.mode": "static"}, "fast"),
    "value guide": ({"search.mode": "exact", "guide": {"kind": "value", "k": 0.2}}, "exact"),
    "seq2seq guide": ({"search.mode": "exact", "guide": {"kind": DECODER, "k": 0.2}}, "exact"),
}
COMPARED_ROWS = 32
LEAST_AGREEMENT = 0.9  # one floating-point near-tie sends a chain another way
LOSS_TOLERANCE = 0.05  # training validates in bfloat16 where it can

Figures = dict[str, Any]


def gpu_check(layers: Sequence[Layer], rows: int | None) -> Figures:
    """Return the device's name and each check's figures. Searches are timed on `rows` sentences."""
    started = time.perf_counter()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        bert = Path(folder, "bert")
        config = resolve("demo", "upsa-tuned", SMALL, {"regressor.model": str(bert)}, *layers)
        device, texts = device_of(config.trainer), filter_trainable(load_corpus("sample", config.data), config.data)
        run = Run(Path(folder, "run"), create=True)
        store_corpus(run, texts, config).make_current()
        _save_random_bert(bert, load_vocabulary(run.lm).words[SPECIALS:])
        timed = probes.sample(texts, rows or (COMPARED_ROWS if device.type == "cpu" else 512))
        checks: dict[str, Callable[[], Figures]] = {
            "train lm": partial(_check_lm, run, config),
            "train regressor": partial(_check_guide, run, config, "value"),
            "train seq2seq": partial(_check_guide, run, config, DECODER),
        }
        for name, (settings, mode) in SEARCHES.items():
            checks[f"search {name}"] = partial(_check_search, run, resolve(config, settings), mode, timed)
        found = {name: _attempt(name, check) for name, check in checks.items()}
    return {
        "device": device.type,
        "device_name": probes.hardware(device),
        "torch": torch.__version__,
        "bfloat16": {"training": is_mixed(config.trainer, training=True), "search": is_mixed(config.trainer)},
        "passed": all(figures["passed"] for figures in found.values()),
        "checks": found,
        "seconds": time.perf_counter() - started,
    }


def _attempt(name: str, check: Callable[[], Figures]) -> Figures:
    """Return a check's figures, or a failure with the error that it raised."""
    log.info("Checking: %s.", name)
    try:
        return check()
    except Exception as error:  # a backend may lack any kernel, and the other checks are still worth having
        return {"passed": False, "error": f"{type(error).__name__}: {error}"}


def _save_random_bert(folder: Path, words: Sequence[str]) -> None:
    from transformers import BertConfig, BertModel, BertTokenizer

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(folder)
    BertTokenizer(vocab={piece: index for index, piece in enumerate(pieces)}).save_pretrained(folder)


def _check_lm(run: Run, config: Config) -> Figures:
    train_lm(run, run.lm, config)
    return _training_figures(run, config, run.lm, LanguageModel(), run.lm.summary["sentences"])


def _check_guide(run: Run, config: Config, kind: GuideKind) -> Figures:
    # Collected on the CPU, so that a fault in the device's search does not hide whether it can train.
    collect(run, build_pipeline(run, resolve(config, ON_CPU)), config.collect.sentences).make_current()
    stage = train_guide(run, config, kind)
    stage.make_current()
    untrained = Seq2Seq() if kind == DECODER else ValueRegressor(kind)
    return _training_figures(run, config, stage, untrained, sum(stage.summary["examples"].values()))


def _training_figures(run: Run, config: Config, stage: Stage, untrained: Training, examples: int) -> Figures:
    """Return a training's figures. It passes if the held-out loss fell, and is the same on the CPU."""
    data, trainer = TrajectoryDataModule.of_stages(run, config, run.lm), make_trainer(resolve(config, ON_CPU))
    trained = type(untrained).load_from_checkpoint(stage.path / "best.ckpt", "cpu", weights_only=True)
    before, on_cpu = (
        trainer.validate(module, data, verbose=False)[0][f"{module.name}/valid_loss"] for module in (untrained, trained)
    )
    loss = stage.summary["valid_loss"]
    return {
        "passed": loss < before and math.isclose(loss, on_cpu, rel_tol=LOSS_TOLERANCE),
        "untrained_loss": before,
        "valid_loss": loss,
        "valid_loss_on_cpu": on_cpu,
        "per_second": examples * trained.schedule.epochs / stage.summary["seconds"],
    }


def _check_search(run: Run, config: Config, cpu_mode: str, texts: Sequence[str]) -> Figures:
    """Return a search's figures. It passes if its outputs in 32 bits are the CPU's.

    The timing is in the config's own precision.
    """
    speed, outputs = probes.timing(config.search.mode, build_pipeline(run, config), texts)
    compared = probes.sample(texts, COMPARED_ROWS)
    timed = in_full = [*map(dict(zip(texts, outputs, strict=True)).get, compared)]
    if is_mixed(config.trainer):
        in_full = [*build_pipeline(run, resolve(config, {"trainer.precision": "full"})).outputs(compared)]
    # In other batches, so that with no accelerator the CPU is not just compared with itself.
    batches = {"mode": cpu_mode, "batch_size": max(len(compared) // 2, 1)}
    expected = build_pipeline(run, resolve(config, ON_CPU, {"search": batches})).outputs(compared)

    def share_expected(found: Sequence[str | None]) -> float:
        return sum(ours == theirs for ours, theirs in zip(found, expected, strict=True)) / len(expected)

    agreement, changed = share_expected(in_full), 1 - share_expected(compared)
    return {
        "passed": agreement >= LEAST_AGREEMENT and changed > 1 - LEAST_AGREEMENT,  # else a copy would pass
        "compared_rows": len(compared),
        "changed": changed,
        "agreement": agreement,
        "agreement_as_timed": share_expected(timed),
        "timed_rows": len(texts),
        "per_second": speed,
    }

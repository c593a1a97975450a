"""What a GPU needs, checked without one."""

import json
from collections import Counter

import pytest
import torch
from conftest import random_texts, recipe_for, states_of, toy_models
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import lightning_upsa
from lightning_upsa import cli
from lightning_upsa.config import resolve
from lightning_upsa.config.learning import TrainerConfig
from lightning_upsa.config.methods import METHODS
from lightning_upsa.models.devices import count_that_fits, device_of
from lightning_upsa.models.kernels.linear import speed_up
from lightning_upsa.models.mining.memory import Memory
from lightning_upsa.models.scoring.static import StaticScorer
from lightning_upsa.search.chains import Chains
from lightning_upsa.search.methods import build
from lightning_upsa.search.proposers import words
from lightning_upsa.search.pruning import Pruning
from lightning_upsa.search.static import STRETCH, StaticWalk
from lightning_upsa.search.trajectory import record
from lightning_upsa.states.noise import Noise
from lightning_upsa.storage.runs.run import Run
from lightning_upsa.tasks.metrics import meaning

RECIPES = ["upsa", "cgmh", "paraphrase", "summarize", "simplify", "correct", "compose"]


def searching(name, texts, pruning=None, steps=6, exhaustive=500):
    models = toy_models()
    if name == "paraphrase":
        topics, frames = ("cook rice", "learn chess", "a card", "my way"), ("how do i", "how can i", "what is the")
        models.memory = Memory.fit([tuple(f"{a} {b}".split()) for a in frames for b in topics])
    recipe = recipe_for(
        models,
        resolve(
            name,
            {} if name in METHODS else {"method": "word-search"},
            {"search": {"steps": steps, "chains": 1}, "summarize": {"words": 3, "exhaustive": exhaustive}},
        ),
    )
    states, noise = states_of(texts, models.vocabulary), Noise.seeded(0, texts, 1, torch.device("cpu"))
    return lambda: record(Chains(states, recipe.search, noise, pruning))


@pytest.mark.parametrize("pruning", [None, Pruning(2, 3.0)])
@pytest.mark.parametrize("name", RECIPES)
def test_every_tensor_is_made_on_the_device_of_its_batch(name, pruning):
    """A tensor that is made with no device lands on `meta` here, as it would on the host beside a GPU, and fails."""
    texts = ["how do i learn to cook cheap rice , my way", "what is the best card"]
    expected = searching(name, texts, pruning)()
    run = searching(name, texts, pruning)
    with torch.device("meta"):
        assert run() == expected


class Waits(TorchFunctionMode):
    """Counts the calls for which the host waits on a GPU."""

    NAMES = ("item", "tolist", "cpu", "nonzero", "__bool__", "__int__", "__float__", "__index__")

    def __init__(self):
        super().__init__()
        self.count = Counter()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        masked = function.__name__.endswith("etitem__") and getattr(args[1], "dtype", None) == torch.bool
        self.count[function.__name__] += function.__name__ in self.NAMES or masked
        if function.__name__.startswith("scatter_reduce"):
            assert args[0].dtype != torch.int64, "Apple's MPS has no such kernel"
        return function(*args, **kwargs or {})


@pytest.mark.parametrize("name", ["upsa", "cgmh", "summarize", "correct"])
def test_the_host_waits_for_a_step_and_not_for_each_sentence(name):
    def waits(count):
        run = searching(name, random_texts(60, longest=6) * count, steps=3, exhaustive=0)
        with Waits() as mode:
            run()
        return mode.count.total()

    assert 0 < waits(1) == waits(4)  # a text's copies take the same steps, so any more waits would be for rows


def walking(mode, texts, settings=None):
    models = toy_models(scorer=StaticScorer) if mode == "static" else toy_models()
    search = build(models, resolve("upsa", {"search.steps": 25, "search.mode": mode}, settings or {})).search
    noise = Noise.seeded(0, texts, 1, torch.device("cpu"))
    return Chains(states_of(texts, models.vocabulary), search, noise, Pruning(3, 3.0))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"search.rule": "hill-climbing", "edits.positions": "sweep"},
        {"edits.delete": 0, "edits.replace": 0, "search.temperature": 1000},  # rows outgrow their room
    ],
)
def test_static_mode_takes_the_steps_of_fast_mode(settings):
    fast, static = (record(walking(mode, random_texts(12), settings)) for mode in ("fast", "static"))
    assert sum(len(one.visits) for one in fast) > 24
    for ours, theirs in zip(static, fast, strict=True):
        assert [(v.step, v.edit, v.text) for v in ours.visits] == [(v.step, v.edit, v.text) for v in theirs.visits]
        assert [v.score for v in ours.visits] == pytest.approx([v.score for v in theirs.visits], abs=1e-4)
        assert (ours.tried, ours.idle, ours.scored) == (theirs.tried, theirs.idle, theirs.scored)


class Kernels(TorchDispatchMode):
    """What a CUDA graph would record."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        found = function(*args, **kwargs or {})
        self.calls.append((str(function), [one.shape for one in tree_leaves((args, found)) if torch.is_tensor(one)]))
        return found


def test_a_static_step_never_waits_and_repeats_the_kernels_and_shapes_of_the_last(monkeypatch):
    steps, step = [], StaticWalk.step

    def watched(*given):
        with Waits() as waits, Kernels() as kernels:
            found = step(*given)
        assert not waits.count.total()
        steps.append(kernels.calls)
        return found

    monkeypatch.setattr(StaticWalk, "step", watched)
    visits = [v for one in record(walking("static", random_texts(12))) for v in one.visits]
    assert len({visit.step for visit in visits if 1 < visit.step < STRETCH}) > 3
    assert len(steps) == 25 and all(calls == steps[1] for calls in steps[2:STRETCH])  # the first fills caches
    waiting = ("_local_scalar_dense", "nonzero", "masked_select", "unique", "lift_fresh")  # the last is an upload
    assert not [name for calls in steps for name, _ in calls if any(word in name for word in waiting)]


def test_static_mode_serves_a_run_and_refuses_other_searches(run, questions):
    def found(*layers):
        return lightning_upsa.load(run.path, layers).paraphrase(questions[:4])

    assert found("upsa-tuned", {"search.mode": "static"}) == found("upsa-tuned", {"search.int8": False})
    for name in ("cgmh", "word-search"):
        with pytest.raises(lightning_upsa.UpsaError, match="static mode anneals or climbs by single words"):
            found({"search.mode": "static", "method": name})


@pytest.mark.parametrize("error", [torch.OutOfMemoryError(), RuntimeError("MPS backend out of memory (MPS allocated")])
def test_a_batch_that_does_not_fit_is_halved(run, questions, monkeypatch, caplog, error):
    expected, sizes = lightning_upsa.load(run.path).paraphrase(questions[:9]), []

    def limited(states, *rest, most=2):
        sizes.append(len(states.tokens))
        if len(states.tokens) > most:
            raise error
        return Chains(states, *rest)

    monkeypatch.setattr(words, "Chains", limited)
    assert lightning_upsa.load(run.path).paraphrase(questions[:9]) == expected
    assert sizes == [9, 4, 2, 2, 2, 2, 1] and "Memory ran out" in caplog.text
    monkeypatch.setattr(words, "Chains", lambda *given: limited(*given, most=0))
    with pytest.raises(lightning_upsa.UpsaError, match="does not fit"):
        lightning_upsa.load(run.path).paraphrase(questions[:2])


@pytest.mark.parametrize(("mixed", "error"), [(False, 1e-5), (True, 0.02)])
def test_the_faster_kernels_round_scores_and_no_more(mixed, error):
    plain, fast = toy_models(), toy_models()
    speed_up(fast.steps, torch.device("cpu"), mixed)
    expected, scores = (m.scorer.current(states_of(random_texts(20), m.vocabulary)) for m in (plain, fast))
    assert scores.dtype == torch.float32 and torch.allclose(scores, expected, rtol=error)


def test_the_device_is_the_one_asked_for_or_else_the_callers(monkeypatch):
    for name, value in {"is_available": True, "device_count": 4, "current_device": 2}.items():
        monkeypatch.setattr(torch.cuda, name, lambda value=value: value)
    chosen = [str(device_of(TrainerConfig(accelerator=name))) for name in ("auto", "gpu", "cuda:3", "cpu")]
    assert chosen == ["cuda:2", "cuda:2", "cuda:3", "cpu"]
    with pytest.raises(lightning_upsa.UpsaError, match="cuda:4 is not available"):
        device_of(TrainerConfig(accelerator="cuda:4"))


def test_a_gpus_batch_follows_its_free_memory(monkeypatch):
    for name, value in {"mem_get_info": (7e9, 16e9), "memory_reserved": 3e9, "memory_allocated": 2e9}.items():
        monkeypatch.setattr(torch.cuda, name, lambda _, value=value: value)
    assert [count_that_fits(torch.device("cuda"), each, 5) for each in (1e6, 1e12)] == [4000, 1]
    assert count_that_fits(torch.device("cpu"), 1e12, 5) == 5


def test_a_fit_and_the_judge_keep_to_the_cpu_when_asked(upsa, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr("lightning_upsa.training.fit.SMALL_CORPUS", 0)
    monkeypatch.setattr("lightning_upsa.training.lm.train_lm", lambda *_: None)
    monkeypatch.setattr("lightning_upsa.training.pipelines.build_pipeline", lambda *_: None)
    monkeypatch.setattr(meaning, "EntailmentJudge", lambda name, device: device.type)
    upsa("fit", "sample", "--run", tmp_path, "--set", "trainer.accelerator=cpu")
    assert resolve(*Run(tmp_path).settings).lm == resolve("cpu").lm
    assert meaning.load_judge.__wrapped__(TrainerConfig(accelerator="cpu")) == "cpu"


def test_gpu_check_needs_no_hub_and_reports_a_search_that_goes_wrong(tmp_path, tiny, hub, monkeypatch, capsys):
    def lacking(*_):
        raise NotImplementedError("no such kernel")

    monkeypatch.setattr(StaticWalk, "step", lacking)
    sizes = ["lm.epochs=1", "search.steps=8", "collect.sentences=100", "seq2seq.size=16", "seq2seq.epochs=1"]
    flags = ["--rows=8", f"--config={tiny}", *(f"--set={size}" for size in sizes)]
    assert cli.run(["gpu-check", f"--output={tmp_path / 'check.json'}", *flags]) == 1
    result = json.loads((tmp_path / "check.json").read_text())
    failed = {name: figures for name, figures in result["checks"].items() if not figures["passed"]}
    assert failed == {"search static": {"passed": False, "error": "NotImplementedError: no such kernel"}}
    assert len(result["checks"]) == 7 and not result["passed"] and not hub.asked
    out, err = capsys.readouterr()
    assert result["device_name"] in out and "failed: search static." in err


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_the_lstm_is_not_put_in_float16_by_bfloat16_autocast():
    direction = toy_models().scorer.lm.forwards.cuda()
    with torch.autocast("cuda", torch.bfloat16):
        assert direction.read(torch.tensor([[5, 6]], device="cuda")).dtype == torch.float32

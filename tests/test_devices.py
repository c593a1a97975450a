"""What a GPU needs, checked without one."""

from collections import Counter

import pytest
import torch
from conftest import random_texts, states_of, toy_models
from torch.overrides import TorchFunctionMode

import lightning_upsa
from lightning_upsa.config import resolve
from lightning_upsa.models.kernels import speed_up
from lightning_upsa.recipes import build
from lightning_upsa.search.loop import search
from lightning_upsa.search.pruning import Pruning
from lightning_upsa.search.trajectory import record
from lightning_upsa.states.noise import Noise
from lightning_upsa.training import searcher

RECIPES = ["upsa", "cgmh", "paraphrase", "summarize", "simplify", "correct", "compose"]


def searching(name, texts, pruning=None, steps=6):
    models = toy_models()
    recipe = build(models, resolve(name, {"search": {"steps": steps, "chains": 1}, "summarize.words": 3}))
    states, noise = states_of(texts, models.vocabulary), Noise.seeded(0, texts, 1, torch.device("cpu"))
    return lambda: record(search(states, recipe, noise, pruning), states.sources, recipe)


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
        self.count[function.__name__] += function.__name__ in self.NAMES
        return function(*args, **kwargs or {})


@pytest.mark.parametrize("name", ["upsa", "cgmh", "summarize", "correct"])
def test_the_host_waits_for_a_step_and_not_for_each_sentence(name):
    def waits(count):
        run = searching(name, random_texts(count, longest=6), steps=3)
        with Waits() as mode:
            run()
        return mode.count.total()

    assert 0 < waits(240) < waits(60) + 90


def test_a_batch_that_does_not_fit_is_halved(run, questions, monkeypatch, caplog):
    expected, sizes = lightning_upsa.load(run.path).paraphrase(questions[:9]), []

    def limited(states, *rest, most=2):
        sizes.append(len(states.tokens))
        if len(states.tokens) > most:
            raise torch.OutOfMemoryError
        return search(states, *rest)

    monkeypatch.setattr(searcher, "search", limited)
    assert lightning_upsa.load(run.path).paraphrase(questions[:9]) == expected
    assert sizes == [9, 4, 2, 2, 2, 2, 1] and "Memory ran out" in caplog.text
    monkeypatch.setattr(searcher, "search", lambda *given: limited(*given, most=0))
    with pytest.raises(lightning_upsa.UpsaError, match="does not fit"):
        lightning_upsa.load(run.path).paraphrase(questions[:2])


@pytest.mark.parametrize(("mixed", "error"), [(False, 1e-5), (True, 0.02)])
def test_the_faster_kernels_round_scores_and_no_more(mixed, error):
    plain, fast = toy_models(), toy_models()
    speed_up(fast.scorer, torch.device("cpu"), mixed)
    expected, scores = (m.scorer.current(states_of(random_texts(20), m.vocabulary)) for m in (plain, fast))
    assert scores.dtype == torch.float32 and torch.allclose(scores, expected, rtol=error)

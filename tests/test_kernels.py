"""The compiled loops against the torch code that they stand in for, and a search on several cores against one."""

import os
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import random_texts, states_of, toy_models
from torch import nn

from lightning_upsa.config import resolve
from lightning_upsa.errors import UpsaError
from lightning_upsa.evaluation import probes
from lightning_upsa.models.kernels import int8, loops
from lightning_upsa.models.kernels import linear as kernels
from lightning_upsa.models.kernels.lstm_steps import SteppedLm
from lightning_upsa.models.scoring.lstm import LstmScorer
from lightning_upsa.objective.ngrams import Ngrams, bleus
from lightning_upsa.search.chains import Chains
from lightning_upsa.search.methods import build
from lightning_upsa.search.proposers.pool import Hypothesis, Pool
from lightning_upsa.search.trajectory import record
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.noise import Noise
from lightning_upsa.tasks.pipeline import cores

in_8_bits = pytest.mark.skipif(not int8.has_int8(torch.device("cpu")), reason="this CPU has no 8-bit kernels")


def both_ways(monkeypatch, work):
    for least in (1, 10**9):
        monkeypatch.setattr(kernels, "WORTHWHILE", least)
        with torch.inference_mode():
            yield work()


def test_tanh():
    values = np.r_[np.linspace(-12, 12, 4001), 1e30, -1e30].astype(np.float32)
    assert np.abs([loops._tanh(x) for x in values] - np.tanh(values.astype(float))).max() < 3e-7


@pytest.mark.parametrize("spread", [0.1, 3, 100])
def test_log_sums(spread):
    logits = torch.randn(20, 5000, generator=torch.Generator().manual_seed(0)) * spread
    assert loops.log_sums(logits.numpy()) == pytest.approx(logits.double().logsumexp(1).numpy(), abs=5e-5)


@pytest.mark.parametrize("count", [1, 7, 40])
def test_best_sums(count):
    one, other = torch.randn(2, 20, 30, generator=torch.Generator().manual_seed(0))
    bias = torch.zeros(30).index_fill(0, torch.tensor([0, 1, 9]), -torch.inf)
    found = loops.best_sums(one.numpy(), other.numpy(), bias.numpy(), count)
    assert found[:, :27].tolist() == (one + other + bias).topk(min(count, 27)).indices.tolist()
    assert not found[:, 27:].any()


@pytest.mark.parametrize("seed", range(3))
def test_ngram_matches(monkeypatch, seed):
    states = states_of(random_texts(30, seed), toy_models().vocabulary)
    torch.manual_seed(seed)
    references = torch.stack([states.tokens, states.tokens.roll(1, 0), states.tokens.roll(2, 0)], 1)
    rows = torch.randint(30, (40,))
    ends = (torch.rand(2, 40, 12) * (states.lengths[rows, None] + 1)).long().sort(0).values
    words = torch.randint(4, 30, (40, 12, 3)) * (torch.arange(3) < torch.randint(4, (40, 12, 1)))
    candidates = Candidates(states, rows, *ends, words, words * 0 - 1, torch.ones(40, 12, dtype=torch.bool))
    for one in (candidates, replace(candidates, start=ends[0, :, :1], stop=ends[1, :, :1])):
        fast, plain = both_ways(monkeypatch, lambda one=one: bleus(Ngrams(references), one, smooth=True))
        assert torch.equal(fast, plain) and plain.max() > 0.5


@pytest.mark.parametrize("layers", [1, 2])
def test_a_search_is_the_same_with_them(monkeypatch, layers):
    texts, config = random_texts(30), resolve("upsa-tuned", {"search.steps": 12, "edits.top_k": 6})

    def search():
        models = toy_models(layers)
        noise = Noise.seeded(0, texts, 1, torch.device("cpu"))
        found = record(Chains(states_of(texts, models.vocabulary), build(models, config).search, noise))
        return [visit for trajectory in found for visit in trajectory.visits]

    fast, plain = both_ways(monkeypatch, search)
    assert [visit.text for visit in fast] == [visit.text for visit in plain] and len(plain) > 40
    assert [visit.total for visit in fast] == pytest.approx([visit.total for visit in plain], abs=1e-3)


@in_8_bits
def test_an_lstm_in_8_bits_scores_nearly_alike_and_its_arithmetic_is_counted(monkeypatch):
    monkeypatch.setattr("lightning_upsa.models.kernels.lstm_steps.WIDE", 0)
    plain, other = toy_models(), toy_models()
    small, states = (
        LstmScorer(SteppedLm(other.steps.lm, other.vocabulary, True)),
        states_of(random_texts(30), other.vocabulary),
    )
    was, now = (probes.operations(lambda scorer=scorer: scorer.current(states)) for scorer in (plain.scorer, small))
    assert was["int8"] == 0 < now["int8"] and sum(was.values()) == sum(now.values())
    expected, scores = plain.scorer.current(states), small.current(states)
    assert torch.allclose(scores, expected, rtol=0.03) and not torch.equal(scores, expected)


@in_8_bits
def test_eight_bits_are_close_even_with_huge_features_and_whatever_the_batch():
    torch.manual_seed(0)
    layer, rows = nn.Linear(192, 40).requires_grad_(False), torch.randn(2, 9, 192)
    rows[..., 7] *= 50
    int8.quantize(small := nn.Sequential(deepcopy(layer)))
    assert isinstance(small[0], int8.Int8Linear) and (small(rows) - layer(rows)).norm() < 0.02 * layer(rows).norm()
    assert torch.allclose(small(rows[1, 3:4]), small(rows)[1, 3:4], atol=1e-4)


@in_8_bits
@pytest.mark.parametrize("scale", [1, 1e-7])
def test_gradients_pass_through_a_frozen_layer_in_8_bits_to_the_one_that_learns(scale):
    torch.manual_seed(0)
    plain = nn.Sequential(nn.Linear(8, 192), nn.Linear(192, 40).requires_grad_(False))
    int8.quantize(small := deepcopy(plain), training=True)
    assert [*map(type, small)] == [nn.Linear, int8.FrozenInt8Linear]
    rows, slopes = torch.randn(2, 9, 8), torch.randn(2, 9, 40) * scale
    slopes[0, 5:] = 0  # as for padding
    expected, found = (torch.autograd.grad(model(rows), model[0].weight, slopes)[0] for model in (plain, small))
    assert 0 < (found - expected).norm() < 0.03 * expected.norm()


@in_8_bits
def test_training_in_8_bits_still_feels_the_long_tail_of_unlikely_words():
    torch.manual_seed(0)
    plain = nn.Sequential(nn.Linear(8, 64), nn.Linear(64, 20_000).requires_grad_(False))
    plain[1].weight += 0.3 * torch.randn(64)  # what all words share cancels only if the whole tail is counted
    small = deepcopy(plain)
    small.get_output_embeddings = lambda: small[1]
    int8.quantize(small, training=True)
    rows, words = torch.randn(30, 8), torch.randint(20_000, (30,))
    expected, found = (
        torch.autograd.grad(nn.functional.cross_entropy(model(rows), words), model[0].weight)[0]
        for model in (plain, small)
    )
    assert (found - expected).norm() < 0.03 * expected.norm()


@pytest.fixture
def pools():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield [Pool(str(number), Hypothesis("", "input")) for number in range(3 * cores.MIN_SENTENCES + 1)]
    assert torch.get_num_threads() == 3
    torch.set_num_threads(before)


def test_each_core_fills_its_share(pools):
    def fill(own):
        for pool in own:
            pool.hypotheses.append(Hypothesis(pool.source, str(os.getpid()), float(torch.ones(9, 9).sum())))

    cores.fill_in_parallel(fill, pools)
    assert all([(one.text, one.score) for one in pool.hypotheses] == [(pool.source, 81)] for pool in pools)
    assert len({pool.hypotheses[0].proposer for pool in pools}) == 3


@pytest.mark.parametrize(("fault", "message"), [(lambda: os._exit(9), "a process died"), (None, "its own words")])
def test_a_helper_that_fails_is_reported(pools, fault, message):
    def fill(own):
        if own[0].source == "1":
            fault and fault()
            raise UpsaError("its own words")

    with pytest.raises(UpsaError, match=message):
        cores.fill_in_parallel(fill, pools)

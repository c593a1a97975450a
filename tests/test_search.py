import math
from collections import Counter

import numpy as np
import plain
import pytest
import torch
from conftest import random_texts, states_of, toy_models
from scipy import stats

from lightning_upsa.config import resolve
from lightning_upsa.evaluation.plain_scorer import PlainScorer
from lightning_upsa.search.acceptance import Annealing
from lightning_upsa.search.chains import Chains
from lightning_upsa.search.dynamics import bleu_and_ibleu, count_escapes
from lightning_upsa.search.methods.upsa import upsa
from lightning_upsa.search.pruning import Pruning
from lightning_upsa.search.statistics import Statistics
from lightning_upsa.search.trajectory import Trajectory, Visit, record
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.noise import Noise
from lightning_upsa.text.tokens import is_word

CPU = torch.device("cpu")

AS_THE_ORACLE = {"edits.positions": "uniform", "objective.keyword_share": 0.5, "search.steps": 100}


def trajectories(models, texts, settings, chains=1, pruning=None, seed=0):
    search = upsa(models, resolve("upsa", AS_THE_ORACLE, settings)).search
    states = states_of([text for text in texts for _ in range(chains)], models.vocabulary)
    return record(Chains(states, search, Noise.seeded(seed, texts, chains, CPU), pruning))


def paths(found):
    return [[(visit.step, visit.text) for visit in trajectory.visits] for trajectory in found]


def shortlist(models, before, after, count):
    """The thesis's equation 3.12, by brute force."""
    lm, vocabulary = models.scorer.lm, models.vocabulary
    joint = plain.next_word(lm.forwards, vocabulary.encode(before)) + plain.next_word(
        lm.backwards, vocabulary.encode(after[::-1])
    )
    return [word for index in joint.argsort(descending=True) if is_word(word := vocabulary.words[index])][:count]


def assert_follows(observed, probabilities):
    assert set(observed) <= set(probabilities)
    total = observed.total()
    common = [key for key, share in probabilities.items() if share * total >= 5]
    assert len(common) > 1
    seen, expected = [observed[key] for key in common], [probabilities[key] * total for key in common]
    if (rest := total - sum(expected)) > 1:
        seen, expected = [*seen, total - sum(seen)], [*expected, rest]
    assert stats.chisquare(seen, np.array(expected) * sum(seen) / sum(expected)).pvalue > 0.001


@pytest.mark.parametrize("temperature", [1e9, 0.1])
def test_one_step_follows_the_stated_distribution(temperature):
    """Edit, position, word and acceptance together, against an enumeration. The hot case accepts every draw."""
    models, source, weights = toy_models(), "how do i cook zorp".split(), (0.5, 1, 1, 1)  # noqa: SIM905
    odds = {"insert": 0.3, "replace": 0.5, "delete": 0.2}

    def fitness(words):
        return plain.total(models, words, source, weights) / (len(words) + 1)

    expected = Counter()
    for edit, share in odds.items():
        places = len(source) + (edit == "insert")
        for at in range(places):
            before, after = source[:at], source[at + (edit != "insert") :]
            spans = [[]] if edit == "delete" else [[word] for word in {*shortlist(models, before, after, 4), *source}]
            options = [before + span + after for span in spans]
            raw = [math.exp(plain.total(models, words, source, weights)) for words in options]
            for words, f in zip(options, raw, strict=True):
                drawn, accepted = (
                    share / places * f / sum(raw),
                    math.exp(min((fitness(words) - fitness(source)) / temperature, 0)),
                )
                expected[" ".join(words)] += drawn * accepted
                expected[" ".join(source)] += drawn * (1 - accepted)

    settings = {
        "edits": odds | {"top_k": 4, "keep_first": False},
        "objective": {"fluency": 0.5, "keywords": 1, "noun_keywords": False},
        "search": {"steps": 1, "temperature": temperature},
    }
    found = trajectories(models, [" ".join(source)], settings, chains=8000)
    assert_follows(Counter(trajectory.visits[-1].text for trajectory in found), expected)


@pytest.mark.parametrize(("progress", "gain"), [(0, -0.03), (0.5, -0.03), (0.9, -0.001), (0.99, 0.0)])
def test_acceptance_cools_linearly(progress, gain):
    uniform = Noise.seeded(0, ["a"], 20_000, CPU).uniform("accept")
    accepted = int((gain >= Annealing(0.03).least_gain(progress, None, uniform)).sum())
    assert stats.binomtest(accepted, 20_000, math.exp(gain / (0.03 * (1 - progress)))).pvalue > 0.001


def test_draws_are_uniform_and_independent():
    noise = Noise.seeded(0, ["a", "b"], 5000, CPU)
    items = torch.arange(2).expand(10_000, -1)
    draws = torch.stack(
        [noise.at(0).uniform("x"), noise.at(1).uniform("x"), noise.at(0).uniform("y"), *noise.uniform("x", items).T]
    )
    assert all(stats.kstest(row, "uniform").pvalue > 0.001 for row in draws)
    assert (draws.corrcoef() - torch.eye(5)).abs().max() < 0.04


@pytest.mark.parametrize("pruning", [None, Pruning(3, 3.0)])
def test_a_result_depends_on_neither_the_batch_nor_the_order(pruning):
    texts, settings = random_texts(8), {"search.steps": 25, "edits.top_k": 6}
    together = paths(trajectories(toy_models(), texts, settings, pruning=pruning))
    assert sum(map(len, together)) > 30
    assert together == [paths(trajectories(toy_models(), [text], settings, pruning=pruning))[0] for text in texts]
    assert together == paths(trajectories(toy_models(), texts[::-1], settings, pruning=pruning))[::-1]
    assert together != paths(trajectories(toy_models(), texts, settings, pruning=pruning, seed=1))


def test_the_plain_baseline_and_pruning_that_keeps_everything_give_the_exact_search():
    texts, settings = random_texts(8), {"search.steps": 25, "edits.top_k": 6}
    exact = paths(trajectories(toy_models(), texts, settings))
    assert paths(trajectories(toy_models(scorer=PlainScorer), texts, settings)) == exact
    assert paths(trajectories(toy_models(), texts, settings, pruning=Pruning(99, 1e6))) == exact


def test_exact_mode_scores_a_step_in_one_pass(monkeypatch):
    models, sizes = toy_models(), []
    original = models.scorer.forwards.advance
    monkeypatch.setattr(
        models.scorer.forwards, "advance", lambda rows, *rest: sizes.append(len(rows)) or original(rows, *rest)
    )
    trajectories(models, random_texts(30), {"search.steps": 1, "edits.top_k": 10})
    assert len(sizes) == 2 and sizes[0] == 30 and sizes[1] > 150


def test_recorded_scores_are_true_in_fast_mode_too():
    models, texts = toy_models(common_words=12), random_texts(6)
    for text, trajectory in zip(
        texts, trajectories(models, texts, {"search.steps": 30}, pruning=Pruning(2, 3.0)), strict=True
    ):
        assert sum(trajectory.tried.values()) == 30
        for visit in trajectory.visits:
            assert list(visit.terms.values()) == pytest.approx(
                plain.terms(models, visit.text.split(), text.split()), abs=1e-3
            )


@pytest.mark.parametrize("temperature", [0.03, 1])
def test_remembered_shortlists_save_work_and_change_no_step(monkeypatch, temperature):
    models, asked = toy_models(), []
    shortlist, texts = models.proposer.shortlist, random_texts(12, longest=24)
    monkeypatch.setattr(models.proposer, "shortlist", lambda *given: asked.append(len(given[1])) or shortlist(*given))

    def search():
        asked.clear()
        found = trajectories(models, texts, {"search.temperature": temperature}, pruning=Pruning(2, 3.0))
        return (paths(found), [one.idle for one in found]), sum(asked)

    remembering, less = search()
    monkeypatch.setattr("lightning_upsa.search.chains.Shortlists", lambda *given: None)
    forgetting, more = search()
    assert remembering == forgetting and less < more


def test_a_deletions_guess_leaves_out_the_word_and_the_next():
    models = toy_models()
    states = states_of(["how do i cook rice"] * 5, models.vocabulary)
    at = torch.arange(5)
    each = models.scorer.lm.forwards(states.tokens)[0]
    guesses = models.scorer.guess(Candidates.deletions(states, at, at, at + 1))
    assert guesses[:, 0].tolist() == pytest.approx((each.sum() - each[:-1] - each[1:]).tolist(), abs=1e-4)


def test_only_real_words_are_proposed_and_the_copy_mechanism_brings_back_unknown_ones():
    def words(copy):
        settings = {"search": {"steps": 30, "temperature": 5}, "edits.copy_words": copy, "objective.keywords": 0}
        found = trajectories(toy_models(), ["cook zorp fast"], settings, chains=30)
        return [visit.text.split() for trajectory in found for visit in trajectory.visits]

    with_copy, without = words(True), words(False)
    assert all(with_copy) and {word for text in with_copy for word in text} <= {
        *filter(is_word, toy_models().vocabulary.words),
        "zorp",
    }
    assert max(text.count("zorp") for text in with_copy) > 1 == max(text.count("zorp") for text in without)


def test_sweeping_and_keeping_the_first_word():
    settings = {
        "edits": {"insert": 0, "delete": 0, "positions": "sweep", "keep_first": True},
        "search": {"temperature": 9, "steps": 9},
    }
    long, short = trajectories(toy_models(), ["how do i cook", "how"], settings)
    assert len(long.visits) > 3 and len(short.visits) == 1
    assert all(visit.position == 1 + (visit.step - 1) % 3 for visit in long.visits[1:])


def test_escapes():
    assert count_escapes([2, 1, 3]) == 1
    assert count_escapes([2, 1, 2]) == count_escapes([2, 1, 1.5]) == count_escapes([1, 2, 3]) == count_escapes([5]) == 0
    assert count_escapes([2, 1, 3, 0, 4, 5, 4]) == 2


def test_statistics_of_a_hand_worked_case():
    moves = [(0, "input", "a b c d", -3), (1, "insert", "a b c d e", -4), (3, "delete", "a c d e", -2)]
    visits = [Visit(step, edit, 0, text, {}, total, total) for step, edit, text, total in moves]
    statistics = Statistics(steps=4)
    statistics.add(Trajectory(visits, {"insert": 1, "delete": 2, "replace": 1}, {"replace": 1}), ["a c d e"])
    bleus, ibleus = zip(*(bleu_and_ibleu(visit.text, "a b c d", ["a c d e"]) for visit in visits), strict=True)
    assert statistics.summary() == {
        "acceptance": 0.5,
        "acceptance_with_idle": 0.75,
        "acceptance_insert": 1,
        "acceptance_delete": 0.5,
        "acceptance_replace": 0,
        "escapes_per_100_steps": 25,
        "scored_candidates": 0,
        "spearman_bleu": stats.spearmanr([-3, -4, -2], bleus).statistic,
        "spearman_ibleu": stats.spearmanr([-3, -4, -2], ibleus).statistic,
    }
    assert [row["step_score"] for row in statistics.by_step()] == [-3, -4, -4, -2, -2]
    assert [row["step_acceptance"] for row in statistics.by_step()] == [0, 1, 0, 1, 0]

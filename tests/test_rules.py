"""The acceptance rules and the subset search, against enumerations."""

import math
from collections import Counter
from dataclasses import replace
from itertools import combinations, pairwise, product

import plain
import pytest
import torch
from conftest import random_texts, recipe_for, states_of, toy_models
from scipy import stats

from lightning_upsa import Fluency, Term, UpsaError, assemble
from lightning_upsa.config import resolve
from lightning_upsa.search import sampling
from lightning_upsa.search.chains import Chains, Step
from lightning_upsa.search.methods import build
from lightning_upsa.search.methods.parts import word_edits
from lightning_upsa.search.pruning import Pruning
from lightning_upsa.search.trajectory import record
from lightning_upsa.states.noise import Noise

CHAINS = 3000


class AtMostThree(Term):
    def forward(self, candidates):
        return torch.where(candidates.lengths > 3, -torch.inf, 1.5 * candidates.lengths)


def run(recipe, models, texts, chains=1, pruning=None):
    states = states_of([text for text in texts for _ in range(chains)], models.vocabulary)
    return states, Chains(states, recipe.search, Noise.seeded(0, texts, chains, torch.device("cpu")), pruning)


def last_states(recipe, models, text, pruning=None):
    states, steps = run(recipe, models, [text], CHAINS, pruning)
    last = {}
    for step in steps:
        if step.moves:
            last.update(
                zip(step.moves.candidates.rows.tolist(), step.moves.candidates.tokens[:, 0].tolist(), strict=True)
            )
    return Counter(states.sources.words(row, ids) for row, ids in last.items())


def p_value(seen, scores):
    assert set(seen) <= set(scores)
    scale = CHAINS / sum(map(math.exp, scores.values()))
    expected = [math.exp(score) * scale for score in scores.values()]
    assert min(expected) > 3
    return stats.chisquare([seen[key] for key in scores], expected).pvalue


def sampled(pruning):
    """All 39 sentences of up to three of three words. The edits' odds differ, so that their ratio matters too."""
    models = toy_models(layers=1, common_words=7)
    edits = {"insert": 2, "replace": 1, "delete": 1, "top_k": 3, "copy_words": False}
    config = resolve("cgmh", {"edits": edits, "search.steps": 60, "search.rule": "sampling"})
    terms = {"fluency": (Fluency(models.scorer), 0.3), "length": (AtMostThree(), 0.5)}
    seen = last_states(assemble(models, config, terms, word_edits(models, config.edits)), models, "how do", pruning)
    sentences = [words for size in (1, 2, 3) for words in product(("how", "do", "i"), repeat=size)]
    return p_value(seen, {words: 0.3 * plain.log_prob(models, words) + 0.75 * len(words) for words in sentences})


@pytest.mark.parametrize("pruning", [None, Pruning(1, None)])
def test_the_sampler_visits_sentences_in_proportion_to_the_objective(pruning):
    assert sampled(pruning) > 0.001


def test_that_check_fails_without_the_proposal_ratio(monkeypatch):
    propose = sampling.propose

    def without(*arguments, **options):
        return (found := propose(*arguments, **options)) and (found[0], found[1] * 0)

    monkeypatch.setattr(sampling, "propose", without)
    assert sampled(Pruning(1, None)) < 1e-20


def summarizer(models, **settings):
    only_fluency = {"objective": {"fluency": 0.2, "sentence": 0}, "summarize": {"salience": 0, "cuts": 0, "words": 3}}
    return recipe_for(
        models, resolve("summarize", only_fluency, {"method": "word-search", "search.chains": 1}, settings)
    )


def subset_scores(models, words):
    def backwards(subset):
        ids = models.vocabulary.encode(subset[::-1])
        return float(models.scorer.lm.backwards(torch.tensor([ids])).sum())

    return {subset: 0.1 * (plain.log_prob(models, subset) + backwards(subset)) for subset in combinations(words, 3)}


def test_swaps_can_be_sampled_too():
    models, text = toy_models(layers=1), "how do i cook rice"
    recipe = summarizer(models, search={"rule": "sampling", "steps": 15}, summarize={"exhaustive": 0})
    assert p_value(last_states(recipe, models, text), subset_scores(models, text.split())) > 0.001


def test_exhaustive_search_finds_the_best_subset(monkeypatch):
    monkeypatch.setattr("lightning_upsa.search.subsets.CHUNK", 16)
    models, texts = (
        toy_models(),
        ["how do i cook rice fast", "my new card is the best way", "a b", "you can learn chess"],
    )
    recipe = summarizer(models, search={"steps": 0})
    _, steps = run(recipe, models, texts)
    for text, trajectory in zip(texts, record(steps), strict=True):
        scores = subset_scores(models, text.split()) or {tuple(text.split()): 0}
        assert tuple(trajectory.visits[-1].text.split()) == max(scores, key=scores.get)


def test_hill_climbing_only_rises_where_annealing_also_falls():
    def gains(rule):
        models = toy_models()
        recipe = build(models, resolve("upsa", {"search": {"rule": rule, "temperature": 0.5, "steps": 25}}))
        _, steps = run(recipe, models, random_texts(8))
        return [b.total - a.total for chain in record(steps) for a, b in pairwise(chain.visits)]

    assert min(gains("hill-climbing")) > 0 > min(gains("annealing"))


def test_sampling_refuses_edits_that_cannot_be_undone():
    with pytest.raises(UpsaError, match="none undoes insert"):
        build(toy_models(), resolve("cgmh", {"edits.delete": 0}))


def test_a_recipe_needs_an_edit():
    with pytest.raises(UpsaError, match="at least one edit"):
        build(toy_models(), resolve("upsa", {"edits": {"insert": 0, "replace": 0, "delete": 0}}))


def test_a_strategy_of_ones_own_needs_only_the_chains():
    def delete_twice(chains):
        rows = torch.arange(len(chains.current))
        for step in range(2):
            drawn = chains.search.edits[2].propose(chains.states, rows, step, chains.noise.at(step))
            moves = chains.move(drawn, chains.search.objective(drawn), chains.current - torch.inf)
            yield Step(step + 1, rows * 0 + 2, rows[:0], moves)

    models = toy_models()
    recipe = build(models, resolve("upsa"))
    _, steps = run(replace(recipe, search=replace(recipe.search, strategy=delete_twice)), models, ["how do i cook"])
    assert [len(visit.text.split()) for visit in record(steps)[0].visits] == [4, 3, 2]


class Needle(Term):
    """Every way to the best sentence leads downhill first."""

    def forward(self, candidates):
        scores = [[needle(new) for new in news] for _, _, news in candidates.spelled]
        return torch.tensor(scores)


def needle(words):
    return -math.inf if len(words) > 3 else 3.0 if words == ("i", "i", "how") else -0.3 * words.count("i")


@pytest.mark.parametrize("pruning", [None, Pruning(1, 3)])
def test_tree_search_finds_the_brute_force_optimum_where_hill_climbing_does_not(pruning, monkeypatch):
    monkeypatch.setattr("lightning_upsa.search.methods.parts.EXPLORATION", 1)
    models, texts = toy_models(layers=1, common_words=7), ["how do", "do", "do do do", "how how do"]
    sentences = [words for size in (1, 2, 3) for words in product(("how", "do", "i"), repeat=size)]
    best = max(sentences, key=lambda words: 0.02 * plain.log_prob(models, words) + needle(words))

    def found(rule):
        settings = {
            "edits": {"top_k": 3, "copy_words": False, "keep_first": False},
            "search": {"rule": rule, "steps": 250},
        }
        config = resolve("upsa", settings, {"objective.per_word": False, "edits.positions": "uniform"})
        terms = {"fluency": (Fluency(models.scorer), 0.02), "needle": (Needle(), 1)}
        _, chains = run(assemble(models, config, terms, word_edits(models, config.edits)), models, texts, 1, pruning)
        return record(chains)

    trees = found("tree")
    assert {tuple(tree.visits[-1].text.split()) for tree in trees} == {best}
    assert all(a.total < b.total for tree in trees for a, b in pairwise(tree.visits))
    assert not pruning or all(tree.scored <= len(sentences) - 1 for tree in trees)  # none twice
    assert all(tuple(chain.visits[-1].text.split()) != best for chain in found("hill-climbing"))

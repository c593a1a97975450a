"""The guides' models and how they are mixed in, against hand-worked cases and brute force."""

import math
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
import pytorch_lightning as pl
import torch
from conftest import random_texts, states_of, toy_models
from datasets import Dataset
from scipy.stats import spearmanr

from lightning_upsa import LanguageModel, Seq2Seq, ValueRegressor
from lightning_upsa.config import resolve
from lightning_upsa.evaluation.correlations import VisitedStates
from lightning_upsa.evaluation.sweep import choose_k
from lightning_upsa.models import beams
from lightning_upsa.models.regressor import Regressor
from lightning_upsa.models.seq2seq import WordTransformer
from lightning_upsa.objective.guides import Guided, RegressorGuide, Seq2SeqGuide, mix
from lightning_upsa.objective.objective import Objective
from lightning_upsa.search import starts
from lightning_upsa.search.chains import Chains
from lightning_upsa.search.edits import Replace
from lightning_upsa.search.methods.upsa import upsa
from lightning_upsa.search.phrases import sentence_candidates
from lightning_upsa.search.trajectory import record
from lightning_upsa.states.noise import Noise
from lightning_upsa.states.sources import pad
from lightning_upsa.text.vocabulary import END, PAD, SPECIALS, Vocabulary
from lightning_upsa.training.datamodule import DataModule, by_group
from lightning_upsa.training.ranking import pair_accuracy, ranking_loss
from lightning_upsa.training.trajectories import best_later

QUIET = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False, "enable_model_summary": False}


def seq2seq(words=20, copy=True):
    torch.manual_seed(0)
    return Seq2Seq.from_network(WordTransformer(words, 2, 2, 16, 0.0, copy)).eval().requires_grad_(False)


@pytest.fixture
def regressor(small):
    return ValueRegressor.from_network(
        Regressor.pretrained("value", resolve(small).regressor.model, 0.0, -4.0, 2.0)
    ).eval()


def test_the_max_value_label_looks_only_forward():
    assert best_later([1, 5, 2, 4, 3]) == [5, 5, 4, 4, 3]
    assert best_later([-2]) == [-2]


@pytest.mark.parametrize(("k", "total"), [(0, 0.02), (0.25, 0.25 * 0.1 + 0.75 * 0.02), (1, 0.1)])
def test_mixing(k, total):
    fitness, guide = torch.tensor(0.02).log(), torch.tensor(0.1).log()
    assert mix(fitness, guide, k, "sum").exp() == pytest.approx(total)
    assert mix(fitness, guide, k, "product").exp() == pytest.approx(0.1**k * 0.02 ** (1 - k))


def test_a_guide_scores_a_batch_as_it_scores_each_pair_alone(regressor):
    models, config, writer = toy_models(), resolve({"edits.top_k": 3}), seq2seq()
    texts = random_texts(5)
    states, noise = states_of(texts, models.vocabulary), Noise.seeded(0, texts, 1, "cpu")
    candidates = Replace(models.proposer, config.edits).propose(states, torch.arange(5), 0, noise)
    guides = RegressorGuide(regressor, config.guide), Seq2SeqGuide(writer, config.guide)
    for guide in guides:
        guide.prepare(states.sources)
    predicted, written = (guide(candidates).detach() for guide in guides)
    for row, column in candidates.valid.nonzero().tolist():
        source, tokens = states.tokens[row], candidates.tokens[row, column]
        pair = regressor.encode([texts[row].split()], [states.sources.words(row, tokens.tolist())])
        assert predicted[row, column] == pytest.approx(regressor(pair).item(), abs=1e-4)
        alone = writer(*writer.encode(source[source != PAD][None]), tokens[tokens != PAD][None])
        assert written[row, column] == pytest.approx(math.log(100) + alone.item(), abs=1e-3)


def test_a_guide_tells_apart_two_rows_new_words_that_share_an_id(regressor):
    states = states_of(["how do i cook"] * 2, toy_models().vocabulary)
    drafts = sentence_candidates(states, torch.arange(2), [[("how", "do", "i", word)] for word in ("swim", "hip-hop")])
    (guide := RegressorGuide(regressor, resolve().guide)).prepare(states.sources)
    assert torch.equal(*drafts.tokens) and not torch.equal(*guide(drafts))


def test_a_regressor_scores_alike_without_the_tokens_that_its_head_never_reads(regressor):
    model, widths = regressor.network, []
    pairs = model.encode(*([text.split() for text in random_texts(6, seed)] for seed in (0, 1)))
    model.encoder.register_forward_hook(lambda _, __, out: widths.append(out.last_hidden_state.shape[1]))
    whole = model(pairs).tolist()
    model.skip_unread_tokens()
    assert model(pairs).tolist() == pytest.approx(whole, abs=1e-5) and widths[0] > widths[1] == 1


@pytest.mark.parametrize("how", ["sum", "product"])
def test_a_guide_is_not_asked_about_a_change_that_its_best_score_could_not_save(monkeypatch, how):
    config = resolve("upsa", {"search.steps": 30, "guide": {"k": 0.3, "mix": how, "scale": 1e-4, "cap": -4}})
    texts, models, writer = random_texts(12), toy_models(), seq2seq()

    def search():
        base, guide = upsa(models, config).search, Seq2SeqGuide(writer, config.guide)
        guided = replace(base, objective=Guided(base.objective, guide, config.guide))
        found = record(Chains(states_of(texts, models.vocabulary), guided, Noise.seeded(0, texts, 1, "cpu")))
        return [[visit.text for visit in one.visits] for one in found], len(guide.known)

    bounded, fewer = search()
    monkeypatch.setattr(Guided, "ceiling", Objective.ceiling)
    unbounded, more = search()
    assert bounded == unbounded and sum(map(len, bounded)) > 24 and fewer < more


@pytest.mark.parametrize("copy", [False, True])
def test_the_seq2seq_decodes_with_the_probabilities_that_it_scores_with(copy):
    model, output = seq2seq(copy=copy), [5, 9, 7, 5]
    encoded, total = model.encode(torch.tensor([[5, 7, 5, 31]])), 0
    for at, word in enumerate([*output, END]):
        words, scores = model.next_words(*encoded, torch.tensor([output[:at]], dtype=torch.long))
        assert scores.exp().sum() == pytest.approx(1, abs=1e-4)
        total += scores[words == word].logsumexp(0)
    assert total == pytest.approx(model(*encoded, torch.tensor([output])).item(), abs=1e-4)


def test_a_wide_beam_finds_what_brute_force_finds(monkeypatch):
    monkeypatch.setattr(beams, "EXTRA_WORDS", 1)
    model, source = seq2seq(words=SPECIALS + 3), torch.tensor([[4, 6]])
    outputs = [words for size in (1, 2, 3) for words in product(range(SPECIALS, SPECIALS + 3), repeat=size)]
    best = model(*model.encode(source.expand(len(outputs), -1)), pad(outputs)).topk(5)
    tokens, scores = beams.beam_search(model, source, len(outputs))
    assert [tuple(row[row != PAD].tolist()) for row in tokens[0, :5]] == [outputs[at] for at in best.indices]
    assert scores[0, :5] == pytest.approx(best.values, abs=1e-4)


def test_a_chain_starts_at_a_copy_of_its_input_only_after_the_other_beams(monkeypatch):
    states = states_of(["how do i cook"] * 3, vocabulary := toy_models().vocabulary)
    written = states_of(["how do i cook", "how do you cook rice", "how do i"], vocabulary).tokens
    monkeypatch.setattr(starts, "beam_search", lambda *given: (written[None], torch.tensor([[-1.0, -2, -3]])))
    found = starts.Beams(None, 3, chains=3)(states, None, None)
    assert [" ".join(new[0]) for *_, new in found.spelled] == ["how do you cook rice", "how do i", "how do i cook"]


def test_the_margin_loss_counts_only_rivals_within_the_margin():
    model, vocabulary = seq2seq(), toy_models().vocabulary
    rivals = ["how can i cook", "cook", "how do i learn to cook the best rice fast"]
    model.vocabulary, model.margin_weight = vocabulary, 1
    batch = model.collate({"source": ["how do i cook"], "text": ["how i cook"], "target": [rivals]})
    own, *others = model(*model.encode(batch["source"].expand(4, -1)), batch["outputs"]).tolist()
    hinges = [max(0, 1 - own + other) for other in others]
    assert 0 in hinges and any(hinges)
    assert [float(x) for x in model.losses(batch)] == pytest.approx([-own / 4, sum(hinges) / 4, 4], abs=1e-4)


def test_a_regressors_held_out_figures(regressor):
    rows = {"source": random_texts(30), "text": random_texts(30, seed=1), "target": [-(i % 7) / 2 for i in range(30)]}
    rows["sentence"] = [i // 5 for i in range(30)]
    data = DataModule(regressor.collate, 8, valid=Dataset.from_dict(rows | {"length": [1] * 30}))
    figures = pl.Trainer(accelerator="cpu", **QUIET).validate(regressor, data, verbose=False)[0]
    pairs, targets, _ = regressor.collate(rows)
    predictions = regressor(pairs).detach()
    assert figures["value/valid_mse"] == pytest.approx(float((predictions - targets).square().mean()), rel=1e-4)
    assert figures["value/valid_mse_of_mean"] == pytest.approx(float((targets + 4).square().mean()))
    assert figures["value/valid_spearman"] == pytest.approx(spearmanr(predictions, targets).statistic, abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_ranking_agrees_with_a_loop_over_each_sentences_pairs(seed):
    torch.manual_seed(seed)
    predictions, targets, sentences = torch.randn(20), torch.randint(4, (20,)).float(), torch.randint(7, (20,))
    pairs = [(a, b) for a, b in combinations(range(20), 2) if sentences[a] == sentences[b]]
    gaps = [(float(predictions[a] - predictions[b]), float(targets[a] - targets[b])) for a, b in pairs]
    chances = [[1 / (1 + math.exp(-gap / 2)) for gap in pair] for pair in gaps]
    expected = np.mean([-true * math.log(ours) - (1 - true) * math.log(1 - ours) for ours, true in chances])
    assert ranking_loss(predictions, targets, sentences, 2.0) == pytest.approx(expected, rel=1e-5)
    right = [ours * true > 0 for ours, true in gaps if true]
    assert pair_accuracy(predictions, targets, sentences) == pytest.approx(np.mean(right), rel=1e-5)
    assert ranking_loss(predictions, targets, torch.arange(20), 2.0) == 0


def test_the_ranking_loss_is_least_at_the_true_scores(regressor):
    targets, sentences = torch.tensor([-5.0, -4.5, -4.2, -3.0, -3.4]), torch.tensor([0, 0, 0, 1, 1])
    regressor.by_sentence, predictions = True, torch.zeros(5, requires_grad=True)
    optimizer = torch.optim.LBFGS([predictions], max_iter=200, line_search_fn="strong_wolfe")

    def loss():
        optimizer.zero_grad()
        (found := regressor.total_loss(predictions, targets, sentences)).backward()
        return found.detach()

    optimizer.step(loss)
    assert predictions.tolist() == pytest.approx(targets.tolist(), abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_a_sentences_states_share_a_batch_if_they_fit(seed):
    sentences = np.random.default_rng(seed).geometric(0.1, 150) * 7
    batches = by_group(sentences % 3, sentences, 8)
    assert sorted(np.concatenate(batches)) == list(range(150)) and all(0 < len(batch) <= 8 for batch in batches)
    for sentence, size in zip(*np.unique(sentences, return_counts=True), strict=True):
        assert sum(sentence in sentences[batch] for batch in batches) == math.ceil(size / 8)


def test_rescored_correlations_match_scipy():
    totals, guide, bleu, ibleu = torch.rand(4, 200, generator=torch.Generator().manual_seed(0))
    found = VisitedStates([], totals.log(), bleu.numpy(), ibleu.numpy()).correlations(guide.log(), [0, 0.3, 1], "sum")
    for k, point in zip([0, 0.3, 1], found, strict=True):
        expected = [spearmanr(k * guide + (1 - k) * totals, measure).statistic for measure in (bleu, ibleu)]
        assert [point["spearman_bleu"], point["spearman_ibleu"]] == pytest.approx(expected, abs=1e-4)


def test_k_is_not_chosen_for_copying_more():
    def curve(gains, stricter):
        points = enumerate(zip(gains, stricter, strict=True))
        return [{"k": k, "difference": {"ibleu": gain, "ibleu_08": other}} for k, (gain, other) in points]

    assert choose_k(curve([0, 1, 2, 3, 4], [0, 1, 1, -1, -5])) == 2
    assert choose_k(curve([0, -1, -2, -3, -4], [0, -1, -2, -3, -4])) == 1


@pytest.mark.parametrize("kind", ["lm", "seq2seq", "value"])
def test_one_training_step_at_the_thesis_size(kind, regressor):
    config, vocabulary, texts = resolve("thesis"), toy_models().vocabulary, random_texts(4)
    rows = {"source": texts, "text": texts[::-1], "target": [-3.0] * 4, "length": [1] * 4, "sentence": range(4)}
    rows["tokens"] = [vocabulary.encode(text.split()) for text in texts]
    if kind == "value":  # BERT's default shape is bert-base's. Its weights would only be a download.
        tokenizer = regressor.network.arguments["tokenizer"]
        model = ValueRegressor.from_network(Regressor("value", {"model_type": "bert"}, tokenizer, -4.0, 2.0))
    else:
        model, more = LanguageModel() if kind == "lm" else Seq2Seq(), [f"word{n}" for n in range(30_000)]
        vocabulary = Vocabulary(vocabulary.forms + more, vocabulary.counts + [1] * len(more))
    model.start(config, vocabulary, Dataset.from_dict(rows))
    first = next(model.parameters())
    before = first.detach().clone()
    trainer = pl.Trainer(max_steps=1, limit_val_batches=0, **QUIET)
    trainer.fit(model, DataModule(model.collate, 4, train=Dataset.from_dict(rows)))
    assert trainer.callback_metrics[f"{kind}/train_loss"].isfinite() and not torch.equal(before, first.detach().cpu())

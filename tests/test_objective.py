import random

import plain
import pytest
import torch
from conftest import random_texts, states_of, toy_models

from lightning_upsa.config import resolve
from lightning_upsa.models.softmax import WordSoftmax
from lightning_upsa.objective.terms.diversity import Diversity
from lightning_upsa.search.methods.upsa import upsa
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.sources import pad
from lightning_upsa.text.alignment import NEW
from lightning_upsa.text.vocabulary import PAD, SPECIALS


def random_rewrites(states, rng, count=4, choices=None):
    """Spans and replacements of any length, and the words that each should give."""
    sources, spans, new, expected = states.sources, [], [], []
    for row, tokens in enumerate(states.tokens.tolist()):
        tokens = [token for token in tokens if token != PAD]
        own = sources.tokens[row, : sources.lengths[row]].tolist()
        for _ in range(count):
            start = rng.randint(0, len(tokens))
            stop = rng.randint(start, min(start + 3, len(tokens)))
            pool = own + (choices or list(range(SPECIALS, len(sources.vocabulary))))
            words = rng.choices(pool, k=rng.randint(int(stop - start == len(tokens)), 4))
            spans.append((start, stop))
            new.append(words)
            expected.append(sources.words(row, tokens[:start] + words + tokens[stop:]))
    size = len(states.tokens)
    start, stop = torch.tensor(spans).view(size, count, 2).unbind(2)
    words = pad(new).view(size, count, -1)
    candidates = Candidates(states, torch.arange(size), start, stop, words, torch.full_like(words, NEW), start >= 0)
    return candidates, [expected[row * count : (row + 1) * count] for row in range(size)]


@pytest.mark.parametrize("layers", [1, 2])
def test_batched_scores_equal_plain_ones_as_the_states_move(layers):
    models, rng = toy_models(layers), random.Random(layers)
    objective = upsa(models, resolve("upsa", {"objective.keyword_share": 0.5})).search.objective
    for batch in range(2):  # the second must not see the first one's caches
        states = states_of(random_texts(6, batch), models.vocabulary)
        objective.prepare(states.sources)
        for _ in range(6):
            candidates, expected = random_rewrites(states, rng)
            scores = objective(candidates)
            for row, sentence in enumerate(states.sources.sentences):
                for column, words in enumerate(expected[row]):
                    assert states.sources.words(row, candidates.tokens[row, column].tolist()) == words
                    assert scores[row, column].tolist() == pytest.approx(
                        plain.terms(models, words, sentence.words), abs=1e-3
                    )
                    fitness = objective.fitness(candidates, scores)[row, column]
                    assert fitness == pytest.approx(
                        plain.total(models, words, sentence.words) / (len(words) + 1), abs=1e-3
                    )
            moved = candidates.take(torch.tensor(rng.sample(range(6), 4)))
            states = states.with_rows(moved.rows, moved.tokens[:, 0], moved.origin[:, 0])


def test_the_cache_survives_a_sentence_that_outgrows_it():
    models = toy_models()
    states = states_of(["how do i", "cook rice"], models.vocabulary)
    models.scorer.current(states)
    words = ["learn", "chess"] * 20
    tokens = torch.tensor([models.vocabulary.encode(words)])
    states = states.with_rows(torch.tensor([0]), tokens, torch.full_like(tokens, NEW))
    expected = [plain.log_prob(models, words), plain.log_prob(models, ["cook", "rice"])]
    assert models.scorer.current(states).tolist() == pytest.approx(expected, abs=1e-3)


def test_tensor_bleu_equals_sacrebleu():
    rng, vocabulary = random.Random(0), toy_models().vocabulary
    # Few words, so that n-grams repeat and must be clipped.
    texts = [" ".join(rng.choices(["how", "do", "zorp"], k=rng.randint(1, 14))) for _ in range(150)]
    states = states_of(texts, vocabulary)
    candidates, expected = random_rewrites(states, rng, choices=vocabulary.encode(["how", "rice"]))
    term = Diversity()
    term.prepare(states.sources)
    wanted = torch.tensor(
        [[plain.bleu(words, text.split()) for words in row] for text, row in zip(texts, expected, strict=True)]
    )
    assert ((wanted > 0) & (wanted < 1)).sum() > 200
    torch.testing.assert_close(term.bleu(candidates), wanted)


@pytest.mark.parametrize("cutoffs", [[], [5, 12], [5, 99]])
def test_the_softmax_is_a_distribution(cutoffs):
    softmax, hidden = WordSoftmax(16, 20, cutoffs), torch.randn(20, 16)
    full = softmax.distribution(hidden)
    torch.testing.assert_close(full.exp().sum(1), torch.ones(20))
    torch.testing.assert_close(softmax(hidden, torch.arange(20)), full.diagonal())
    torch.testing.assert_close(softmax.distribution(hidden, 7), full[:, :7])

"""UPSA's terms for one candidate at a time, straight from their definitions: the oracle for the batched ones."""

import math

import torch
from sacrebleu.metrics import BLEU

from lightning_upsa.text.keywords import keywords
from lightning_upsa.text.vocabulary import END, START

_BLEU = BLEU(tokenize="none", smooth_method="none")
SMOOTHED = BLEU(tokenize="none", smooth_method="floor", smooth_value=0.1, effective_order=True)


def next_word(direction, ids):
    hidden = direction.lstm(direction.embedding(torch.tensor([[START, *ids]])))[0][:, -1]
    return direction.softmax.distribution(hidden)[0]


def log_prob(models, words):
    ids = models.vocabulary.encode(words)
    return sum(float(next_word(models.scorer.lm.forwards, ids[:at])[target]) for at, target in enumerate([*ids, END]))


def bleu(words, source):
    return _BLEU.corpus_score([" ".join(words)], [[" ".join(source)]]).score / 100


def terms(models, words, source):
    def vector(word):
        return models.vectors.table[models.vocabulary.encode([word])[0]]

    def cosine(a, b):
        return max(float(torch.cosine_similarity(a, b, dim=0)), 0.01)

    keyword = min(
        max(1 if w == key else cosine(vector(w), vector(key)) for w in words) for key in keywords(source, 0.5)
    )
    sentence = cosine(sum(map(vector, words)), sum(map(vector, source)))
    return [log_prob(models, words), math.log(keyword), math.log(sentence), math.log(1.01 - bleu(words, source))]


def total(models, words, source, weights=(1, 8, 1, 1)):
    return sum(weight * term for weight, term in zip(weights, terms(models, words, source), strict=True))

"""Gains at equal self-BLEU, and the options that follow UPSA's authors."""

import numpy as np
import pytest

import lightning_upsa
from lightning_upsa.evaluation.tradeoff import gain_at_equal_self_bleu
from lightning_upsa.text.keywords import keywords


@pytest.mark.parametrize("true_gain", [0.0, 1.5])
def test_copying_more_is_no_gain(true_gain):
    chance = np.random.default_rng(0)
    hardness = chance.normal(0, 8, 600)  # which all systems share, so only pairing gives a narrow interval

    def system(self_bleu, gain=0.0):
        return np.stack([chance.normal(self_bleu, 3, 600), chance.normal(self_bleu / 10 + gain + hardness)], 1)

    curve = [system(60), system(20), system(40)]
    found = gain_at_equal_self_bleu(system(52, true_gain), curve, range(600))
    low, high = found["interval"]
    assert found["gain"] == pytest.approx(true_gain, abs=0.15) and low < found["gain"] < high < low + 0.3
    assert gain_at_equal_self_bleu(system(80), curve, range(600)) is None


def test_compare_draws_the_curve_from_the_diversity_weights(upsa, run, tmp_path):
    (file := tmp_path / "curve.yaml").write_text(
        "bold: {}\nstill: {objective.diversity: 0}\nagain: {search.batch_size: 64}\nunmoved: {search.steps: 0}"
    )
    command = ["compare", "sample", file, "--run", run.path, "--config", "upsa", "--rows", 8]
    found = upsa(*command, "--json")["variants"]
    assert "at_equal_self_bleu" not in found["still"] and found["unmoved"]["at_equal_self_bleu"] is None
    assert found["again"]["at_equal_self_bleu"]["gain"] == pytest.approx(0)
    assert "beyond the curve" in upsa(*command)


def test_the_authors_keywords_are_the_first_nouns_and_content_words():
    words = ["what", "is", "the", "name", "of", "that", "very", "old", "spanish", "castle"]
    assert keywords(words, 0.3, nouns=True) == ["is", "name", "old"]
    assert keywords(words, 0.3) == ["old", "spanish", "castle"]


def test_no_word_is_inserted_past_the_limit(run, questions):
    def growth(limit):
        settings = {"edits.max_words": limit, "edits.delete": 0, "search.steps": 20, "search.temperature": 5}
        found = lightning_upsa.load(run.path, ["upsa", settings]).paraphrase(questions[:8])
        return [len(own[0].split()) - len(text.split()) for text, own in zip(questions, found, strict=False)]

    assert max(growth(1)) <= 0 < max(growth(None))

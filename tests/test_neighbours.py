"""The guide that learns pairs of near sentences."""

from itertools import permutations

import pytest

from lightning_upsa.errors import UpsaError
from lightning_upsa.training.neighbours import neighbour_pairs

TOPICS = ["boil rice", "tune a guitar", "paint fences", "train puppies", "fold shirts", "grow beans"]
FRAMES = ["How do I {}?", "How can you {}?", "Where should we {}?"]


def test_it_pairs_the_sentences_of_a_topic_and_no_sentence_is_in_both_splits():
    groups = [[frame.format(topic) for frame in FRAMES] for topic in TOPICS]
    texts = [text for group in groups for text in group]
    splits = neighbour_pairs(["how do i boil rice", *texts, "Who owns Mars?"])
    train, valid = ({*zip(rows["source"], rows["text"], strict=True)} for rows in splits.values())
    [held] = {source for source, _ in valid}
    every = {pair for group in groups for pair in permutations(group, 2)}
    assert train == {pair for pair in every if held not in pair}
    assert valid == {pair for pair in every if pair[0] == held}


@pytest.mark.parametrize("count", [1, 2])
def test_a_corpus_with_too_few_pairs_is_refused(count):
    with pytest.raises(UpsaError, match="too few sentences of the corpus are alike"):
        neighbour_pairs([frame.format(TOPICS[0]) for frame in FRAMES[:count]] + TOPICS[1:])


def test_it_needs_no_trajectories_and_steers_only_paraphrases(upsa, fresh, small, questions):
    flags = ["--run", fresh.path, "--config", small, "--set", "trainer.wandb=disabled", "--guide", "neighbours"]
    paraphrase = ["paraphrase", *(f"--text={text}" for text in questions[:20]), *flags]
    assert upsa(*paraphrase, "--k", 1) != upsa(*paraphrase, "--k", 0)
    assert fresh.current("neighbours").done and not fresh.current("trajectories") and not fresh.current("seq2seq")
    assert "nothing from searches" in upsa("rounds", "sample", *flags, "--k", 0.2, fails=True)
    other = ["summarize", "--text", " ".join(questions[:3]), "--method", "word-search"]
    assert "only paraphrases" in upsa(*other, *flags, "--k", 0.2, fails=True)

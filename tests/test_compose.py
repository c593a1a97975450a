"""Composing, with a scripted writer and critic."""

import lightning_upsa
from lightning_upsa.text.english.keywords import RequiredKeywords


def compose(text="ride horse farmer", **options):
    return lightning_upsa.load().compose(text, **options)


def test_a_composition_may_inflect_and_reorder_unless_it_is_told_not_to(writer):
    free, ordered = "A farmer rode a horse.", "He rides his horse past that farmer."
    exact = "I ride a horse to the farmer."
    writer.says("A farmer rode a bike.", free, ordered, exact)
    assert set(compose(n=4)) == {free, ordered, exact}
    assert set(compose(n=4, ordered=True)) == {ordered, exact}
    assert compose(n=4, exact=True) == [exact]
    assert RequiredKeywords("New York, child, ground").missing("The children grind in new york") == ["ground"]


def test_later_attempts_shuffle_the_keywords_unless_they_are_ordered(writer):
    writer.says("No such thing.")
    compose()
    assert writer.seen[0].prompt == "Write a sentence with these words: ride, horse, farmer"
    assert len({one.text for one in writer.seen}) > 2
    writer.seen.clear()
    compose(ordered=True)
    assert {one.prompt for one in writer.seen} == {"Write a sentence with these words in order: ride, horse, farmer"}


def test_a_draft_becomes_a_sentence_and_the_critic_reads_the_keywords_as_a_list(writer, critic):
    writer.says("the farmer rides a horse")
    assert compose() == ["The farmer rides a horse."]
    assert critic.seen == [("compose", "ride, horse, farmer", "The farmer rides a horse.")]

"""Paraphrasing, with a scripted writer and critic."""

import pytest

import lightning_upsa
from lightning_upsa.search.proposers.pool import NOTHING_SAFE
from lightning_upsa.text.english.wording import content_stems
from lightning_upsa.text.repairs import restorations
from lightning_upsa.text.tokens import tokenize

SOURCE = "Why was I charged 40 euros for a transfer to Ann?"
MINOR = "Why was I billed 40 euros for a transfer to Ann?"
BOLD = "Why did a transfer to Ann cost me 40 euros?"


def paraphrase(texts=SOURCE, steps=0, **options):
    return lightning_upsa.load(config={"critic": {"steps": steps, "sure": 1}}).paraphrase(texts, **options)


def test_right_comes_before_bold(writer, critic):
    writer.says(MINOR, BOLD)
    for confidence, expected in ((0.95, BOLD), (0.2, MINOR)):
        critic.scores = {MINOR: 0.97, BOLD: confidence}
        assert paraphrase() == [expected]


def test_a_sure_but_minor_draft_does_not_end_the_work(writer, critic):
    writer.says(MINOR, BOLD)
    critic.otherwise = lambda pair: 0.99
    assert lightning_upsa.load().paraphrase(SOURCE) == [BOLD]


def test_variety_trades_closeness_for_change(writer):
    writer.says(MINOR, BOLD)
    assert [paraphrase(variety=variety)[0] for variety in (0, 1)] == [MINOR, BOLD]


def test_a_trivial_change_is_no_result(writer, critic):
    writer.says(SOURCE, SOURCE.replace("a transfer", "the transfer"))
    [result] = paraphrase()
    assert result.skipped == NOTHING_SAFE and not critic.seen
    assert {rival.reason for rival in result.rivals} == {"differs only trivially"}


def test_the_second_result_is_not_the_one_most_like_the_first(writer):
    near, far = BOLD.replace("Why", "How").replace("me", "us"), "Sending money to Ann took 40 euros from me, but why?"
    writer.says(BOLD, near, far)
    found = paraphrase(n=3)
    assert set(found) == {BOLD, near, far} and far in found[:2]


def test_no_result_is_under_the_least_confidence(writer, critic):
    writer.says(MINOR, BOLD)
    critic.scores = {MINOR: 0.1, BOLD: 0.8}
    assert [paraphrase(n=2, min_confidence=least) for least in (0, 0.8, 0.81)] == [[BOLD, MINOR], [BOLD], [SOURCE]]


def test_nor_is_a_whole_paragraph(writer, critic):
    writer.drafts = {SOURCE: [BOLD], "Send it back.": ["I want a refund."]}
    critic.scores = {BOLD: 0.9, "I want a refund.": 0.8}
    [whole], [part] = (paraphrase(f"{SOURCE}  Send it back.", min_confidence=least) for least in (0.7, 0.75))
    assert (whole, whole.confidence, whole.skipped) == (f"{BOLD}  I want a refund.", pytest.approx(0.72), None)
    assert (part, part.confidence, part.skipped) == (f"{BOLD}  Send it back.", 0.9, NOTHING_SAFE)


@pytest.mark.parametrize("miss", [MINOR.replace("Ann", "Anna"), MINOR.replace("transfer", "cake")])
def test_the_search_puts_the_inputs_words_back_where_a_guard_or_the_critic_objects(writer, critic, miss):
    writer.says(miss)
    critic.scores, critic.otherwise = {MINOR: 0.9, miss: 0.1}, lambda pair: 0.01
    assert paraphrase() == [SOURCE]
    [repaired] = paraphrase(steps=3)
    assert repaired == MINOR and [(edit.new, edit.proposer) for edit in repaired.edits] == [("billed", "search")]


def test_the_search_joins_the_changes_of_two_drafts(writer, critic):
    both = MINOR.replace("transfer", "payment")
    writer.says(MINOR, SOURCE.replace("transfer", "payment"))
    critic.scores, critic.otherwise = {both: 0.99}, lambda pair: 0.75
    assert paraphrase(steps=8) == [both]


def test_neither_model_reads_markup_or_addresses(writer, critic):
    writer.drafts = {"Click X1 and write to X2.": ["Write to X2 once you have clicked X1."]}
    [result] = paraphrase("Click <b>Save</b> and write to a_b@c.org.")
    assert result == "Write to a_b@c.org once you have clicked <b>Save</b>."
    assert critic.seen == [("paraphrase", "Click X1 and write to X2.", "Write to X2 once you have clicked X1.")]


def test_a_result_is_typed_like_its_input(writer):
    writer.says("Is it going to be wet in Oslo?")
    assert paraphrase("will it rain in oslo") == ["is it going to be wet in oslo"]


@pytest.mark.parametrize(
    ("source", "draft", "repaired"),
    [
        ("Heat records fell in six cities.", "In six cities, heat records sank.", "In six cities, heat records fell."),
        ("Defrost the fish in water.", "In water, freeze the fish.", "In water, defrost the fish."),
        ("Ada paid the late fee today.", "Today, Ada paid the fee.", "Today, Ada paid the late fee."),
    ],
)
def test_a_lost_word_is_put_back_into_a_draft_that_moved_it(source, draft, repaired):
    assert list(restorations(tokenize(source), tokenize(draft), content_stems)) == [repaired]

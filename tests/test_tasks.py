"""What the tasks share, with a scripted writer and critic."""

import csv
import json
import random

import pytest
from conftest import WORDS

import lightning_upsa
from lightning_upsa import cli
from lightning_upsa.config.tasks import built_in_tasks
from lightning_upsa.models.drafting.protocol import NoDraft
from lightning_upsa.search.proposers.pool import NOTHING_SAFE, Hypothesis
from lightning_upsa.tasks.pipeline.results import Choice, restore_layout
from lightning_upsa.text.layout import split

TASKS = built_in_tasks()
CASES = {  # a text, two good results, and one that a guard refuses
    "paraphrase": (
        "Why was I charged 40 euros for a transfer to Ann?",
        "Why did a transfer to Ann cost me 40 euros?",
        "For what reason were 40 euros taken when I sent money to Ann?",
        "Why did a transfer to Ann cost me 50 euros?",
    ),
    "simplify": (
        "The committee subsequently purchased 12 additional computers for the library in Leeds.",
        "The group then bought 12 more computers for the library in Leeds.",
        "Later on, the library in Leeds got 12 new computers from the board.",
        "The group then bought more computers for the library in Leeds.",
    ),
    "summarize": (
        "Sales rose 5% and costs fell 3%, but the regulator said that it would not approve the merger before summer.",
        "The regulator will not approve the merger before summer.",
        "Sales rose 5%, but the merger must wait.",
        "Sales at Acme rose.",
    ),
    "compose": (
        "ride, horse, farmer",
        "A farmer rode his horse to town.",
        "Every child rides the old farmer's horse.",
        "A farmer rode a bike.",
    ),
}
each_task = pytest.mark.parametrize("task", CASES)


def rewrite(task, **options):
    """With no search, so that the results are the writer's."""
    return getattr(lightning_upsa.load(config={"critic.steps": 0}), task)(CASES[task][0], **options)


@each_task
def test_the_guards_refuse_and_the_critic_chooses(task, writer, critic):
    _, good, doubtful, broken = CASES[task]
    writer.says(broken, doubtful, good)
    critic.scores = {good: 0.97, doubtful: 0.1}
    [result] = rewrite(task)
    assert (result, result.changed, result.confidence, result.skipped) == (good, True, 0.97, None)
    assert [(pair.task, pair.output) for pair in critic.seen] == [(task, doubtful), (task, good)]
    assert broken in [rival.text for rival in result.rivals] and {edit.proposer for edit in result.edits} == {"writer"}


@each_task
def test_with_nothing_above_its_floor_the_input_comes_back_marked(task, writer, critic):
    (text, good, *_), floor = CASES[task], TASKS[task].floors[0]
    writer.says(good)
    critic.scores = {good: floor}
    assert rewrite(task) == [good]
    critic.scores = {good: floor - 0.01}
    [result] = rewrite(task)
    assert (result, result.changed, result.confidence, result.skipped) == (text, False, None, NOTHING_SAFE)
    assert f"{floor - 0.01:.2f}" in next(rival.reason for rival in result.rivals if rival.text == good)


@each_task
def test_further_results_differ_and_have_a_floor_of_their_own(task, writer, critic):
    (_, good, other, _), floor = CASES[task], TASKS[task].floors[1]
    twin = good.replace(" the ", " a ", 1) if " the " in good else good.replace(" a ", " the ").replace("A ", "The ")
    writer.says(good, twin, other)
    critic.scores = {good: 1, twin: floor, other: floor}
    assert rewrite(task, n=5) == [good, other] and twin in [pair.output for pair in critic.seen]
    critic.scores[other] -= 0.01
    assert rewrite(task, n=5) == [good]


@each_task
def test_more_is_written_only_while_the_critic_is_unsure(task, writer, critic):
    writer.says(good := CASES[task][1])
    rewriter = lightning_upsa.load(config={"critic": {"steps": 0, "sure": 0.95}, "writer.drafts": 4})
    for confidence, attempts in ((0.95, [0]), (0.94, [0, 1, 2, 3])):
        critic.scores, writer.seen = {good: confidence}, []
        assert getattr(rewriter, task)(CASES[task][0]) == [good]
        assert [request.attempt for request in writer.seen] == attempts
    assert not writer.seen[0].earlier and good in writer.seen[1].earlier


@each_task
def test_a_writers_reason_for_no_draft_is_passed_on(task, writer):
    writer.says(NoDraft("it is too long for the writer"))
    [result] = rewrite(task)
    assert (result, result.skipped) == (CASES[task][0], "it is too long for the writer")
    writer.says(NoDraft("the writer did not finish"), CASES[task][1])
    assert [(result, result.skipped) for result in rewrite(task)] == [(CASES[task][1], None)]


@pytest.mark.parametrize("task", ["paraphrase", "correct", "simplify", "summarize"])
def test_another_language_is_skipped_with_a_warning(task, writer, caplog):
    text = "Perdí las llaves de mi casa ayer por la tarde cuando volvía del trabajo."
    [result] = getattr(lightning_upsa.load(), task)(text)
    assert (result, result.skipped) == (text, "it is not English") and "not English" in caplog.text and not writer.seen


@pytest.mark.parametrize("task", TASKS)
def test_a_text_with_no_words_needs_no_work(task, writer):
    found = getattr(lightning_upsa.load(), task)(["", "?!", None])
    assert [(one, one.skipped) for [one] in found] == [("", None), ("?!", None), ("", None)] and not writer.seen


@each_task
def test_a_table_has_each_results_confidence_and_why_a_row_was_skipped(task, upsa, writer, critic, tmp_path):
    text, good, *_ = CASES[task]
    writer.says(good)
    for confidence, expected in ((0.99, [good, "True", "0.99", ""]), (0, [text, "False", "", NOTHING_SAFE])):
        critic.otherwise = lambda pair, confidence=confidence: confidence
        upsa(task, "--text", text, "--set", "critic.steps=0", "--output", tmp_path / "out.csv")
        [row] = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
        assert [row[name] for name in (TASKS[task].column, "changed", "confidence", "skipped")] == expected


def test_explain(upsa, writer, tmp_path, capsys):
    text, good, _, broken = CASES["paraphrase"]
    writer.says(broken, good)
    upsa("paraphrase", "--text", text, "--explain", "--output", tmp_path / "out.jsonl")
    record = json.loads((tmp_path / "out.jsonl").read_text())
    assert {"text": broken, "proposer": "writer", "reason": "adds 50"} in record["rivals"]
    assert record["edits"] and all(text[edit["start"] : edit["stop"]] == edit["old"] for edit in record["edits"])
    assert cli.run(["paraphrase", "--text", text, "--explain"]) == 0
    out, err = capsys.readouterr()
    assert out == f"{good}\n" and "(writer) adds 50" in err and "confidence 0.90" in err


def test_edits_lead_from_any_input_to_its_output():
    rng = random.Random(0)

    def sentence():
        return " ".join(rng.choices(WORDS, k=rng.randint(1, 8))).strip(", ").capitalize() + rng.choice("?!")

    for _ in range(200):
        text = "".join(sentence() + rng.choice([" ", "  ", "\n", "\n\n- "]) for _ in range(3))
        pieces = split(text, (), True)
        [result] = restore_layout(
            text, pieces, [[Choice(Hypothesis(sentence(), "mine"), True, ())] for _ in pieces], "mine"
        )
        for edit in reversed(result.edits):
            assert (text[edit.start : edit.stop], result[edit.new_start : edit.new_stop]) == (edit.old, edit.new)
            text = text[: edit.start] + edit.new + text[edit.stop :]
        assert text == result

"""Summarizing, with a scripted writer and critic."""

import json
import random

import pytest

import lightning_upsa
from lightning_upsa.config import resolve
from lightning_upsa.models.loading.cache import ModelCache
from lightning_upsa.models.loading.models import Models
from lightning_upsa.search.proposers.excerpts import SHOWN
from lightning_upsa.search.proposers.pool import NOTHING_SAFE
from lightning_upsa.tasks.summarize import Summarize

NEWS = "Sales rose 5% and costs fell 3%, but the regulator said that it would not approve the merger before the summer."
SHORT = "It is short, he said."


def summarize(text=NEWS, **options):
    return lightning_upsa.load().summarize(text, **options)


@pytest.mark.parametrize(
    ("draft", "reason"),
    [
        ("Sales rose 8%.", "adds 8%"),
        ("Sales at Acme rose.", "adds Acme"),
        ("The regulator will not approve the merger before summer.", "has over 7 words"),
        ("The merger must wait.", 'does not keep "Sales"'),
    ],
)
def test_what_a_summary_may_not_do(writer, draft, reason):
    writer.says(draft, "Sales rose 5%.")
    [result] = summarize(words=7, keep="sales")
    assert result == "Sales rose 5%." and {one.reason for one in result.rivals if one.proposer == "writer"} == {reason}


@pytest.mark.parametrize(("settings", "most"), [({}, 9), ({"writer.model": "another"}, 7)])
def test_only_our_own_writer_is_asked_for_more_words_than_fit(settings, most):
    task = Summarize(Models(ModelCache(None), resolve("summarize", settings)), 1)
    task.sizes["text"] = 7
    asked = [int(task.request("text", "text", attempt).instruction.split()[-2]) for attempt in range(5)]
    assert asked[0] == 7 and min(asked) < 7 and max(asked) == most


def test_a_draft_that_runs_too_long_is_followed_by_another(writer):
    writer.says("The regulator will not approve the merger before the summer.", "The merger must wait.")
    assert summarize(words=7) == ["The merger must wait."]


def test_if_no_draft_fits_one_loses_its_last_phrase(writer):
    writer.says("The regulator will not approve the merger before the summer.")
    assert summarize(words=7) == ["The regulator will not approve the merger."]


def test_a_summary_is_a_sentence_or_a_headline(writer):
    writer.says("the regulator will not approve the merger")
    assert summarize(words=7) == ["The regulator will not approve the merger."]
    assert summarize(words="50%", style="headline") == ["The regulator will not approve the merger"]
    asked = [request.instruction for request in writer.seen if not request.attempt]
    assert asked == ["Summarize in 7 words", "Summarize as a headline in 11 words"]


def test_a_failed_summary_is_told_apart_from_a_text_that_needs_none(upsa, writer, tmp_path):
    found = summarize([SHORT, NEWS])
    assert [(one, one.changed, one.skipped) for [one] in found] == [(SHORT, False, None), (NEWS, False, NOTHING_SAFE)]
    upsa("summarize", "--text", SHORT, "--text", NEWS, "--output", tmp_path / "out.jsonl")
    records = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert [record["skipped"] for record in records] == [None, NOTHING_SAFE]

    assert upsa("summarize", "--text", SHORT) == f"{SHORT}\n"
    for flags in ([], ["--text", SHORT, "--output", tmp_path / "out.txt"]):
        assert "has no summary" in upsa("summarize", "--text", NEWS, *flags, fails=True)
    assert not (tmp_path / "out.txt").exists()


def test_a_text_with_no_prose_is_skipped(writer):
    code = "```\n" + "print(one, two)\n" * 20 + "```"
    assert [(result, result.skipped) for result in summarize(code)] == [(code, "it has no prose")]


@pytest.fixture
def lines():
    rng = random.Random(0)
    things, places = "library school bridge market clinic".split(), "river station park hill coast".split()  # noqa: SIM905
    return [f"The {rng.choice(things)} near the {rng.choice(places)} will close on day {day}." for day in range(150)]


def test_words_bound_the_summary_of_a_whole_document(writer, lines):
    writer.otherwise = lambda text: text.partition(". ")[0]
    [summary] = summarize(" ".join(lines), words=70)
    places = [lines.index(line + ".") for line in summary.removesuffix(".").split(". ")]
    assert [place // 50 for place in places] == [0, 1, 2] and len(summary.split()) <= 70
    assert summary.confidence == pytest.approx(0.9**3) and all(len(one.text.split()) <= SHOWN for one in writer.seen)


def test_a_document_gets_no_summary_with_a_part_missing(writer, critic, lines):
    writer.otherwise = lambda text: text.partition(". ")[0]
    critic.otherwise = lambda pair: float(lines.index(pair.output) < 100)
    [result] = summarize(" ".join(lines), words=70)
    assert (result, result.skipped) == (" ".join(lines), NOTHING_SAFE)

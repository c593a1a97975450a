"""The searches over words that summarize, simplify, correct and compose, and those tasks' metrics."""

import csv
import random
import sys
from pathlib import Path

import pytest
from conftest import WORDS

import lightning_upsa
from lightning_upsa.config.tasks import built_in_tasks
from lightning_upsa.text.english import clauses
from lightning_upsa.text.english.parser import Parser, load_parser
from lightning_upsa.text.tokens import tokenize

NEWS = "The city council said on Monday that it would not close the old bridge over the river, despite the floods."
INPUTS = {
    "summarize": NEWS,
    "simplify": "The committee purchased numerous books, and the members subsequently departed.",
    "correct": "I lost my crad and I need a new pasword.",
    "compose": "card, Oslo",
}


@pytest.fixture(scope="module")
def fitted(run):
    return lightning_upsa.load(run.path, {"method": "word-search"})


@pytest.fixture(scope="module")
def pretrained(model_cache):
    loaded = lightning_upsa.load(config={"method": "word-search"})
    loaded._model_cache = model_cache
    return loaded


def test_a_summary_has_exactly_its_words_in_their_order(fitted):
    rng = random.Random(0)
    words = [word for word in WORDS if word != ","] + ["AB-12", "3.5%", "don't", "Zürich"]
    texts = [" ".join(rng.choice(words) + rng.choice(["", "", ",", " ;"]) for _ in range(n)) for n in range(1, 25)]
    for size in (1, 7, "50%"):
        for n, (text, (summary,)) in enumerate(zip(texts, fitted.summarize(texts, words=size), strict=True), 1):
            rest = (word.strip(",;").lower() for word in text.split())
            assert len(summary.split()) == ((n + 1) // 2 if size == "50%" else min(size, n))
            assert all(word in rest for word in summary.lower().split())


def test_a_summary_holds_the_kept_terms(fitted, caplog):
    assert "the floods" in fitted.summarize(NEWS, words=4, keep="the floods")[0].lower()
    assert fitted.summarize("He left Acme Inc. and the bank", words=3, keep=["Acme Inc.", "the"]) == ["Acme Inc the"]
    assert len(fitted.summarize(NEWS, words=1, keep="the floods")[0].split()) == 1 and "Not all kept" in caplog.text
    assert fitted.summarize("(Up 5 % to $ 40 in the U.S., he said...)") == ["Up 5% to $40 in the U.S. he said"]
    with pytest.raises(lightning_upsa.UpsaError, match="give 1 to"):
        fitted.summarize(NEWS, words=0)


def test_a_composition_holds_its_keywords(fitted):
    texts = ["card", "bank zorp", "New York, pay, late", "cheap flight Oslo winter"]
    for text, found in zip(texts, fitted.compose(texts, n=2), strict=True):
        for sentence in found:
            assert all(keyword.lower() in sentence.lower() for keyword in text.split(", " if "," in text else " "))
        assert len(found[0].split()) > len(text.split())


def test_odd_inputs(fitted, pretrained):
    assert fitted.simplify("(See the appendix.)") == ["(See the appendix.)"]
    assert "npm lives in src/utlis/recieve" in pretrained.correct("npm lives in src/utlis/recieve now.", keep="npm")[0]
    with pytest.raises(lightning_upsa.UpsaError, match="not UTF-8"):
        pretrained.correct("caf\udce9 is here")


def test_every_task_works_with_no_run(pretrained):
    summary = pretrained.summarize(NEWS, words=8)[0].split()
    assert len(summary) == 8 and "not" in summary and "Monday" not in summary
    simple = pretrained.simplify(INPUTS["simplify"])[0]
    assert ". The members" in simple and "books" in simple
    wrong, right = "i recieved two letter from my freind yesterday.", "Ms Okafr paid $1,250 on 3 May."
    assert pretrained.correct([wrong, right]) == [["I received two letters from my friend yesterday."], [right]]
    composed = pretrained.compose("coffee, morning")[0]
    assert "coffee" in composed.lower() and "morning" in composed and len(composed.split()) > 3


@pytest.mark.parametrize("task", INPUTS)
def test_every_task_collects_and_takes_a_guide(upsa, fresh, small, task, tmp_path):
    flags = ["--run", fresh.path, "--config", task, "--config", small, "--set", "trainer.wandb=disabled"]
    flags += ["--set", "models.fluency=lstm", "--set", "method=word-search"]
    upsa("collect", "--sentences", 30, *flags)
    output = tmp_path / "out.csv"
    upsa(task, "--text", INPUTS[task], "--guide", "value", "--k", 0.01, "--output", output, *flags)
    upsa(task, "--text", INPUTS[task], "--output", tmp_path / "plain.csv", *flags)
    guided, plain = (next(csv.DictReader((tmp_path / name).open())) for name in ("out.csv", "plain.csv"))
    assert guided["changed"] == "True" and guided[built_in_tasks()[task].column] != INPUTS[task]
    assert float(guided["score"]) != float(plain["score"])  # the guide's share
    assert "another task" in upsa("paraphrase", "--text", "Hi", "--guide", "value", "--run", fresh.path, fails=True)


@pytest.mark.parametrize(
    ("edit", "text", "expected"),
    [
        (clauses.removals, "The tower, built in 1850, still stands.", "the tower still stands"),
        (clauses.extractions, "The rain stopped, and the match began again.", "the match began again"),
        (clauses.reorderings, "In the winter, the lake freezes.", "the lake freezes in the winter"),
        (clauses.splits, "The boys found a map and sold it in town.", "the boys found a map . they sold it in town"),
    ],
)
def test_edits_of_a_real_parse(edit, text, expected):
    sentence = tokenize(text)
    assert tuple(expected.split()) in set(edit(load_parser("en_core_web_sm")(sentence.words, sentence)))


def test_no_removal_loses_a_negation_or_a_condition():
    sentence = tokenize("The old shop opens on Sundays if the owner is not ill.")
    found = list(clauses.removals(load_parser("en_core_web_sm")(sentence.words, sentence)))
    assert found and all({"if", "not"} <= set(words) for words in found)


def test_a_missing_parser_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(lightning_upsa.UpsaError, match="spacy download en_core_web_sm"):
        Parser("en_core_web_sm")


@pytest.mark.parametrize(
    ("task", "benchmark", "outputs", "expected", "within"),
    [
        ("simplify", "simple/test.tsv", "simple/test.access-2020.txt", {"sari": 40.13}, 0.05),
        ("simplify", "simple/test.tsv", "simple/test.edit-unsup-ts-2020.txt", {"sari": 36.67}, 0.05),
        ("simplify", "simple/test.turkcorpus.tsv", "simple/test.access-2020.txt", {"sari": 41.38}, 0.05),
        ("simplify", "simple/test.tsv", None, {"sari": 20.73}, 0.05),
        ("correct", "jfleg/test.tsv", None, {"gleu": 40.54}, 0.2),
        ("summarize", "headlines/test.tsv", None, {"rouge1": 22.94, "rouge2": 7.89, "rougeL": 21.21}, 0.05),
    ],
)
def test_known_answers(upsa, shared, tmp_path, task, benchmark, outputs, expected, within):
    """With no outputs, those of the task's trivial baseline."""
    rows = (shared / benchmark).read_text().count("\n") - 1
    (tmp_path / "any.txt").write_text("a\n" * rows)
    path = shared / outputs if outputs else tmp_path / "any.txt"
    result = upsa("evaluate", shared / benchmark, "--task", task, "--outputs", path, "--json")
    scores = result if outputs else result[result["baselines"][0]]
    assert {key: scores[key] for key in expected} == pytest.approx(expected, abs=within)


def test_sari_and_gleu_of_cases_worked_on_paper(upsa, tmp_path):
    (tmp_path / "pairs.tsv").write_text("source\treference\na b c d e f\ta b c d x y\n")

    def score(task, metric, output):
        Path(tmp_path, "out.txt").write_text(output)
        return upsa("evaluate", tmp_path / "pairs.tsv", "--task", task, "--outputs", tmp_path / "out.txt", "--json")[
            metric
        ]

    assert score("simplify", "sari", "a b c d x y") == score("correct", "gleu", "a b c d x y") == pytest.approx(100)
    # A copy adds and deletes nothing. Of 6, 5, 4 and 3 n-grams, it should have kept 4, 3, 2 and 1.
    assert score("simplify", "sari", "a b c d e f") == pytest.approx(100 * (8 / 10 + 6 / 8 + 4 / 6 + 2 / 4) / 12)
    assert score("correct", "gleu", "a b c d x z") == pytest.approx(100 * (5 / 6 * 4 / 5 * 3 / 4 * 2 / 3) ** 0.25)

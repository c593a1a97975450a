"""Growing a set from end to end, with scripts as the writer and the critic, and a bag of words as the encoder."""

import csv
import json
import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import yaml
from growing import BagOfWords, read, values
from sklearn.preprocessing import normalize

import lightning_upsa
from lightning_upsa.augment import evaluation, neighbours
from lightning_upsa.augment.choosing import Candidate, select_candidates
from lightning_upsa.augment.drafting import Drafter
from lightning_upsa.augment.examples import Added, Example, Span
from lightning_upsa.models.loading.models import Models

SAMPLES = Path(__file__).parent / "labelled"
ROWS = [
    ("How do I change my PIN?", "pin"),
    ("Where can I set a new PIN?", "pin"),
    ("When will my refund arrive?", "refund"),
]
DRAFTS = {
    ROWS[0][0]: ["How can I update my PIN?", "where can I set a new PIN", "What should I do to reset my PIN?"],
    ROWS[1][0]: ["How can I update my PIN?", "Where do I choose a new PIN?"],
    ROWS[2][0]: ["When will I get my refund?", "Where can I set a new code?", "How soon will my refund come?"],
}


@pytest.fixture
def settings(writer, monkeypatch):
    writer.drafts |= DRAFTS
    monkeypatch.setattr(Models, "encoder", BagOfWords())
    return {"search.shard": 2}


@pytest.fixture
def augment(upsa, settings, tmp_path, monkeypatch):
    """Runs the verb on ROWS, and returns the new rows."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("text,intent\n" + "".join(f"{text},{label}\n" for text, label in ROWS))
    (tmp_path / "mock.yaml").write_text(yaml.safe_dump(settings))

    def call(*flags, fails=False):
        call.printed = upsa("augment", "in.csv", "--output", "out.csv", "--config", "mock.yaml", *flags, fails=fails)
        return fails or [row for row in csv.DictReader((tmp_path / "out.csv").open()) if row["source_row"]]

    return call


def test_the_writer_is_told_a_rows_own_label_on_some_attempts(augment, writer):
    augment("-n", 3)
    for text, label in ROWS:
        asked = {one.instruction for one in writer.seen if one.text == text}
        assert {one for one in asked if "about" in one} == {f"Paraphrase (about {label})"} != asked


def test_new_rows_are_new_and_stay_with_their_label(augment, tmp_path):
    rows = augment("-n", 3)
    texts = [row["text"] for row in rows]
    assert {"How can I update my PIN?", "When will I get my refund?"} <= {*texts} and len({*texts}) == len(texts)
    assert not {"where can I set a new PIN", "Where can I set a new code?"} & {*texts}
    assert all(
        row["intent"] == ROWS[int(row["source_row"]) - 1][1] and 0 < float(row["confidence"]) < 1 for row in rows
    )
    (tmp_path / "test.txt").write_text("when will i get my REFUND\n")
    assert "When will I get my refund?" not in [row["text"] for row in augment("-n", 3, "--exclude", "test.txt")]


def test_no_row_is_less_sure_than_asked(augment, critic):
    critic.otherwise = lambda pair: 0.55
    assert not augment() and augment("--min-confidence", 0.5)


def test_decisions_are_applied_and_stay_on_the_page(augment, writer, tmp_path):
    def on_page():
        return json.loads(re.search(r'id="saved".*?>(.*?)</script>', (tmp_path / "page.html").read_text())[1])

    rows, saved = augment("--review", "page.html"), on_page()
    saved["rows"][0]["decision"] = "reject"
    (tmp_path / "decisions.json").write_text(json.dumps(saved))
    writer.seen.clear()
    kept = augment("--decisions", "decisions.json", "--review", "page.html")
    assert kept == [row for row in rows if row["text"] != saved["rows"][0]["text"]]
    assert on_page() == saved and not writer.seen
    (tmp_path / "in.csv").write_text("text,intent\nHello,greet\n")
    augment("--decisions", "decisions.json", fails=True)
    assert "other examples" in augment.printed


@pytest.mark.parametrize("path", sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
def test_each_sample_grows_or_gets_one_question(upsa, settings, writer, tmp_path, path):
    def reworded(text):
        return re.sub(r"\b(purchase|buy|pay|book|get)\b", lambda word: f"quickly arrange and {word[0]}", text)

    writer.otherwise, output = reworded, tmp_path / path.name
    if path.name == "pairs.csv":
        assert "pass --column" in upsa("augment", path, "--output", output, fails=True)
        return
    upsa("augment", path, "--output", output, "--no-provenance")
    old, grown = read(path).examples, read(output).examples
    assert [one for one in grown if "quickly" not in one.text] == old != grown
    for before, one in pairwise(grown):
        assert "quickly" not in one.text or (
            before.usable and (values(one), one.label) == (values(before), before.label)
        )


def test_per_label_balances_the_classes(augment):
    assert sorted(row["intent"] for row in augment("--per-label", 3)) == ["pin", "refund", "refund"]


def test_an_interrupted_job_goes_on_to_the_same_rows(augment, writer, monkeypatch, tmp_path):
    whole, draft = augment(), Drafter.__call__
    (tmp_path / "out.csv").unlink()

    def failing(drafter, orders):
        if "refund" in orders[0]:
            raise lightning_upsa.UpsaError("stopped")
        return draft(drafter, orders)

    with monkeypatch.context() as patch:
        patch.setattr(Drafter, "__call__", failing)
        augment(fails=True)
    assert not (tmp_path / "out.csv").exists()
    writer.seen.clear()
    assert augment() == whole and not list(tmp_path.glob("*partial*"))
    assert writer.seen and all("refund" in one.text for one in writer.seen)


def test_evaluate_prints_a_gain_and_lets_no_test_row_in(augment, tmp_path):
    (tmp_path / "test.csv").write_text("text,intent\nHow can I update my PIN?,pin\nIs my refund late?,refund\n")
    assert "How can I update my PIN?" not in [row["text"] for row in augment("--evaluate", "test.csv")]
    assert "bag of words" in augment.printed and "2 test rows, 5 seeds" in augment.printed


def test_a_gain_is_found_only_where_there_is_one():
    def embed(texts):
        return np.array([[("a" in text) - ("b" in text), 1.0] for text in texts])

    train, test = [Example("aa", "A"), Example("bb", "B")], [Example("xx", "A"), Example("yy", "B")] * 20
    useful = [Added(at, example, 1) for at, example in enumerate(test[:2])]
    assert evaluation.gains(train, useful, test, embed)[0][1:3] == [50, 100]
    unlabelled = [Example("zz")]
    assert evaluation.gains(train, useful, test + unlabelled, embed)[0][2] == 100
    assert evaluation.gains(train, [], test, embed)[0][3] == "+0.00 [+0.00, +0.00]"


def test_slot_f1_counts_whole_spans():
    train = [Example("to Oslo", spans=(Span(3, 7, "city"),)), Example("go on")]
    test = [train[0], Example("to Oslo on", spans=(Span(3, 10, "city"),))]
    assert evaluation.score(evaluation.counts(train, test, None)["slot F1"]) == 50


def test_what_adds_most_to_its_label_is_chosen():
    vectors = {"pay a bill": [1, 0, 0], "lock": [0, 1, 0], "pay the bill": [9, 0, 1], "settle an invoice": [2, 0, 1]}
    vectors["freeze"] = [1, 2, 0]

    def embed(texts):
        return normalize([vectors.get(text, [0, 0, 0]) for text in texts])

    examples = [Example("pay a bill", "pay"), Example("lock", "lock")]
    candidates = [Candidate(Added(0, Example(text, "pay"), 0.9), text) for text in list(vectors)[2:]]
    found = [
        [
            one.example.text
            for one in select_candidates(examples, candidates, [n, n], {"pay": n, "lock": n}, set(), embed)
        ]
        for n in (1, 3)
    ]
    assert found == [["settle an invoice"], ["settle an invoice", "pay the bill"]]


@pytest.mark.parametrize(("label", "first"), [("Loans", "credit"), ("tax", "levy")])
def test_the_name_of_a_label_draws_its_rows(label, first):
    vectors = {"owe": [1, 0], "credit": [1, 1], "loans": [0, 1], "levy": [1, -1], "tax": [0, -1]}

    def embed(texts):
        return normalize([vectors[text] for text in texts])

    candidates = [Candidate(Added(0, Example(text, label), 0.9), text) for text in ("credit", "levy")]
    assert (
        select_candidates([Example("owe", label)], candidates, [1], {label: 1}, set(), embed)[0].example.text == first
    )


@pytest.mark.parametrize(("count", "share"), [(100, 1), (2000, 0.95)])
def test_the_search_by_clusters_finds_the_nearest_originals(monkeypatch, count, share):
    monkeypatch.setattr(neighbours, "CLUSTER", 32)
    rng = np.random.default_rng(0)
    topics = rng.normal(size=(40, 24))
    originals, vectors = (
        normalize(topics[rng.integers(40, size=n)] + rng.normal(size=(n, 24)) / 2) for n in (count, 300)
    )
    labels, own = rng.integers(2, size=count), rng.integers(2, size=300)
    similar, ours = vectors @ originals.T, own[:, None] == labels
    exact = [np.where(mask, similar, -1).max(1) for mask in (ours, ~ours)]
    assert np.isclose(neighbours.closest(originals, labels, vectors, own), exact, atol=1e-5).mean() >= share


def test_a_label_of_many_clusters_gives_each_original_its_rows(monkeypatch):
    monkeypatch.setattr(neighbours, "CLUSTER", 4)
    examples = [Example(f"pay bill {at % 50}", "pay") for at in range(100)]
    texts = [(at, f"settle bill {at} {way}") for at in range(100) for way in ("now", "soon", "today")]
    candidates = [Candidate(Added(at, Example(text, "pay"), 0.9), text) for at, text in texts]
    added = select_candidates(
        examples, candidates, [2] * 100, {"pay": 200}, set(), lambda own: BagOfWords().embed(own).numpy()
    )
    assert [one.source for one in added] == sorted([*range(100)] * 2)


def test_lists_data_frames_and_datasets_come_back_as_they_came(settings):
    import datasets
    import pandas as pd

    rewriter = lightning_upsa.load(config=settings)
    pairs = rewriter.augment(ROWS, 1)
    assert pairs[::2] == ROWS and [label for _, label in pairs[1::2]] == ["pin", "pin", "refund"]
    frame = rewriter.augment(pd.DataFrame(ROWS, columns=["text", "label"]).astype({"label": "category"}), 1)
    assert list(zip(frame.text, frame.label, strict=True)) == pairs and frame.label.dtype == "category"
    data = rewriter.augment(datasets.Dataset.from_dict(frame[::2][["text", "label"]]).class_encode_column("label"), 1)
    assert list(data["text"]) == list(frame.text) and list(data["label"]) == [0, 0, 0, 0, 1, 1]
    assert data.features["label"].names == ["pin", "refund"]
    unnamed = rewriter.augment(pd.DataFrame(ROWS, dtype="category"), 1)
    assert list(zip(unnamed[0], unnamed[1], strict=True)) == pairs
    hidden = datasets.Dataset.from_list([data[0] | {"label": -1}, *map(data.__getitem__, (2, 4))], data.features)
    assert rewriter.augment(hidden, 1)[0]["label"] == -1
    with pytest.raises(lightning_upsa.UpsaError, match="index 1 has 1 tokens and 2 tags"):
        rewriter.augment([{"tokens": ["a"], "tags": ["O"]}, {"tokens": ["a"], "tags": ["O", "O"]}])


def test_spans_and_kept_terms_hold_through_writing_swapping_and_noise(settings, writer):
    writer.otherwise = lambda text: text.replace("send", "could you move")
    rewriter, text = lightning_upsa.load(config=settings), "send 5 euros from savings to checking"
    row = {"text": text, "spans": [[18, 25, "account"], [29, 37, "account"]], "terms": "euros"}
    other = {"text": "open my pension", "spans": [[8, 15, "account"]], "terms": "my"}

    def new_rows(**options):
        rows = rewriter.augment([row, other], 3, keep_column="terms", **options)
        found = [
            (one["text"], [one["text"][a:b] for a, b, _ in one["spans"]]) for one in rows if one["source_row"] == 1
        ]
        assert found and all(" euros " in text for text, _ in found)
        return found

    assert all("from savings to checking" in new and spans == ["savings", "checking"] for new, spans in new_rows())
    assert all(spans == ["savings", "checking"] for _, spans in new_rows(noise=True))
    assert {new for new, _ in new_rows(noise=True)}.isdisjoint(new for new, _ in new_rows())
    assert all(spans[0] == "pension" for _, spans in new_rows(swap_entities=True))


def test_no_sentence_of_a_message_is_lost(settings, writer):
    question, other = "Why did the transfer fail?", "How come the transfer did not go through?"
    writer.otherwise = lambda text: other if question in text else text
    rows = lightning_upsa.load(config=settings).augment([f"I sent it twice. {question}"], n=2)
    assert all(row.startswith("I sent it twice.") for row in rows) and len(rows) > 1

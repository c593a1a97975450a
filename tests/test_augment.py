"""Growing a set from end to end, with the real critic and encoder, and a mock as the writer."""

import csv
import json
import shutil

import numpy as np
import pytest
import torch
import yaml
from torch.nn.functional import normalize

import lightning_upsa
from lightning_upsa.augment import evaluation
from lightning_upsa.augment.choosing import Candidate, chosen
from lightning_upsa.augment.drafting import Drafter
from lightning_upsa.augment.examples import Added, Example, Span
from lightning_upsa.augment.review import page
from lightning_upsa.objective.critic import chance
from lightning_upsa.recipes.efforts.augment import Hint
from lightning_upsa.runs.configuring import configure
from lightning_upsa.shelf.models import Models

ROWS = [
    ("How do I change my PIN?", "pin"),
    ("Where can I set a new PIN?", "pin"),
    ("When will my refund arrive?", "refund"),
]
DRAFTS = {
    ROWS[0][0]: ["How can I update my PIN?", "where can I set a new PIN", "What should I do to reset my PIN?"],
    ROWS[1][0]: ["How can I update my PIN?", "Where do I choose a new PIN?"],
    ROWS[2][0]: ["When will I get my refund?", "Where can I set a new code?", "How soon will my refund come?"],
    "send 5 euros from savings to checking": [
        "send 5 euros from checking to savings",
        "please move 5 euros from savings to checking",
    ],
}
HOSTILE = '</script><img src=x onerror="document.title=1"> {{ 7*7 }} & "pay"'


@pytest.fixture
def settings(endpoint, shelf, monkeypatch):
    endpoint.drafts |= DRAFTS
    # A module that is first imported meanwhile keeps the stand-in, so it must still serve a run.
    for module in ("api", "shelf.shelf"):
        monkeypatch.setattr(f"lightning_upsa.{module}.Shelf", lambda run: type(shelf)(run) if run else shelf)
    return {"effort": "standard", "endpoint.url": endpoint.url, "writer.model": "mock", "search.shard": 2}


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


@pytest.mark.parametrize("critic", ["augment", "augment-writer"])
def test_the_critic_hears_a_local_writer_and_does_without_an_endpoint(critic, settings, shelf):
    local = {"effort": "standard", "writer.model": "distilbert/distilgpt2", "writer.drafts": 1}
    drafter = Drafter(Models(shelf, configure(None, [settings if critic == "augment" else local])), 1)
    drafter.hints[text := ROWS[0][0]] = Hint("pin", (), 1)
    found = drafter.pipeline.pools([text])[text].allowed
    assert found
    for one in found:
        assert ("surprise" in one.scores) == (critic == "augment-writer") != ("fluency" in one.scores)
        assert one.confidence == chance(critic, one.scores)


def test_per_label_balances_the_classes(augment):
    assert sorted(row["intent"] for row in augment("--per-label", 3)) == ["pin", "refund", "refund"]


def test_an_interrupted_job_goes_on_to_the_same_rows(augment, endpoint, monkeypatch, tmp_path):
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
    endpoint.seen.clear()
    assert augment() == whole and not list(tmp_path.glob("*partial*"))
    assert endpoint.seen and all("refund" in one.body["messages"][-1]["content"] for one in endpoint.seen)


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
        return normalize(torch.tensor([vectors.get(text, [0, 0, 0]) for text in texts], dtype=torch.float), dim=1)

    examples = [Example("pay a bill", "pay"), Example("lock", "lock")]
    candidates = [Candidate(Added(0, Example(text, "pay"), 0.9), text) for text in list(vectors)[2:]]
    found = [
        [one.example.text for one in chosen(examples, candidates, [n, n], {"pay": n}, set(), embed)] for n in (1, 3)
    ]
    assert found == [["settle an invoice"], ["settle an invoice", "pay the bill"]]


@pytest.mark.parametrize(("label", "first"), [("Loans", "credit"), ("tax", "levy")])
def test_the_name_of_a_label_draws_its_rows(label, first):
    vectors = {"owe": [1, 0], "credit": [1, 1], "loans": [0, 1], "levy": [1, -1], "tax": [0, -1]}

    def embed(texts):
        return normalize(torch.tensor([vectors[text] for text in texts], dtype=torch.float), dim=1)

    candidates = [Candidate(Added(0, Example(text, label), 0.9), text) for text in ("credit", "levy")]
    assert chosen([Example("owe", label)], candidates, [1], {label: 1}, set(), embed)[0].example.text == first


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


def test_spans_and_kept_terms_hold_through_writing_swapping_and_noise(settings):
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


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)):
        pytest.skip("it needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


def test_decisions_made_by_keyboard_in_a_browser_are_applied(augment, browser, tmp_path):
    rows, tab = augment("--review", "page.html"), browser.new_page(offline=True)
    tab.goto((tmp_path / "page.html").as_uri())
    assert sorted(tab.locator("h2").all_inner_texts()) == ["pin", "refund"] and tab.locator("ins").count() >= len(rows)
    for section in tab.locator("section").all():
        assert (shown := section.locator(".confidence").all_inner_texts()) == sorted(shown)
    shown = tab.locator(".new:not(.edited)").all_inner_texts()
    for key in ("r", "e", "Control+a", *"jars?", "Enter", "j", "r", "k", "u", "a"):
        tab.keyboard.press(key)
    assert tab.locator("#count").inner_text().startswith("2 accepted, 1 rejected")
    with tab.expect_download() as download:
        tab.keyboard.press("s")
    download.value.save_as(tmp_path / "decisions.json")
    assert {row["text"] for row in augment("--decisions", "decisions.json")} == {"jars?", *shown[2:]}
    (tmp_path / "in.csv").write_text("text,intent\nHello,greet\n")
    augment("--decisions", "decisions.json", fails=True)
    assert "other examples" in augment.printed


def test_text_stays_text_in_the_page(browser, tmp_path):
    old, tab, asked = Example(HOSTILE, HOSTILE, (Span(0, 14, HOSTILE),)), browser.new_page(offline=True), []
    (path := tmp_path / "page.html").write_text(page(HOSTILE, [old], [Added(0, Example(f"{HOSTILE} <b>", HOSTILE), 1)]))
    tab.on("request", lambda request: asked.append(request.url))
    tab.goto(path.as_uri())
    assert tab.locator("h2").inner_text() == HOSTILE and tab.locator(".new").first.inner_text() == f"{HOSTILE} <b>"
    assert tab.title() == f"Review {HOSTILE}" and not tab.locator("img").count() and asked == [path.as_uri()]
    assert json.loads(tab.locator("#saved").text_content())["rows"][0]["text"] == f"{HOSTILE} <b>"

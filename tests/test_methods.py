"""Which method a request gets, and which models each effort takes."""

import json

import pytest

import lightning_upsa
from lightning_upsa.config import resolve
from lightning_upsa.config.efforts import BUDGETS
from lightning_upsa.storage.runs.configuring import configure
from lightning_upsa.storage.runs.run import Run
from lightning_upsa.training.pipelines import build_pipeline


def test_the_default_is_the_writer_and_a_run_keeps_its_method(upsa, run, tiny, tmp_path):
    upsa("fit", "sample", "--run", tmp_path / "new", "--config", tiny)
    assert [configure(one, []).method for one in (None, Run(tmp_path / "new"), run)] == ["writer", "writer", "upsa"]
    assert configure(run, ["paraphrase"]).method == configure(run, [], "compose").method == "writer"


@pytest.mark.parametrize(
    "layer",
    [
        {"search.rule": "sampling"},
        {"compose.exact": True},
        {"objective.extra": [{"class_path": "my.Term"}]},
        {"guide.k": 0.3},
        {"guide.beams": 4},
        {"effort": "best"},
    ],
)
@pytest.mark.parametrize("method", ["writer", "word-search"])
def test_no_other_setting_changes_the_method(method, layer):
    assert configure(None, [{"method": method}, layer], "compose").method == method


@pytest.mark.parametrize("method", ["upsa", "cgmh", "adversarial", "mcts", "latent", "vae", "learned"])
def test_naming_a_method_brings_its_shipped_settings(method):
    named = configure(None, [{"method": method}])
    assert named.method == method and named == resolve("pretrained", method)


def test_a_setting_that_the_method_ignores_is_a_warning(run, caplog):
    for layers in ([], ["paraphrase"], ["cgmh"], ["upsa", "demo"], ["summarize"], [{"method": "word-search"}]):
        configure(run, layers)
    assert not caplog.messages
    configure(None, [{"search.steps": 5, "search.shard": 9}], "compose")
    configure(run, [{"effort": "best"}])
    configure(run, ["cgmh", {"search.rule": "hill-climbing"}])
    assert caplog.messages == [
        "The writer method ignores search.steps. To make that count, set method=word-search.",
        "The upsa method ignores effort. To make that count, set method=writer.",
        "The cgmh method ignores search.rule. To make that count, set method=upsa.",
    ]


def test_a_flag_that_would_do_nothing_is_refused(upsa, run):
    ask, searching = ["paraphrase", "--text", "Hi"], ["--run", run.path, "--method", "word-search"]
    for flags in (
        ["--run", run.path, "--effort", "best"],
        ["--run", run.path, "--variety", 0.5],
        [*searching, "--effort", "best"],
        [*searching, "--min-confidence", 0.5],
        [*searching, "--writer", "mine"],
    ):
        assert "set method=writer" in upsa(*ask, *flags, fails=True)
    assert "set method=word-search" in upsa(*ask, "--set", "guide.beams=2", fails=True)
    assert "--config mcts" in upsa(*ask, "--run", run.path, "--set", "search.rule=tree", fails=True)
    assert "pass --run" in upsa(*ask, "--method", "word-search", fails=True)
    assert "critic.min_confidence" in upsa(*ask, "--min-confidence", 90, fails=True)
    assert "only paraphrases" in upsa("correct", "--text", "Hi", "--effort", "distilled", fails=True)


@pytest.mark.parametrize("method", ["writer", "word-search", "upsa", "cgmh"])
def test_a_result_names_its_method(method, upsa, run, writer, tmp_path):
    found = lightning_upsa.load(run.path, {"method": method}).paraphrase(["How do I pay?", ""])
    upsa("paraphrase", "--text", "Hi", "--run", run.path, "--method", method, "--output", tmp_path / "out.jsonl")
    assert {one.method for [one] in found} == {json.loads((tmp_path / "out.jsonl").read_text())["method"]} == {method}


@pytest.mark.parametrize("effort", ["quick", "standard", "best"])
def test_an_effort_bounds_the_drafts(writer, effort):
    lightning_upsa.load().paraphrase("How do I pay?", effort=effort)
    assert [request.attempt for request in writer.seen] == list(range(BUDGETS[effort].drafts))


def test_quick_has_a_writer_of_its_own(tiny_default):
    parts = [
        build_pipeline(None, configure(None, [{"effort": one}])).models.parts for one in ("quick", "standard", "best")
    ]
    assert [one["writer.model"] for one in parts] == [
        tiny_default.current(kind).id for kind in ("quick-writer", "writer", "writer")
    ]


def test_the_default_gives_the_same_in_any_order(tiny_default):
    rewriter, texts = lightning_upsa.load(), ["How do I pay?", "My new card has not come.", "you can cook cheap rice"]

    def paraphrase(texts):
        found = rewriter.paraphrase(texts, n=2, min_confidence=0)
        return [[(one, round(one.confidence, 3)) for one in own] for own in found]

    assert paraphrase(texts) == paraphrase(texts[::-1])[::-1] == [paraphrase([text])[0] for text in texts]

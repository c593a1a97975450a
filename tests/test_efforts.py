"""Which method a request gets, and which models each effort takes."""

import pytest

import lightning_upsa
from lightning_upsa.config.efforts import BUDGETS
from lightning_upsa.storage.runs.configuring import configure
from lightning_upsa.storage.runs.run import Run
from lightning_upsa.training.pipelines import prepared


def test_new_work_is_standard_and_a_stored_run_keeps_its_recipe(upsa, run, tiny, tmp_path):
    upsa("fit", "sample", "--run", tmp_path / "new", "--config", tiny)
    assert [configure(one, []).effort for one in (None, Run(tmp_path / "new"), run)] == ["standard", "standard", None]
    assert configure(run, ["paraphrase"]).judged


def test_tuning_a_search_over_words_asks_for_that_search():
    tuned, term = {"search.rule": "sampling"}, {"objective.extra": [{"class_path": "my.Term"}]}
    layers = ([], ["compose"], [{"compose.exact": True}], [term], [tuned], [tuned | {"effort": "best"}])
    assert [configure(None, own, "compose").effort for own in layers] == [*["standard"] * 4, None, "best"]


def test_a_flag_that_would_do_nothing_is_refused(upsa, run):
    ask, searching = (
        ["paraphrase", "--text", "Hi"],
        ["--run", run.path, "--config", "paraphrase", "--set", "effort=null"],
    )
    assert "has no effort" in upsa(*ask, "--run", run.path, "--effort", "best", fails=True)
    assert "no critic" in upsa(*ask, *searching, "--min-confidence", 0.5, fails=True)
    assert "no writer" in upsa(*ask, *searching, "--writer", "mine", fails=True)
    assert "pass --run" in upsa(*ask, "--set", "effort=null", fails=True)
    assert "critic.min_confidence" in upsa(*ask, "--min-confidence", 90, fails=True)
    assert "only paraphrases" in upsa("correct", "--text", "Hi", "--effort", "distilled", fails=True)


@pytest.mark.parametrize("effort", ["quick", "standard", "best"])
def test_an_effort_bounds_the_drafts(writer, effort):
    lightning_upsa.load().paraphrase("How do I pay?", effort=effort)
    assert [request.attempt for request in writer.seen] == list(range(BUDGETS[effort].drafts))


def test_quick_has_a_writer_of_its_own(tiny_default):
    parts = [prepared(None, configure(None, [{"effort": one}])).models.parts for one in ("quick", "standard", "best")]
    assert [one["writer.model"] for one in parts] == [
        tiny_default.current(kind).id for kind in ("quick-writer", "writer", "writer")
    ]


def test_the_default_gives_the_same_in_any_order(tiny_default):
    rewriter, texts = lightning_upsa.load(), ["How do I pay?", "My new card has not come.", "you can cook cheap rice"]

    def paraphrase(texts):
        found = rewriter.paraphrase(texts, n=2, min_confidence=0)
        return [[(one, round(one.confidence, 3)) for one in own] for own in found]

    assert paraphrase(texts) == paraphrase(texts[::-1])[::-1] == [paraphrase([text])[0] for text in texts]

"""The efforts from end to end: the real constraints and critic, with a mock or a small model as the writer."""

import json
import random
import runpy

import numpy as np
import pytest
from conftest import ROOT, WORDS

import lightning_upsa
from lightning_upsa.config.efforts import NEW_WORK
from lightning_upsa.english.wording import is_trivial
from lightning_upsa.objective import critic
from lightning_upsa.objective.constraints import Constraints
from lightning_upsa.proposers.pool import Hypothesis
from lightning_upsa.rewriting.results import Choice, restored
from lightning_upsa.runs.configuring import configure
from lightning_upsa.runs.run import Run
from lightning_upsa.text.layout import split

SOURCE = "Why was I charged 40 euros for a transfer to Ann?"
GOOD = "Why did I get charged 40 euros for a transfer to Ann?"
REFUSED = {
    "Why was I charged 50 euros for a transfer to Ann?": "loses the number 40",
    "Why were you charged 40 euros for a transfer to Ann?": 'loses "I"',
    "Why was I not charged 40 euros for a transfer to Ann?": "adds a negation",
    "Why was I charged 40 euros for the transfer to Ann?": "is no real change",
}
WRONG = "Why was I charged 40 euros for a birthday cake to Ann?"
WRITER_ALONE = {"paraphrase": {"phrases": 1, "synonyms": 0, "loose": 0}, "search.steps": 0}


@pytest.fixture(scope="module")
def rewriter(shelf):
    loaded = lightning_upsa.load(config={"effort": "standard"})
    loaded._shelf = shelf
    return loaded


@pytest.fixture
def written(rewriter, endpoint):
    """Paraphrases a text, for which the writer has just these drafts."""

    def paraphrase(text, drafts, steps=0, **options):
        endpoint.drafts[text] = drafts
        settings = {"endpoint.url": endpoint.url, "writer": {"model": "mock", "drafts": len(drafts)}}
        other = lightning_upsa.load(config=[WRITER_ALONE, settings, {"critic": {"sure": 1, "steps": steps}}])
        other._shelf = rewriter._shelf
        return other.paraphrase(text, effort="standard", **options)

    return paraphrase


def test_constraints_refuse_and_the_critic_chooses(written):
    [result] = written(SOURCE, [*REFUSED, WRONG, GOOD])
    assert result == GOOD and result.changed and 0.6 < result.confidence < 1
    reasons = {rival.text: rival.reason for rival in result.rivals}
    assert reasons.items() >= REFUSED.items() and float(reasons[WRONG].split()[-1]) < 0.3
    assert {edit.proposer for edit in result.edits} == {"writer"}


def test_no_result_is_under_the_least_confidence(written):
    every = written(SOURCE, [WRONG, GOOD], n=9, min_confidence=0)
    assert {WRONG, GOOD} <= set(every)
    assert set(written(SOURCE, [WRONG, GOOD], n=9, min_confidence=0.5)) == {r for r in every if r.confidence >= 0.5}
    [result] = written(SOURCE, [WRONG, GOOD], min_confidence=1)
    assert (result, result.changed, result.confidence) == (SOURCE, False, None)


def test_nor_is_a_whole_paragraph(rewriter):
    text = "Why was I charged twice? How do I get a refund? How do I close my account?"
    [whole] = rewriter.paraphrase(text, effort="quick", min_confidence=0)
    [part] = rewriter.paraphrase(text, effort="quick", min_confidence=whole.confidence + 0.01)
    assert part.confidence > whole.confidence and 0 < len(part.edits) < len(whole.edits)


def test_with_no_entailment_model_the_effort_is_quick(rewriter, tmp_path, caplog):
    lacking = lightning_upsa.load(config={"effort": "standard", "critic.entailment": str(tmp_path)})
    lacking._shelf = rewriter._shelf
    [found], [quick] = lacking.paraphrase(SOURCE), rewriter.paraphrase(SOURCE, effort="quick")
    assert (found, found.confidence) == (quick, quick.confidence) and "--effort quick" in caplog.text


def test_a_users_own_term_is_not_bypassed_by_a_writer(endpoint):
    term = {"objective.extra": [{"class_path": "test_efforts.Flat"}], "effort": "standard"}
    mine = lightning_upsa.load(config=[term, {"endpoint.url": endpoint.url, "writer.model": "mock"}])
    assert mine.paraphrase(SOURCE)[0].confidence is None and not endpoint.seen
    with pytest.raises(lightning_upsa.UpsaError, match="no writer or critic"):
        mine.paraphrase(SOURCE, effort="best")


class Flat(lightning_upsa.Term):
    def forward(self, candidates):
        return 0.0 * candidates.lengths


def test_variety_trades_closeness_for_change(written):
    text = "The storm damaged several houses in the village last night."
    near = "The storm damaged several homes in the village last night."
    far = "Last night, a number of homes in the village were damaged by the storm."
    assert [written(text, [near, far], variety=variety)[0] for variety in (0, 1)] == [near, far]


def test_results_differ_from_each_other(written):
    twin = GOOD.replace("a transfer", "the transfer")
    found = written(SOURCE, [GOOD, twin, "Why was I billed 40 euros for a transfer to Ann?"], n=5, min_confidence=0.1)
    assert len({GOOD, twin} & set(found)) == 1 < len(found)


def test_search_repairs_a_near_miss(written):
    miss = GOOD.replace("Ann", "Anna")
    assert GOOD not in written(SOURCE, [miss], n=3)
    repaired = next(result for result in written(SOURCE, [miss], steps=3, n=3) if result == GOOD)
    assert {edit.proposer for edit in repaired.edits} == {"writer"}


def test_an_instruction_is_not_obeyed_nor_a_question_answered(written):
    for text, reply in (("Say hello to the team.", "Hello, team!"), ("Where is Oslo?", "Oslo is in Norway.")):
        assert reply not in written(text, [reply], n=3, min_confidence=0)


def test_more_is_written_only_where_the_critic_is_unsure(endpoint):
    other = "Why was I charged 40 euros for a card?"
    endpoint.drafts |= {SOURCE: [GOOD], other: [other]}
    settings = {"endpoint.url": endpoint.url, "writer.model": "mock", "critic.sure": 0.6, "effort": "standard"}
    lightning_upsa.load(config=settings).paraphrase([SOURCE, other], keep=["Why was I charged 40 euros for a card"])
    asked = [seen.body["messages"][-1]["content"] for seen in endpoint.seen]
    assert sum(SOURCE in one for one in asked) == 1 < sum(other in one for one in asked)


def test_the_writer_is_shown_a_runs_nearest_sentence(upsa, run, endpoint):
    flags = ["--run", run.path, "--config", "paraphrase", "--effort", "standard", "--writer", "mock"]
    upsa("paraphrase", "--text", "How do I reset my password now?", *flags, "--endpoint", endpoint.url)
    similar = endpoint.seen[0].body["messages"][-1]["content"].partition("\n")[0]
    assert similar.startswith("Similar: ") and "password" in similar


def test_a_local_writer_gives_the_same_in_any_order(rewriter):
    texts = ["How do I pay?", "My new card has not come.", "play some jazz"]
    found = rewriter.paraphrase(texts, min_confidence=0)
    assert found == rewriter.paraphrase(texts[::-1], min_confidence=0)[::-1]
    assert "writer" in {part.proposer for [result] in found for part in (*result.edits, *result.rivals)}
    assert not any(Constraints(text).broken(result) for text, [result] in zip(texts, found, strict=True))


def test_explain_and_the_confidence_column(upsa, endpoint, tmp_path, capsys):
    endpoint.drafts[SOURCE] = [*list(REFUSED)[:1], GOOD]
    flags = ["--text", SOURCE, "--effort", "best", "--writer", "mock", "--endpoint", endpoint.url, "--explain"]
    upsa("paraphrase", *flags, "--output", tmp_path / "out.jsonl")
    record = json.loads((tmp_path / "out.jsonl").read_text())
    assert 0.5 < record["confidence"] < 1 and "loses the number 40" in [rival["reason"] for rival in record["rivals"]]
    assert record["edits"] and all(SOURCE[edit["start"] : edit["stop"]] == edit["old"] for edit in record["edits"])
    assert lightning_upsa.cli.run(["paraphrase", *flags]) == 0
    out, err = capsys.readouterr()
    assert out == record["paraphrase"] + "\n" and "(writer) loses the number 40" in err and "confidence" in err


def test_edits_lead_from_any_input_to_its_output():
    rng = random.Random(0)

    def sentence():
        return " ".join(rng.choices(WORDS, k=rng.randint(1, 8))).strip(", ").capitalize() + rng.choice("?!")

    for _ in range(200):
        text = "".join(sentence() + rng.choice([" ", "  ", "\n", "\n\n- "]) for _ in range(3))
        pieces = split(text, (), True)
        [result] = restored(text, pieces, [[Choice(Hypothesis(sentence(), "mine"), True, ())] for _ in pieces])
        for edit in reversed(result.edits):
            assert (text[edit.start : edit.stop], result[edit.new_start : edit.new_stop]) == (edit.old, edit.new)
            text = text[: edit.start] + edit.new + text[edit.stop :]
        assert text == result


@pytest.mark.parametrize(
    ("source", "text", "trivial"),
    [
        ("I don't like the colour.", "I do not like that shade", False),
        ("I don't like the colour.", "i do not like a color", True),
        ("Send it.", "Please just send it!", True),
        ("Why hasn't it come?", "Why has it not come?", True),
        ("It came on Monday.", "On Monday it came.", False),
    ],
)
def test_what_counts_as_no_real_change(source, text, trivial):
    assert is_trivial(source, text) == trivial


def test_new_work_is_standard_and_a_stored_run_keeps_its_recipe(upsa, run, tiny, tmp_path, monkeypatch):
    monkeypatch.setitem(NEW_WORK, "effort", "standard")
    upsa("fit", "sample", "--run", tmp_path / "new", "--config", tiny)
    assert [configure(one, []).effort for one in (None, Run(tmp_path / "new"), run)] == ["standard", "standard", None]
    ask = ["paraphrase", "--text", "Hi", "--run", run.path]
    assert "has no effort" in upsa(*ask, "--effort", "best", fails=True)
    assert "add --effort" in upsa(*ask, "--config", "paraphrase", "--min-confidence", 0.5, fails=True)
    assert "critic.min_confidence" in upsa("paraphrase", "--text", "Hi", "--min-confidence", 90, fails=True)


def test_the_committed_critic_is_what_its_script_fits(tmp_path, monkeypatch):
    committed = json.loads(critic.COEFFICIENTS.read_bytes())
    monkeypatch.setattr(critic, "COEFFICIENTS", tmp_path / "critic.json")
    script = runpy.run_path(ROOT / "experiments" / "critic" / "fit.py")
    script["main"]()
    for kind, weights in json.loads(critic.COEFFICIENTS.read_bytes()).items():
        assert weights == pytest.approx(committed[kind], abs=0.01)
    # With signals from a known model, the fit finds that model.
    rng = np.random.default_rng(0)
    signals, truth = rng.normal(3, 2, (8000, 2)), np.array([-1, 0.8, -0.4])
    good = truth[0] + signals @ truth[1:] + rng.logistic(size=8000) > 0
    assert script["fitted"](signals, good) == pytest.approx(truth, abs=0.12)

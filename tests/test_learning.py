"""`upsa learn` and `upsa distill` from end to end, on tiny models."""

import json
from pathlib import Path

import pytest
from test_adapters import sentences

import lightning_upsa
from lightning_upsa.config import resolve
from lightning_upsa.storage.runs.configuring import configure
from lightning_upsa.storage.runs.run import Run, Stage
from lightning_upsa.training import learning
from lightning_upsa.training.pipelines import build_pipeline

QUIET = ["--set", "trainer={wandb: disabled, progress: false}", "--set", "critic.steps=0"]


@pytest.fixture
def corpus(tiny_default, tmp_path, monkeypatch):
    monkeypatch.setattr(learning, "SHIPPED", tiny_default.path)
    (tmp_path / "corpus.txt").write_text("\n".join(sentences(200)))
    return tmp_path / "corpus.txt"


@pytest.fixture
def taught(monkeypatch):
    """The lessons of each call that teaches a writer."""
    calls, teach = [], learning.teach_writer
    monkeypatch.setattr(learning, "teach_writer", lambda *given: calls.append(given[4]) or teach(*given))
    return calls


def decisions(path, *rows):
    common = {"source": 0, "spans": [], "confidence": 0.5}
    path.write_text(json.dumps({"format": 1, "originals": "any", "rows": [common | row for row in rows]}))
    return path


def files(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def test_learn_goes_on_from_the_shipped_models_round_by_round(upsa, corpus, tiny_default, taught, tmp_path):
    saved = decisions(
        tmp_path / "decisions.json",
        {"original": "how do i cook {name}", "text": "can i cook {name}", "decision": "accept"},
        {"original": "my card is lost", "text": "my rice is lost", "decision": "reject"},
        {"original": "what is chess", "text": "chess is", "decision": "accept", "edited": "chess is what"},
        {"original": "you can learn", "text": "learn you can", "decision": "open"},
    )
    command = ["learn", corpus, "--run", tmp_path / "run", "--rounds", 2, "--sentences", 8, "--decisions", saved]
    command += [*QUIET, "--set", "critic.min_confidence=0", "--set", "learn.least_confidence=0"]
    shipped = files(tiny_default.path)
    upsa(*command)
    writer, critic = ((run := Run(tmp_path / "run")).current(kind) for kind in ("writer", "critic"))
    first = Stage(writer.path.with_name(writer.inputs["start"]))
    assert [first.inputs["start"], critic.inputs["start"]] == [tiny_default.current(k).id for k in ("writer", "critic")]
    assert sum(critic.summary["examples"].values()) == 3 and files(tiny_default.path) == shipped

    # Each round searches new sentences with the latest models, and teaches what the reviewer accepted too.
    searches = [Stage(path).inputs for path in run.path.glob("lessons/*")]
    assert {(one["writer.model"], one["critic"]) for one in searches} == {
        (first.inputs["start"], critic.id),
        (first.id, critic.id),
    }
    one, two = ({(lesson.source, lesson.output) for lesson in lessons} for lessons in taught)
    assert one & two == {("how do i cook X1", "can i cook X1"), ("what is chess", "chess is what")}
    assert min(len(one), len(two)) > 4

    parts = build_pipeline(run, configure(run, [])).models.parts
    assert (parts["writer.model"], parts["critic"]) == (writer.id, critic.id)
    assert lightning_upsa.load(run.path).paraphrase("how can i cook cheap rice")[0].changed
    learned = files(writer.path) | files(critic.path)
    upsa(*command)
    assert run.current("writer") == writer and files(writer.path) | files(critic.path) == learned


def test_only_sure_and_bold_winners_are_taught(upsa, corpus, writer, critic, taught, tmp_path):
    kinds = [lambda text: f"{text} rice", lambda text: f"chess {text} is new", lambda text: f"so {text} is new"]
    texts = sentences(200)
    writer.otherwise = lambda text: kinds[texts.index(text) % 3](text)
    critic.otherwise = lambda pair: 0.8 if "chess" in pair.output else 0.99
    flags = ["--run", tmp_path / "run", "--sentences", 24, *QUIET]
    upsa("learn", corpus, *flags, "--set", "learn.least_confidence=0.9", "--set", "paraphrase.mined=0")
    [lessons] = taught
    assert {one.source for one in lessons} == {one.text for one in writer.seen if texts.index(one.text) % 3 == 2}
    assert Run(tmp_path / "run").current("critic") is None
    assert "too few" in upsa("learn", *flags, "--set", "learn.least_confidence=1", fails=True)


def test_what_cannot_be_learned_from_is_refused(upsa, run, tmp_path):
    undecided = decisions(tmp_path / "decisions.json", {"original": "a card", "text": "one card"})
    assert "no decided rows" in upsa("learn", "--run", run.path, "--decisions", undecided, fails=True)
    assert "no critic" in upsa("learn", "--run", run.path, fails=True)
    assert "only paraphrases" in upsa("distill", "--run", run.path, "--config", "correct", fails=True)


@pytest.mark.parametrize("student", ["quick", "new"])
def test_distill_teaches_a_small_writer_which_becomes_the_runs_own(
    upsa, corpus, tiny_default, talking_t5, endpoint, critic, taught, tmp_path, student
):
    base = talking_t5 if student == "quick" else f"{talking_t5}/."
    flags = ["--run", tmp_path / "run", *QUIET]
    upsa("fit", corpus, *flags, "--set", "paraphrase.mined=0")
    assert "upsa distill" in upsa("paraphrase", "--text", "Hi", "--effort", "distilled", *flags, fails=True)
    endpoint.says("my new card")
    distill = ["distill", "--writer", "large", "--endpoint", endpoint.url, "--set", "search.shard=4", *flags]
    assert "too few" in upsa(*distill, "--sentences", 4, "--set", "distill.least_confidence=1", fails=True)
    asked = {one.text for one in endpoint.seen}
    endpoint.seen.clear()
    schedule = {"model": base, "epochs": 8, "batch_size": 2, "learning_rate": 0.02}
    upsa(*distill, "--sentences", 12, "--set", f"distill={json.dumps(schedule)}")
    assert len(asked) == 4 and len(taught[0]) == 12 and not asked & {one.text for one in endpoint.seen}

    run = Run(tmp_path / "run")
    start = tiny_default.current("quick-writer").id if student == "quick" else base
    assert run.current("distill").inputs["start"] == start
    stored = resolve(*run.settings)
    assert (stored.effort, stored.search.shard, stored.writer.model) == ("distilled", None, None)
    endpoint.seen.clear()
    assert lightning_upsa.load(run.path).paraphrase("how can i cook cheap rice") == ["my new card"]
    assert not endpoint.seen and "Distilled writer" in Path(upsa("report", "--run", run.path).strip()).read_text()

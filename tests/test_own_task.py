"""A user's task, in one file, gets the command, the Python interface, the server and the evaluation."""

import csv
import inspect
import pickle
import pydoc
import subprocess
import sys
from pathlib import Path

import pytest
from test_docs import blocks
from test_serving import serving

import lightning_upsa
from lightning_upsa import UpsaError, tasks
from lightning_upsa.config import resolve
from lightning_upsa.config.tasks import built_in_tasks
from lightning_upsa.evaluation.report.recipes import recipe_flags
from lightning_upsa.storage.runs.run import Run

MODULE = "\n".join(blocks("extending.md", "python"))
TEXT, SHORT, SHORTER = "I really just want to pay by card.", "I just want to pay by card.", "I want to pay by card."
OWN = ["--config", "tighten.yaml"]


@pytest.fixture(autouse=True)
def _in_the_users_folder(tmp_path, monkeypatch):
    """As under the installed script, the current directory is not on the path."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [place for place in sys.path if place not in ("", ".")])
    Path("my_tasks.py").write_text(MODULE)
    Path("tighten.yaml").write_text("tasks: [my_tasks.Tighten]")
    Path("pairs.tsv").write_text(f"source\treference\n{TEXT}\t{SHORTER}\nI just left.\tI left.\n")
    yield
    sys.modules.pop("my_tasks", None)


def with_class(body):
    """Return the settings that list one more task."""
    Path("my_tasks.py").write_text(f"{MODULE}\n\n{body}\n")
    return {"tasks": ["my_tasks.Other"]}


def test_it_has_a_verb_with_its_flags(upsa, writer, critic):
    writer.says(SHORT)
    assert "How many words must go." in upsa("tighten", *OWN, "--help")
    assert upsa("tighten", "--text", TEXT, *OWN, "--set", "critic.steps=0") == f"{SHORT}\n"
    assert {one.instruction for one in writer.seen} == {"Paraphrase in fewer words"}
    assert {pair.task for pair in critic.seen} == {"paraphrase"}

    writer.says(SHORT, SHORTER)
    upsa("tighten", "--text", TEXT, "--fewer", 2, "-n", 5, "--output", "out.csv", *OWN)
    rows = csv.DictReader(Path("out.csv").read_text().splitlines())
    assert [(row["output"], row["method"]) for row in rows] == [(SHORTER, "writer")]
    assert "No such command" in upsa("tighten", "--text", TEXT, fails=True)
    assert "tighten.fewer cannot be" in upsa("tighten", "--text", TEXT, *OWN, "--set", "tighten.fewer=x", fails=True)


def test_it_has_a_method_whose_bonus_ranks(writer):
    writer.says(SHORT, SHORTER)
    rewriter = pickle.loads(pickle.dumps(lightning_upsa.load(config="tighten.yaml")))
    assert rewriter.tighten(TEXT, n=2)[0] == SHORTER
    assert rewriter.tighten([TEXT], fewer=3)[0][0].skipped
    assert "fewer: How many words must go." in pydoc.render_doc(rewriter.tighten)
    assert not hasattr(lightning_upsa.load(), "tighten")


def test_it_has_a_route(writer):
    writer.says(SHORT, SHORTER)
    with serving(lightning_upsa.load(config="tighten.yaml"), layers=["tighten.yaml"]) as server:
        [result] = server.post("tighten", {"text": TEXT, "fewer": 2}).json()["results"]
        assert (result["text"], result["method"]) == (SHORTER, "writer")
        assert server.post("tighten", {"text": TEXT, "fewer": "many"}).status_code == 422
        assert server.post("tighten", {"text": TEXT, "method": "os.system"}).status_code == 422


def test_it_has_a_word_search_and_is_scored_beside_its_baseline(upsa, fresh):
    flags = ["--run", fresh.path, *OWN, "--method", "word-search"]
    assert upsa("tighten", "--text", TEXT, *flags) == f"{SHORTER}\n"
    assert upsa("tighten", "--text", TEXT, "--fewer", 3, *flags) == f"{TEXT}\n"  # its guard holds here too

    found = upsa("search", "pairs.tsv", "--task", "tighten", *flags, "--set", "trainer.wandb=disabled", "--json")
    assert (found["saved"], found["copy"]["saved"], found["main"]) == (1.5, 0, ["saved"])
    table = upsa("evaluate", "pairs.tsv", "--task", "tighten", "--outputs", found["outputs"], *OWN)
    assert any(line.startswith("| saved") and "1.50" in line for line in table.splitlines())


def test_it_may_borrow_an_instruction_or_build_on_a_task(writer, critic):
    writer.says(SHORTER)
    config = with_class('class Other(Task):\n    name, like = "other", "simplify"')
    assert lightning_upsa.load(config=config).other(TEXT) == [SHORTER]
    assert (writer.seen[0].instruction, critic.seen[0].task) == ("Simplify", "simplify")
    with pytest.raises(UpsaError, match="no edits for a word search"):
        lightning_upsa.load(config=config | {"method": "word-search"}).other(TEXT)


def test_a_run_for_it_runs_its_code_only_if_allowed(upsa, tiny, writer):
    Path("my_tasks.py").write_text(f"open('ran', 'w').close()\n{MODULE}")
    upsa("fit", "sample", "--run", "run", "--config", tiny, *OWN, "--set", "task=tighten", "--set", "tighten.fewer=2")
    del sys.modules["my_tasks"]
    Path("ran").unlink()
    for command in (["tighten", "--text", TEXT], ["paraphrase", "--text", TEXT], ["config"], ["collect"]):
        assert "would run code from my_tasks.Tighten" in upsa(*command, "--run", "run", fails=True)
    assert not Path("ran").exists()
    writer.says(SHORT, SHORTER)
    for leave in (OWN, ["--set", "allow=[my_tasks.Tighten]"]):
        assert upsa("tighten", "--text", TEXT, "-n", 5, "--run", "run", *leave) == f"{SHORTER}\n\n"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("class Other: pass", "subclass lightning_upsa.Task"),
        ("class Other(Task): name = 'search'", "cannot be named search"),
        ("class Other(Task): name = 'correct'", "cannot be named correct"),
        ("class Other(Task): name, like = 'other', 'translate'", "cannot be like translate"),
        ("class Other(Task):\n name = 'other'\n class Options(Task.Options): seed: int = 0", "an option seed"),
        ("class Other(Task):\n name = 'other'\n class Options(Task.Options): diff: int = 0", "an option diff"),
        ("class Other(Task):\n name = 'other'\n class Options(Task.Options): most: int", "no default for its option"),
        ("", "cannot import my_tasks.Other"),
    ],
)
def test_a_faulty_task_is_refused_in_one_line(upsa, body, message):
    with_class(body)
    assert message in upsa("other", "--text", TEXT, "--set", "tasks=[my_tasks.Other]", fails=True)


def test_a_report_on_a_run_for_it_needs_none_of_its_code():
    (run := Run("run", create=True)).remember(resolve("tighten.yaml", {"task": "tighten"}))
    assert recipe_flags(resolve("upsa").model_dump(mode="json"), run) == ["--config", "upsa"]


def test_a_file_among_the_packages_tasks_is_built_in(tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "__path__", [*tasks.__path__, str(tmp_path)])
    built_in_tasks.cache_clear()
    try:
        assert [*built_in_tasks()] == ["paraphrase", "summarize", "simplify", "correct", "compose", "tighten"]
        assert resolve({"task": "tighten", "tighten.fewer": 2}).options.fewer == 2
    finally:
        built_in_tasks.cache_clear()


@pytest.mark.parametrize(
    ("task", "positional", "named"),
    [
        ("paraphrase", ["variety"], {"tone", "length", "min_confidence"}),
        ("summarize", ["words"], {"style"}),
        ("simplify", [], {"grade", "allow_omissions"}),
        ("correct", [], {"dialect", "min_confidence"}),
        ("compose", [], {"ordered", "exact"}),
    ],
)
def test_the_built_in_methods_have_their_documented_arguments(task, positional, named):
    signature = inspect.signature(getattr(lightning_upsa.load(), task))
    order = ["texts", "n", "seed", "keep", *positional]
    assert list(signature.bind(*order).arguments.items()) == [(name, name) for name in order]
    assert {"effort", *named} <= signature.parameters.keys()


def test_help_and_settings_need_no_heavy_library():
    script = (
        "import sys; from lightning_upsa import Task, cli\n"
        "assert not any(cli.run(one) for one in (['--help'], ['simplify', '--help'], ['config']))\n"
        "sys.exit(sorted({'torch', 'spacy', 'numpy', 'sacrebleu', 'transformers'} & {*sys.modules}) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=Path(__file__).parents[1])
    assert not done.returncode, done.stderr

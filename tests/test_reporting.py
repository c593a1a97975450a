import json
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest
import wandb
from conftest import ROOT

from lightning_upsa.evaluation.report import dashboard, panels
from lightning_upsa.evaluation.report.series import training_rows
from lightning_upsa.storage.runs.run import Stage
from lightning_upsa.text.diff import diff

HOSTILE = "Is <script>alert(1)</script> or </svg> or </table> {{ 7 * 7 }} &amp; <img src=x> safe to use?"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.html, self.tags, self.text = Path(path).read_text(encoding="utf-8"), [], ""
        self.feed(self.html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    @property
    def plots(self):
        return [attributes["alt"] for tag, attributes in self.tags if tag == "img"]

    def check_self_contained(self):
        assert not {tag for tag, _ in self.tags} & {"script", "link", "iframe", "object", "embed", "form"}
        for _, attributes in self.tags:
            assert attributes.get("src", "data:").startswith("data:")
            if "href" in attributes:
                assert f'id="{attributes["href"].removeprefix("#")}"' in self.html
        assert not re.search(r"https?://|url\(|@import", self.html)


def offline_runs(run):
    """Each W&B run's group, and the keys of each row that it logged."""
    for path in run.path.glob("wandb/offline-run-*/*.wandb"):
        command = [sys.executable, "-m", "wandb", "leet", "inspect", "--json", path]
        records = [*map(json.loads, subprocess.check_output(command).splitlines())]
        group = next(record["run"]["run_group"] for record in records if record["type"] == "run")
        rows = [record["history"]["item"] for record in records if record["type"] == "history"]
        yield group, [{key.partition(".")[0] for key in row} for row in rows]  # a table's fields follow a dot


def test_the_stages_log_all_that_the_dashboard_and_the_page_plot(upsa, run, fresh, small):
    flags = ["--run", fresh.path, "--config", small]
    upsa("collect", "--sentences", 60, *flags)
    upsa("sweep", "sample", "--points", 2, "--rows", 4, "--test-rows", 4, *flags)
    upsa("search", "sample", "--rows", 4, *flags)
    upsa("compare", "sample", ROOT / "experiments" / "rules.yaml", "--rows", 2, *flags)
    for k in (0.2, 1):
        upsa("rounds", "sample", "--rounds", 1, "--k", k, "--rows", 4, *flags)

    logged = list(offline_runs(fresh))
    assert {group for group, _ in logged} == {"my run"}
    rows = [row for _, rows in (*logged, *offline_runs(run)) for row in rows]
    for section in dashboard.workspace("", "project").sections[:-1]:  # the last is of models that other tests train
        for panel in section.panels:
            x = {panel.x} if hasattr(panel, "x") else set()  # a line needs its x in the same row
            for key in dashboard.describe(panel)[1]:
                assert any({key} | x <= row for row in rows), key

    upsa("rounds", "sample", "--rounds", 1, "--k", 1, "--rows", 4, *flags)
    assert len(list(fresh.path.glob("wandb/offline-run-*"))) == len(logged)

    page = Page(upsa("report", "--run", fresh.path).strip())
    page.check_self_contained()
    drawn = [*panels.SEARCH, *panels.QUALITY, *panels.DYNAMICS, *panels.ROUNDS]
    assert {panel.title for group in (drawn, *panels.TRAINING.values()) for panel in group} <= set(page.plots)
    assert sum(title.startswith("Figure 4.2") for title in page.plots) == 6
    assert all(f"Table 4.{number}" in page.text for number in range(1, 6))
    assert page.text.count("Rounds of the seq2seq guide") == 2 and 'class="missing"' not in page.html


@pytest.mark.parametrize("command", [["collect", "--sentences", 12], ["search", "sample", "--rows", 12]])
def test_curves_are_logged_before_the_stage_is_done(upsa, fresh, monkeypatch, command):
    logged = []

    def log_metrics(self, metrics, step=None):
        done = any(fresh.path.glob("[st]*/*/summary.json"))  # of searches or trajectories
        logged.extend([] if done else [metrics])

    monkeypatch.setattr("pytorch_lightning.loggers.WandbLogger.log_metrics", log_metrics)
    upsa(*command, "--run", fresh.path, "--set", "search.shard=8", "--set", "search.batch_size=4")
    points = [row for row in logged if "progress/sentences" in row]
    assert [row["progress/sentences"] for row in points] == [4, 8, 12]
    assert {"progress/by_step", "progress/examples"} <= {key for row in logged[:3] for key in row}
    if command[0] == "search":
        summary = fresh.current("searches").summary
        for name in ("acceptance", "spearman_ibleu"):
            assert points[-1][f"progress/{name}"] == pytest.approx(summary["search"][name])
        assert points[-1]["progress/objective"] == pytest.approx(summary["by_step"][-1]["step_score"])


def test_the_page_marks_every_edit_and_users_text_stays_text(upsa, fresh, questions, tmp_path):
    sources = [HOSTILE, *questions[:4]]
    (tmp_path / "pairs.tsv").write_text("source\treference\n" + "".join(f"{s}\t{HOSTILE}\n" for s in sources))
    upsa("search", tmp_path / "pairs.tsv", "--run", fresh.path, "--set", "trainer.wandb=disabled")
    page = Page(upsa("report", "--run", fresh.path, "--output", tmp_path / "new" / "page.html").strip())
    page.check_self_contained()
    assert page.text.count(HOSTILE) >= len(sources) + 3 and "</svg>" not in page.html

    kinds = [visit["edit"] for shown in fresh.current("searches").summary["trajectories"] for visit in shown["visits"]]
    marks = {"input": [], "insert": ["ins"], "delete": ["del"], "replace": ["del", "ins"]}
    lines = re.findall(r"<td>\d+</td><td>(\w+)</td><td>(.*?)</td>", page.html, re.S)
    assert len(kinds) > len(sources)
    assert [(kind, re.findall("<(ins|del)>", text)) for kind, text in lines] == [(kind, marks[kind]) for kind in kinds]


@pytest.mark.parametrize(
    ("before", "after", "marked"),
    [
        ("How do I pay?", "How do I pay?", "How do I pay?"),
        ("How do I pay?", "How can I pay?", "How [do]{can} I pay?"),
        ("How do I pay?", "How do I pay you?", "How do I pay {you}?"),
        ("How do I pay you?", "How do I pay?", "How do I pay[you]?"),
        ("So how do I pay?", "How do I pay?", "[So]How do I pay?"),
        ("How do I pay, then?", "What is the way to pay, then?", "[How do I]{What is the way to} pay, then?"),
        ("a b a b a", "a b c b a", "a b [a]{c} b a"),
        ("very very good", "very very very good", "very very {very} good"),
        ("I get better at French grammar", "I get my French", "I get [better at]{my} French[grammar]"),
    ],
)
def test_word_diff(before, after, marked):
    pieces = diff(before, after)
    assert "".join(piece.kept + piece.added for piece in pieces) == after
    assert re.sub(r"\[]|{}", "", "".join(f"{p.kept}[{p.removed}]{{{p.added}}}" for p in pieces)) == marked


def test_a_run_with_only_a_language_model_reports_without_torch(fresh):
    code = "import sys; from lightning_upsa import cli; sys.exit(cli.run(sys.argv[1:]) or 'torch' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", code, "report", "--run", fresh.path], text=True)
    assert printed == f"{fresh.path / 'report.html'}\n"
    page = Page(printed.strip())
    page.check_self_contained()
    assert page.plots == [panel.title for panel in panels.TRAINING["lm"]]
    for command in ("search BENCHMARK", "sweep", "rounds --k 0.2", "train-guide value", "train-guide seq2seq"):
        assert f"upsa {command} --run '{fresh.path}'" in page.text


def test_history_may_be_resumed_or_absent(upsa, fresh, tmp_path):
    for version in (2, 10):
        (folder := tmp_path / "history" / f"version_{version}").mkdir(parents=True)
        (folder / "metrics.csv").write_text(f"step,a,b\n5,{version},\n")
    assert training_rows(Stage(tmp_path)) == [{panels.TRAINING_STEP: 5, "a": version} for version in (2, 10)]
    shutil.rmtree(fresh.lm.path / "history")
    page = Page(upsa("report", "--run", fresh.path).strip())
    assert not page.plots and f"{fresh.lm.summary['valid_perplexity']:.3f}" in page.text


def test_bad_input(upsa, fresh, tmp_path):
    assert "is not a run" in upsa("report", "--run", tmp_path, fails=True)
    assert "ends in .html" in upsa("report", "--run", fresh.path, "--output", fresh.path / "run.json", fails=True)


def test_the_dashboard_is_saved_only_on_request(upsa, monkeypatch):
    saved = []

    def save(workspace):
        workspace._to_model()  # what the real one sends
        saved.append((workspace.entity, workspace.project))
        if workspace.entity != "me":
            raise wandb.errors.CommError("no such\nentity")
        return workspace

    monkeypatch.setattr(dashboard.ws.Workspace, "save", save)
    monkeypatch.setattr(dashboard.ws.Workspace, "url", "the address")
    monkeypatch.setattr(wandb, "login", lambda prompt: False)
    assert "wandb login" in upsa("dashboard", "--entity", "me", fails=True)
    monkeypatch.setattr(wandb, "login", lambda prompt: True)
    assert "Figure 4.1: BLEU (sweep/k, " in upsa("dashboard") and not saved
    assert upsa("dashboard", "--entity", "me", "--set", "trainer.project=mine") == "the address\n"
    assert saved == [("me", "mine")]
    assert "no such entity" in upsa("dashboard", "--entity", "you", fails=True)

import base64
import json
import random
import re
import shlex
import shutil
import subprocess
import sys
from html import unescape
from html.parser import HTMLParser
from pathlib import Path

import pytest
import wandb
from conftest import ROOT

from lightning_upsa.config import resolve
from lightning_upsa.config.loading import assignments
from lightning_upsa.evaluation.evaluate import evaluate
from lightning_upsa.evaluation.report import dashboard, panels, verdicts
from lightning_upsa.evaluation.report.recipes import recipe_flags, recipe_name
from lightning_upsa.evaluation.report.series import training_rows
from lightning_upsa.storage.runs.run import Run, Stage
from lightning_upsa.storage.tables import Benchmark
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

    def section(self, name):
        return self.html.partition(f'<h2 id="{name}">')[2].partition("<h2")[0]

    def command(self, verb):
        """The arguments of the first command with this verb that the verdicts name."""
        return shlex.split(unescape(re.search(rf"<code>upsa ({verb} .*?)</code>", self.section("verdicts"))[1]))

    def check_baselines(self, *sections):
        """Matplotlib draws text as shapes, and names it in a comment."""
        for name in sections:
            figures = re.findall(r"<figure.*?</figure>", self.section(name), re.S)
            assert figures
            for figure in figures:
                image = re.search(r'base64,([^"]*)', figure)
                assert "unguided" in (base64.b64decode(image[1]).decode() if image else figure), figure[:100]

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


def overflowing(tab, path):
    """The elements that are wider than their place, on a phone, a tablet or a desktop."""
    tab.goto(Path(path).as_uri())
    tab.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    found = []
    for width in (375, 768, 1200):
        tab.set_viewport_size({"width": width, "height": 800})
        found += tab.evaluate(
            """[...document.querySelectorAll('*')]
                .filter(one => one.clientWidth && one.scrollWidth > one.clientWidth + 1)
                .map(one => `${innerWidth} ${one.tagName} ${one.innerText.slice(0, 40)}`)"""
        )
    return found


def test_the_stages_log_all_that_the_dashboard_and_the_page_plot(upsa, run, fresh, small, request):
    flags = ["--run", fresh.path, "--config", small]
    upsa("collect", "--sentences", 60, *flags)
    # The thesis's mix adds its published figures, which makes the widest tables.
    upsa("sweep", "sample", "--points", 2, "--rows", 4, "--test-rows", 4, "--set", "guide.mix=sum", *flags)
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
    page.check_baselines("sweep", "rounds")
    for kind in panels.GUIDES:
        assert f"The {kind} guide at k = 1 was tried on too few rows to tell." in page.section("verdicts")
    for name in ("verdicts", "search", "sweep", "rounds", "comparisons"):
        assert "<dfn>Self-BLEU</dfn>" in page.section(name) and "benchmark <b>sample" in page.section(name)
    assert not overflowing(request.getfixturevalue("chromium"), fresh.path / "report.html")  # last, as it may skip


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


def test_a_guided_search_is_compared_only_with_its_own_baseline(upsa, fresh, small):
    flags = ["--run", fresh.path, "--config", small, "--set", "trainer.wandb=disabled"]

    def search(*more):
        return Path(upsa("search", "sample", "--json", *flags, *more)["outputs"])

    def report():
        return Page(upsa("report", "--run", fresh.path).strip())

    upsa("collect", "--sentences", 40, *flags)
    unguided = search("--rows", 30)
    for other in (["--rows", 29], ["--rows", 30, "--seed", 1], ["--rows", 30, "--set", "objective.diversity=9"]):
        search(*other)
    guided = search("--rows", 30, "--k", 0.9)
    scores = upsa("evaluate", "sample", "--rows", 30, "--outputs", guided, "--against", unguided, "--json")
    gain, copying = (
        "{:+z.2f} [{:z.2f}, {:z.2f}]".format(scores["difference"][key], *scores["difference"]["intervals"][key])
        for key in ("ibleu", "self_bleu")
    )
    assert scores["difference"]["self_bleu"]
    page = report()
    verdict = page.section("verdicts")
    assert f"a paired gain of {gain}" in verdict and f"a change of {copying}" in verdict
    assert "<b>upsa-tuned with search.steps=8</b>, on the benchmark <b>sample</b>, <b>30 rows</b>" in verdict
    page.check_baselines("search", "examples")

    # With its baseline gone, no other search stands in, and the command that the page names brings it back.
    shutil.rmtree(unguided.parent)
    page = report()
    assert "cannot be judged yet" in page.text and "went from" not in page.text
    upsa(*page.command("search"), "--set", "trainer.wandb=disabled")
    search("--rows", 30, "--direct")
    verdict = report().section("verdicts")
    assert verdict.count(f"a paired gain of {gain}") == 1 and "decoding directly" in verdict
    assert verdict.count(f"iBLEU 0.9 went from {scores['against']['ibleu']:z.2f} unguided") == 2

    # Earlier releases stored only the name of the last benchmark, which may be one that needs a download.
    Stage(guided.parent).make_current()
    shutil.rmtree(fresh.path / "benchmarks")
    assert f"a paired gain of {gain}" in report().text
    fresh.remember_benchmark("quora")
    page = report()
    assert f"a paired gain of {gain.split()[0]}, with no interval" in page.text
    verb, name, *rest = page.command("evaluate")
    assert name == "quora" and upsa(verb, "sample", *rest, "--json") == scores


SOURCE, REFERENCE = "how can i learn to cook rice", "what is the best way to cook rice"


@pytest.mark.parametrize(
    ("guided", "unguided", "rows", "finding"),
    [
        (REFERENCE, SOURCE, 30, verdicts.HELPED),
        (REFERENCE, "zebra", 30, verdicts.HELPED),  # it copies more too, but far less than it gains
        (SOURCE, "zebra", 30, verdicts.COPIED_MORE),
        ("zebra", SOURCE, 30, verdicts.COPIED_LESS),
        (SOURCE, REFERENCE, 30, verdicts.HURT),
        (SOURCE, SOURCE, 30, verdicts.NO_EFFECT),
        (REFERENCE, SOURCE, 29, verdicts.TOO_FEW),
    ],
)
def test_a_gain_that_copying_explains_is_not_called_help(guided, unguided, rows, finding):
    benchmark = Benchmark([SOURCE] * rows, [[REFERENCE]] * rows)
    assert verdicts.judge(evaluate(benchmark, [guided] * rows, [unguided] * rows)) == finding


@pytest.mark.parametrize(("metric", "finding"), [("sari", verdicts.HELPED), ("perplexity", verdicts.HURT)])
def test_other_tasks_are_judged_by_their_own_metric(metric, finding):
    assert verdicts.judge({"rows": 50, "main": [metric], "difference": {"intervals": {metric: [1, 2]}}}) == finding


def test_a_recipe_is_named_and_can_be_run_again_from_its_stored_settings(tmp_path):
    (run := Run(tmp_path, create=True)).remember(resolve("upsa-tuned", {"seed": 7, "search.greedy": True}))
    changes = {"seed": 3, "search.steps": 7, "edits.common_words": None, "keep": ["it's, a"], "search.mode": "exact"}
    rng = random.Random(0)
    for name in ("upsa", "upsa-tuned", "cgmh", "latent", "vae", "mcts"):
        assert recipe_name(resolve(name).model_dump()) == name
        stored = resolve(name, dict(rng.sample(sorted(changes.items()), 2))).model_dump()
        assert recipe_name(stored).startswith(f"{name} with ")
        _, config, *sets = recipe_flags(stored, run)
        again = resolve(*run.settings, config, assignments(sets[1::2])).model_dump()
        assert all(again[key] == stored[key] for key in ("seed", "keep", "objective", "edits", "search"))
    assert (
        recipe_name(resolve("summarize", {"method": "word-search"}).model_dump()) == "summarize with method=word-search"
    )
    older = resolve("upsa-tuned").model_dump() | {"effort": None}
    del older["search"]["int8"]
    older["search"]["retired"] = 1
    assert recipe_name(older) == "upsa-tuned"
    assert recipe_name(older | {"task": "rhyme", "tasks": ["not_imported.Rhyme"]}).startswith("rhyme (your own task)")


def test_the_page_marks_every_edit_and_users_text_stays_text(upsa, fresh, questions, tmp_path, request):
    sources = [HOSTILE, *questions[:4], f"What is {'W' * 90} for?"]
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
    assert not overflowing(request.getfixturevalue("chromium"), tmp_path / "new" / "page.html")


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


def test_a_sweep_of_another_guide_gets_its_own_line_before_the_copys():
    lines = panels.with_guides(panels.QUALITY[0], ["neighbours"]).lines
    assert list(lines.values())[-2:] == ["sweep/neighbours/bleu", "sweep/copy/bleu"]

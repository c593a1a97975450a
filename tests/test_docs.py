"""The manual: its length, its links, and that its commands and code work as printed."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
import typer
import yaml
from conftest import ROOT, states_of, toy_models
from markdown_it import MarkdownIt

from lightning_upsa import cli
from lightning_upsa.cli.options import layers
from lightning_upsa.config import resolve
from lightning_upsa.config.loading import flatten_settings
from lightning_upsa.config.schema import Config
from lightning_upsa.config.section import Section
from lightning_upsa.models.loading.models import Models
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.storage.corpora.loading import load_corpus

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
LINKING = [*PAGES.values(), ROOT / "CHANGELOG.md", ROOT / "lessons/README.md", ROOT / "examples/README.md"]
# The commands of the other pages are only parsed.
RUN = ["README.md", "engineer.md", "researcher.md", "extending.md", "evaluation.md"]
VERBS = typer.main.get_command(cli.app).commands

FILES = {  # stand-ins for what the pages' commands read
    "in.csv": "id,text\n1,How do I top up my card?\n2,Why was my payment declined?\n",
    "questions.csv": "text\n" + "".join(f'"{text}"\n' for text in load_corpus("sample", resolve().data)[:120]),
    "notes.md": "# Notes\n\nYou will recieve the card on Monday.\n",
    "pairs.tsv": "source\treference\nHow do I pay?\tHow can I pay?\nWhere is my card?\tWhere has my card gone?\n",
    "nlu.yml": "nlu:\n- intent: pay  # by card\n  examples: |\n    - I want to pay [Ada](name) today\n",
    "intents.csv": "text,intent\nI want to top up my card,top_up\nI want to close my account,close\n",
    "held-out.csv": "text,intent\nHow do I top up?,top_up\nClose it,close\n",
    "ours.txt": "How can I pay?\nWhere is my card now?\n",
    "theirs.txt": "How do I pay?\nWhere is it?\n",
}
FEWER = {"--rows": "2", "--sentences": "8"}  # flags whose values are replaced


def blocks(page, language):
    tokens = MarkdownIt().parse(PAGES[page].read_text())
    return [token.content for token in tokens if token.type == "fence" and token.info == language]


def commands(block):
    """The words of each command in a shell block."""
    lines = re.split(r"\n|&&", block.replace("\\\n", " "))
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def upsa_arguments(words):
    """What a command passes to `upsa`, even through a launcher. None for another program."""
    start = next((at for at, word in enumerate(words) if word in ("upsa", "lightning_upsa")), None)
    return None if start is None else words[start + 1 :]


def can_run(words):
    """Further processes would be copies of pytest, and test_serving.py starts the server, which never returns."""
    return words[0] == "upsa" and not {"--devices", "serve"} & {*words}


def anchors(path):
    tokens = MarkdownIt().parse(path.read_text())
    titles = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_the_manual_is_short():
    assert sum(len(path.read_text().split()) for name, path in PAGES.items() if name != "settings.md") < 11_500


@pytest.mark.parametrize("page", LINKING, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_links_resolve(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text()):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), link


def test_the_readme_lists_every_page():
    listed = re.findall(r"(?m)^\|\[.*?\]\(docs/(.*?)\)", PAGES["README.md"].read_text())
    assert {*listed, "README.md"} == PAGES.keys()


def test_the_map_has_every_package_in_import_order_with_its_folders():
    package, page = ROOT / "lightning_upsa", PAGES["architecture.md"].read_text()
    table = page.partition("|package|")[2].partition("\n\n")[0]
    rows = dict(re.findall(r"(?m)^\|`(\w+)`\|.*\|(.*)\|$", table))
    contract = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"][0]
    assert [*rows] == [name for layer in contract["layers"] for name in layer.split(" | ") if (package / name).is_dir()]
    for name, folders in rows.items():
        assert {*re.findall(r"`(\w+)`", folders)} == {
            path.parent.name for path in (package / name).glob("[a-z]*/*.*") if path.is_file()
        }
    for path in re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", page):
        assert (package / path).exists() or (ROOT / path).exists(), path


def test_every_setting_is_documented():
    defaults = Config()
    for section in [defaults, *(value for _, value in defaults if isinstance(value, Section))]:
        for name, field in type(section).model_fields.items():
            assert field.description or isinstance(getattr(section, name), Section), name
    tables = re.findall(r"^## ([^\n]*)\n(.*?)(?=^## |\Z)", PAGES["settings.md"].read_text(), re.S | re.M)
    documented = {
        f"{section}.{key}".lstrip(".")
        for title, body in tables
        for section in re.findall(r"`(\w+)`", title) or [""]
        for key in re.findall(r"^\| `(\w+)` \|", body, re.M)
    }
    assert documented - flatten_settings(defaults.model_dump()).keys() == set()
    assert [key for key in flatten_settings(defaults.model_dump()) if key not in documented] == []


@pytest.mark.parametrize("page", PAGES)
def test_commands_name_real_verbs_flags_settings_and_scripts(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    for words in (words for block in blocks(page, "sh") for words in commands(block)):
        if words[0] == "make":
            assert re.search(rf"(?m)^{words[1]}:", Path("Makefile").read_text()), words
        elif arguments := upsa_arguments(words):
            given = VERBS[arguments[0]].make_context(arguments[0], arguments[1:]).params
            resolve(*layers(given.get("configs"), given.get("sets")))
        assert all(Path(word).exists() for word in words if word.startswith("experiments/")), words
    flags = {flag for verb in VERBS.values() for one in verb.params for flag in (*one.opts, *one.secondary_opts)}
    assert set(re.findall(r"`(--[a-z][a-z-]*)", PAGES[page].read_text())) <= flags


@pytest.fixture(scope="module")
def pretrained():
    """So that each pretrained model is loaded once, and not for every command."""
    return {}


@pytest.fixture
def stand_ins(tmp_path, monkeypatch, quora_stand_in, small, writer, critic, tiny_default, talking_t5, pretrained):
    """Work in a folder with FILES. The writer and the critic are scripted. Returns the flags for tiny sizes."""
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)
    shutil.copytree(ROOT / "experiments", "experiments")
    monkeypatch.setattr("lightning_upsa.training.learning.SHIPPED", tiny_default.path)
    # The first draft passes as a paraphrase or a composition, and the second as a summary.
    writer.draft = lambda text, attempt: " ".join(text.split()[:3]) if attempt % 2 else f"To put it plainly: {text}"
    critic.otherwise = lambda pair: 0.99 * (pair.task != "correct")

    def once(models, setting, *how, load=Models.pretrained):
        if (setting, how) not in pretrained:
            pretrained[setting, how] = load(models, setting, *how), models.parts[setting]
        model, models.parts[setting] = pretrained[setting, how]
        return model

    monkeypatch.setattr(Models, "pretrained", once)
    settings = flatten_settings(yaml.safe_load(quora_stand_in.read_text())) | flatten_settings(
        yaml.safe_load(small.read_text())
    )
    settings |= {"trainer.wandb": "disabled", "collect.sentences": 40, "lm.epochs": 1, "search.steps": 3}
    settings |= {"distill.model": talking_t5}
    Path("tiny.yaml").write_text(yaml.safe_dump(settings))

    def flags(verb):
        takes_config = any("--config" in one.opts for one in VERBS[verb].params)
        return ["--config", "tiny.yaml"] * takes_config

    return flags


@pytest.mark.parametrize("page", RUN)
def test_a_page_runs_from_top_to_bottom(page, upsa, stand_ins):
    names = {}
    for token in MarkdownIt().parse(PAGES[page].read_text()):
        if token.info == "python":
            exec(token.content, names)
        for _, verb, *rest in filter(can_run, commands(token.content) if token.info == "sh" else []):
            rest = [FEWER.get(before, word) for before, word in zip(["", *rest], rest, strict=False)]
            upsa(verb, *rest, *stand_ins(verb))


def test_the_readme_grows_a_rasa_file(upsa, stand_ins):
    [[_, verb, *rest]] = next(commands(block) for block in blocks("README.md", "sh") if "nlu.yml" in block)
    upsa(verb, *rest, *stand_ins(verb))
    old, new = (Path(name).read_text().splitlines() for name in ("nlu.yml", "augmented.yml"))
    assert new[: len(old)] == old and 1 <= len(new) - len(old) <= 2
    assert all(line.startswith("    - ") and "[Ada](name)" in line for line in new[len(old) :])


def test_the_manuals_term_avoids_a_word_outside_the_vocabulary():
    names, vocabulary = {}, toy_models().vocabulary
    exec(next(block for block in blocks("extending.md", "python") if "class Avoid" in block), names)
    assert not {"zorp", "quux"} & vocabulary.ids.keys()

    # Here zorp has other ids in other rows, and quux in the last row has the id of zorp in the first.
    states = states_of(["zorp is fast", "how is zorp zorp", "quux is fast"], vocabulary)
    term = names["Avoid"](["Zorp", "how"])
    term.prepare(states.sources)
    assert term(Candidates.from_states(states)).tolist() == [[-1], [-3], [0]]

"""What the released manual shows still works, or is refused in one line that says what to write instead."""

import re
import subprocess

import pytest
import yaml
from conftest import ROOT
from test_docs import VERBS, commands, upsa_arguments

from lightning_upsa import UpsaError
from lightning_upsa.cli.options import layers
from lightning_upsa.config import resolve
from lightning_upsa.storage.runs.configuring import configure

RELEASE = "b76bf5e"


def released(page):
    shown = subprocess.run(["git", "show", f"{RELEASE}:{page}"], cwd=ROOT, capture_output=True, text=True)
    if shown.returncode:
        pytest.skip("the checkout does not have the released commit")
    return shown.stdout


@pytest.mark.parametrize("page", ["README.md", "docs/engineer.md", "docs/researcher.md", "docs/reference.md"])
def test_its_commands_flags_and_config_files_are_taken(page):
    text = released(page)
    lines = [words for block in re.findall(r"```sh\n(.*?)```", text, re.S) for words in commands(block)]
    calls = [*filter(None, map(upsa_arguments, lines))]
    assert calls
    for verb, *rest in calls:
        given = VERBS[verb].make_context(verb, rest).params
        resolve(*layers(given.get("configs"), given.get("sets")))
    for block in re.findall(r"```yaml\n(.*?)```", text, re.S):
        configure(None, [yaml.safe_load(block)], "paraphrase")
    flags = {flag for verb in VERBS.values() for one in verb.params for flag in (*one.opts, *one.secondary_opts)}
    assert set(re.findall(r"`(--[a-z][a-z-]*)", text)) <= flags


def test_each_of_its_settings_is_taken_or_explained():
    tables = re.findall(r"^## (?:Top level|`(\w+)`)\n(.*?)(?=^## |\Z)", released("docs/settings.md"), re.S | re.M)
    shown = {
        f"{section}.{key}".lstrip("."): yaml.safe_load(value)
        for section, body in tables
        for key, value in re.findall(r"^\| `(\w+)` \| (.*?) \|", body, re.M)
    }
    refused = {}
    for key, value in shown.items():
        try:
            resolve({key: value})
        except UpsaError as error:
            refused[key] = str(error)
    assert len(shown) > 150 and "set method=word-search" in refused.pop("effort")
    assert "critic.base" in refused["critic.entailment"] and "recipe" not in refused
    changelog = (ROOT / "CHANGELOG.md").read_text()
    for key, message in refused.items():
        assert message.startswith(key) and "delete it" in message and "\n" not in message
        section, name = key.split(".")
        assert any(one in changelog for one in (key, f"`.{name}`", f"`{section}.*`", f"`.{name.split('_')[0]}_*`")), key


def test_one_line_names_all_the_retired_settings_of_a_file():
    with pytest.raises(UpsaError, match=r"^tree.widening \(now 0.6\), paraphrase.loose can no longer .* delete them$"):
        resolve({"tree": {"widening": 1}, "seed": 1, "paraphrase.loose": 1})


@pytest.mark.parametrize(
    ("layer", "task", "method"),
    [
        ({"recipe": "my_terms.tighten"}, "paraphrase", "my_terms.tighten"),
        ({"recipe": "upsa"}, "paraphrase", "upsa"),
        ({"recipe": "learned"}, "paraphrase", "learned"),
        ({"recipe": "summarize"}, "summarize", "writer"),
        ({"method": "word-search", "recipe": "summarize"}, "summarize", "word-search"),
    ],
)
def test_a_recipe_sets_the_task_and_the_method(layer, task, method):
    config = configure(None, ["cgmh", layer])
    assert (config.task, config.method) == (task, method)
    assert resolve(layer, {"method": "vae"}).method == "vae"  # as with any setting, a later layer wins

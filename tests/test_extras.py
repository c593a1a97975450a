"""The required dependencies are enough for everyday work, and any other job names its extra."""

import json
import subprocess
import sys
import tomllib
from importlib.metadata import distributions, packages_distributions, requires

import pytest
from conftest import ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import lightning_upsa
from lightning_upsa.extras import EXTRAS

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PROGRAM = """
import contextlib, io, json, pathlib, sys
blocked, hidden, shipped, commands = json.loads(sys.argv[1])
from importlib.machinery import PathFinder
class Without(PathFinder):
    @classmethod
    def find_spec(cls, name, *more):
        return None if name in blocked else super().find_spec(name, *more)
    @staticmethod
    def find_distributions(*given, **named):
        return (one for one in PathFinder.find_distributions(*given, **named) if one.name not in hidden)
sys.meta_path[sys.meta_path.index(PathFinder)] = Without
from lightning_upsa import cli
from lightning_upsa.storage.runs import default
default.SHIPPED = pathlib.Path(shipped)
outcomes = []
for command in commands:
    with contextlib.redirect_stderr(io.StringIO()) as errors:
        outcomes.append([cli.run(command), errors.getvalue()])
pathlib.Path("outcomes.json").write_text(json.dumps(outcomes))
"""


def required():
    """The distributions that pip installs with no extra."""
    found, waiting = set(), [(Requirement(line), "") for line in PROJECT["dependencies"]]
    while waiting:
        one, extra = waiting.pop()
        key = canonicalize_name(one.name), frozenset(one.extras)
        if key not in found and (not one.marker or one.marker.evaluate({"extra": extra})):
            found.add(key)
            waiting += [(Requirement(line), extra) for line in requires(one.name) or () for extra in ("", *one.extras)]
    return {name for name, _ in found} | {"lightning-upsa"}


def test_everyday_work_needs_no_extra_and_other_work_names_its_own(adapters, entailment, endpoint, tmp_path):
    installed = required()
    owners = {module: {*map(canonicalize_name, names)} for module, names in packages_distributions().items()}
    blocked = [module for module, names in owners.items() if not names & installed]
    hidden = [one.name for one in distributions() if canonicalize_name(one.name) not in installed]
    assert {module for modules in EXTRAS.values() for module in modules} <= {*blocked}
    table = "text,label\nhow do i cook rice,food\ni lost my card,card\n"
    for name in ("a.txt", "a.md", "a.rst", "a.xlsx"):
        (tmp_path / name).write_text("how do i cook rice\n")
    (tmp_path / "a.csv").write_text(table)
    everyday = [
        ["paraphrase", "-n", "3", "--text", "The museum purchased 12 paintings in 1998, but it did not show them."],
        ["simplify", "a.txt"],
        ["summarize", "--words", "4", "a.csv", "--output", "b.csv"],
        ["compose", "--text", "cook, rice"],
        ["correct", "a.md", "--output", "b.md"],
        ["augment", "a.csv", "--output", "c.csv", "--min-confidence", "0", "--set", f"augment.encoder={entailment}"],
    ]
    others = {
        "train": ["fit", "sample", "--run", "run"],
        "report": ["dashboard"],
        "tables": ["paraphrase", "a.xlsx"],
        "documents": ["correct", "a.rst"],
        "endpoint": ["paraphrase", "a.txt", "--endpoint", endpoint.url, "--writer", "any"],
        "serve": ["serve"],
    }
    given = json.dumps([blocked, hidden, str(adapters.path), [*everyday, *others.values()]])
    done = subprocess.run([sys.executable, "-c", PROGRAM, given], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    outcomes = json.loads((tmp_path / "outcomes.json").read_text())
    assert [message for status, message in outcomes[: len(everyday)] if status] == []
    assert len((tmp_path / "c.csv").read_text().splitlines()) > len(table.splitlines())
    for extra, (status, message) in zip(others, outcomes[len(everyday) :], strict=True):
        assert status == 1 and message.splitlines()[-1].endswith(f'run `pip install "lightning_upsa[{extra}]"`')


def test_python_names_the_extra_too(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.setattr("lightning_upsa.api.Pipeline", lambda *_: __import__("pyarrow"))
    with pytest.raises(lightning_upsa.UpsaError, match=r"lightning_upsa\[train\]"):
        lightning_upsa.load(config={"method": "word-search"}).correct("It are fine.")


@pytest.mark.parametrize("extra", EXTRAS)
def test_each_extra_that_a_message_names_exists_and_is_part_of_all(extra):
    extras = PROJECT["optional-dependencies"]
    assert extra in extras and extra in Requirement(extras["all"][0]).extras


def test_the_command_prints_the_version(upsa):
    assert upsa("--version").split() == ["lightning_upsa", lightning_upsa.__version__]

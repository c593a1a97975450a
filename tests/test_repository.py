"""`--check` and `--in-place` over folders, and the cache of corrections."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from conftest import ROOT

from lightning_upsa import cli
from lightning_upsa.cli import cache
from lightning_upsa.storage.documents import FORMATS

FILES = {
    ".gitignore": "build/\n*.html\n!kept.html\n",
    "README.md": "# Post\n\nWe recieve it.\n",
    "docs/.gitignore": "/draft.md\n",
    "docs/a.rst": "It is fine.\r\n\r\nYou *recieve* it.\r\n",
    "docs/build/b.md": "We recieve it.\n",
    "docs/draft.md": "We recieve it.\n",
    "docs/empty.md": "",
    "docs/kept.html": "<p>They recieve it.</p>",
    "docs/page.html": "<p>We recieve it.</p>",
    "docs/requirements.txt": "recieve\n",
}
PLACES = ["docs/a.rst:3:6", "docs/kept.html:1:9", "README.md:3:4"]


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch, writer):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode())
    writer.otherwise = lambda text: text.replace("recieve", "receive")


@pytest.fixture
def check(capsys):
    """Returns the status, and each line's place."""

    def call(*arguments):
        status = cli.run(["correct", "--check", *arguments])
        return status, [line.split(": ")[0] for line in capsys.readouterr().out.splitlines()]

    return call


def test_folders_are_searched_as_git_would_with_one_pipeline(check, writer, monkeypatch):
    made = []
    monkeypatch.setattr("lightning_upsa.models.loading.writers.drafter", lambda models: made.append(1) or writer)
    assert check("docs", "README.md", "docs/a.rst") == (1, PLACES) and len(made) == 1
    assert check("docs/draft.md") == (1, ["docs/draft.md:1:4"])
    Path("none").mkdir()
    assert check("none") == check("missing.md") == (2, [])


def test_only_what_is_new_is_checked_again(check, writer):
    def asked(*flags):
        writer.seen.clear()
        assert check("docs", "README.md", *flags)[0] == 1
        return {request.text for request in writer.seen}

    everything = asked()
    assert not asked() and asked("--no-cache") == everything == asked("--keep", "parcel")
    Path("README.md").write_text("A new line.\n\n# Post\n\nWe recieve it.\n")
    assert asked() == {"A new line."} and check("README.md") == (1, ["README.md:5:4"])


def test_another_adapter_makes_the_cache_stale(check, writer, monkeypatch):
    check("README.md")
    writer.seen.clear()
    monkeypatch.setattr(
        cache, "adapter_stage", lambda run, kind: type("Stage", (), {"id": "another", "path": Path("none")})
    )
    assert check("README.md")[0] == 1 and writer.seen


def test_another_revision_of_a_model_makes_the_cache_stale(check, writer, monkeypatch):
    check("README.md")
    writer.seen.clear()
    monkeypatch.setattr(cache, "cached_commit", lambda name: "b" * 40)
    assert check("README.md")[0] == 1 and writer.seen


def test_a_second_check_imports_no_torch(check):
    from lightning_upsa.storage.runs import default

    assert check("docs", "README.md") == (1, PLACES)
    program = f"""
import pathlib, sys
from lightning_upsa import cli
from lightning_upsa.storage import runs
cli.cache.location = lambda: pathlib.Path({str(cache.location())!r})
runs.default.SHIPPED = pathlib.Path({str(default.SHIPPED)!r})
status = cli.run(["correct", "--check", "docs", "README.md"])
sys.exit(status + 10 * ("torch" in sys.modules))
"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(ROOT)}
    )
    assert (done.returncode, re.findall(r"(?m)^\S+(?=: )", done.stdout)) == (1, PLACES), done.stderr


def test_a_damaged_cache_changes_no_finding(check, caplog):
    cache.location().write_text("damaged" * 100)
    assert check("docs", "README.md") == (1, PLACES) and "cache" in caplog.text


def test_each_place_that_was_not_checked_is_listed(check):
    Path("docs/bad.tex").write_text("One {two.")
    Path("docs/mixed.md").write_text("Fine.\n\n- Perdí las llaves de mi casa ayer por la tarde.\n")
    for _ in range(2):
        assert check("docs") == (2, ["docs/bad.tex:1:1", *PLACES[:2], "docs/mixed.md:3:3"])


def test_tables_badges_and_names_are_checked(check, critic):
    critic.otherwise = lambda pair: 0.1
    names, options = ", ".join(["Ana de Souza, Jan Berg, Li Wei, Ola Nordmann"] * 20), ", ".join(["`--all`"] * 90)
    Path("a.md").write_text(
        f"[![CI](a.svg)](b)\n\n{names}\n\nUse {options}.\n\n|os|arch|\n|-|-|\n|aix|ppc s390x mipsel|\n"
    )
    assert check("a.md") == (0, [])


def test_a_keep_file_holds_a_projects_terms(check):
    Path("terms.txt").write_bytes(b"\xef\xbb\xbf# Ours\r\n\r\nyou recieve\r\n")
    assert check("docs", "README.md", "--keep-file", "terms.txt") == (1, PLACES[1:])
    assert check("docs", "--keep-file", "missing.txt") == (2, [])


def test_in_place_replaces_only_what_changes(upsa):
    Path("notes.txt").write_bytes(b"We recieve it.\r\n \r\nIt is fine.")
    Path("link.md").symlink_to("README.md")
    Path("README.md").chmod(0o640)
    before = Path("docs/empty.md").stat()
    assert upsa("correct", "--in-place", "docs", "link.md", "notes.txt") == ""
    for name, text in FILES.items():
        named = any(place.startswith(name) for place in PLACES)
        assert Path(name).read_bytes().decode() == (text.replace("recieve", "receive") if named else text)
    assert Path("notes.txt").read_bytes() == b"We receive it.\r\n \r\nIt is fine." and Path("link.md").is_symlink()
    assert Path("README.md").stat().st_mode & 0o777 == 0o640 and Path("docs/empty.md").stat().st_ino == before.st_ino


def test_in_place_loses_nothing(upsa, writer):
    Path("a.csv").write_text("text\nWe recieve it.\n")
    assert "--output" in upsa("correct", "--in-place", "a.csv", fails=True)
    assert "--in-place" in upsa("correct", "docs", fails=True)
    assert "files or folders" in upsa("correct", "--in-place", "--text", "Hello.", fails=True)
    Path("docs/a.rst").chmod(0o444)
    assert cli.run(["correct", "--in-place", "docs"]) == 1 and "recieve" in Path("docs/a.rst").read_text()
    assert "receive" in Path("docs/kept.html").read_text()
    writer.otherwise = lambda text: Path("README.md").write_text("Saved meanwhile.") and text.replace("cie", "cei")
    assert cli.run(["correct", "--in-place", "README.md"]) == 1 and Path("README.md").read_text() == "Saved meanwhile."


def test_the_hooks_run_on_every_format():
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert all(re.search(hook["files"], f"a{suffix}") for hook in hooks for suffix in FORMATS)
    statuses = [cli.run([*shlex.split(hook["entry"])[1:], "README.md", "docs/empty.md"]) for hook in (*hooks, hooks[0])]
    assert statuses == [1, 0, 0]

"""Files that nest or expand too far, a full disk and SIGTERM: each gives one line."""

import errno
import gc
import gzip
import io
import json
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook
from openpyxl.styles import Font

from lightning_upsa.augment.formats import read_labelled
from lightning_upsa.augment.formats.columns import Columns
from lightning_upsa.augment.review import read_decisions
from lightning_upsa.config import resolve
from lightning_upsa.config.loading import assignments, variants
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.corpora.loading import load_benchmark, load_corpus
from lightning_upsa.storage.runs.run import Run
from lightning_upsa.storage.tables import Reading, read_lines, read_table
from lightning_upsa.text.vectors import from_file
from lightning_upsa.text.vocabulary import SPECIALS, Vocabulary

LAUGHS = "a0: &a0 [ha, ha]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))
MERGES = "a0: &a0 {k: v}\n" + "".join(f"a{i + 1}: &a{i + 1} {{<<: [*a{i}, *a{i}]}}\n" for i in range(60))
CHAIN = "a0: &a0 []\n" + "".join(f"a{i + 1}: &a{i + 1} {'[' * 50}*a{i}{']' * 50}\n" for i in range(30))
RASA = "nlu:\n- intent: pay\n  examples: |\n    - {}\n"


def nested(depth):
    return "[" * depth + "]" * depth


def labelled(path):
    return read_labelled(path, Reading(), Columns())


def gigabytes(line=b"a" * 63 + b"\n"):
    """Four of them, in 10 MB. A gzip file may have several members."""
    return gzip.compress(line * (2**22 // len(line))) * 1000


def workbook(**cells):
    sheet = (book := Workbook()).active
    for row in (["text", "label"], ["How do I pay?", "pay"], ["Where is my card?", "card"]):
        sheet.append(row)
    for place, value in cells.items():
        sheet[place], sheet[place].font = value, Font(bold=True)
    book.save(data := io.BytesIO())
    return data.getvalue()


def repacked(data, old, new):
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(out := io.BytesIO(), "w", 8) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return out.getvalue()


def parquet(column, **options):
    pq.write_table(pa.table({"text": column}), data := io.BytesIO(), compression="zstd", store_schema=False, **options)
    return data.getvalue()


@pytest.fixture
def save(tmp_path):
    def save(name, data):
        (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return tmp_path / name

    return save


def refusal(read, *arguments):
    with pytest.raises(UpsaError) as caught:
        read(*arguments)
    message = str(caught.value)
    assert "\n" not in message and len(message) < 600
    return message


@pytest.mark.parametrize("depth", [101, 700, 50_000])
@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_deep_json_is_refused_by_every_reader(save, name, depth):
    gc.collect()  # or other tests' garbage may be finalized at the bottom of the recursion
    path = save(name, f'{{"text": "Hi"}}\n{{"text": "How do I pay?", "more": {nested(depth)}}}\n')
    for read in (read_table, labelled):
        assert "line 2 is nested over 100 levels" in refusal(read, path)
    for read in (load_corpus, load_benchmark):
        assert "nested over 100 levels" in refusal(read, str(path), resolve().data)
    assert "holds no decisions" in refusal(read_decisions, path, [])


@pytest.mark.parametrize("depth", [700, 50_000])
def test_deep_json_inside_another_format_is_refused(save, depth):
    note = f'pay [Jo]{{"entity": "name", "value": {nested(depth)}}}'
    assert "nested over 100 levels" in refusal(labelled, save("a.yml", RASA.format(note)))
    assert "spans" in refusal(labelled, save("a.csv", f"text,label,spans\nHow do I pay?,pay,{nested(depth)}\n"))
    assert "damaged" in refusal(Run, save("run.json", f'{{"format": 1, "more": {nested(depth)}}}').parent)


def test_lists_and_maps_in_parquet_are_read(tmp_path):
    row = {"text": "How do I pay?", "tags": ["a", None], "spans": [{"at": 1, "kind": "b"}], "about": [("c", "d")]}
    types = {"about": pa.map_(pa.string(), pa.string())}
    pq.write_table(pa.table({key: pa.array([row[key]], types.get(key)) for key in row}), tmp_path / "a.parquet")
    assert list(read_table(tmp_path / "a.parquet").rows) == [row]


def test_nesting_and_aliases_within_the_limits_are_read(save):
    assert read_table(save("a.jsonl", f'{{"text": "How do I pay?", "more": {nested(99)}}}')).texts == ["How do I pay?"]
    assert resolve(save("a.yaml", "search: {steps: &n 7}\nlm: {epochs: *n}")).lm.epochs == 7


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *((text, "nested over 100") for text in (f"a: {nested(5000)}", "- " * 5000 + "a", CHAIN)),
        *((text, "aliases") for text in (LAUGHS, MERGES, "a: &a {b: *a}")),
    ],
    ids=["flow", "block", "chain", "laughs", "merges", "cycle"],
)
def test_deep_or_endless_yaml_is_refused_by_every_reader(save, text, cause):
    path = save("config.yaml", text)
    for read in (resolve, variants, labelled):
        assert cause in refusal(read, path)
    assert cause in refusal(assignments, [f"keep={text}"])
    assert "damaged" in refusal(lambda: Run(path.parent, create=True).settings)


def test_other_settings_that_cannot_be_read(save):
    assert "nested over 100" in refusal(resolve, assignments(["a." * 5000 + "a=1"]))
    assert "1,000,000 bytes" in refusal(resolve, save("a.yaml", "a: b\n" * 300_000))
    for value in ("2020-13-45", "9" * 5000, "!!bool maybe", "!!timestamp noon"):
        assert "not valid YAML" in refusal(assignments, [f"seed={value}"])
    for words in (10**30, 1e30, "9" * 5000):
        assert "1 to 1,000,000 words" in refusal(resolve, {"summarize.words": words})


def test_a_gzip_of_gigabytes_is_refused_by_every_reader(save, monkeypatch):
    monkeypatch.setattr("lightning_upsa.config.limits.GROWTH", 2)  # so that less is unpacked on the way
    data = gigabytes()
    for read, name in ((read_table, "a.txt.gz"), (read_lines, "b"), (labelled, "a.yml"), (labelled, "a.json.gz")):
        assert "times its size" in refusal(read, save(name, data))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert "standard input expands" in refusal(read_table, None)
    words = Vocabulary([""] * SPECIALS + ["a"], [1] * (SPECIALS + 1))
    assert "times its size" in refusal(from_file, save("v.gz", data), words)
    assert "1,000,000 characters" in refusal(from_file, save("v.gz", gigabytes(b"a")), words)


def test_other_files_that_expand_are_refused(save):
    book = repacked(workbook(), b"<sheetData>", b"<sheetData>" + b" " * 10_000_000)
    repeated = pa.DictionaryArray.from_arrays(pa.array([0] * 10_000), ["word " * 100_000])
    files = {
        "a.xlsx": book,
        "a.xlsx.gz": gzip.compress(book),
        "repeated.parquet": parquet(repeated),
        "list.parquet": parquet(pa.ListArray.from_arrays([0, 10_000], repeated)),
        "rows.parquet": parquet(pa.nulls(1_000_000, pa.string())),
        "packed.parquet": parquet(["a" * 10_000_000]),
        "keys.jsonl": "".join(json.dumps({f"key{i}": "a"}) + "\n" for i in range(2000)),
    }
    for name, data in files.items():
        assert "over 100 times its size" in refusal(read_table, save(name, data)), name


@pytest.mark.parametrize("place", ["XFD1048576", "A1048576", "XFD2"])
def test_a_stray_cell_is_named(save, place):
    message = refusal(read_table, save("a.xlsx", workbook(**{place: "x"})))
    assert "stray cells" in message and ("column XFD" in message or "row 1,048,576" in message)


def test_a_far_format_or_merge_is_no_cell(save):
    merge = b'</sheetData><mergeCells><mergeCell ref="C5:XFD1048576"/></mergeCells>'
    path = save("a.xlsx", repacked(workbook(XFD1048576=None), b"</sheetData>", merge))
    assert read_table(path).texts == ["How do I pay?", "Where is my card?"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
def test_a_full_disk_under_standard_output():
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "lightning_upsa", "config"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "free some space" in done.stderr


@pytest.mark.parametrize(("name", "make"), [("a.parquet", parquet), ("a.gz", lambda _: gzip.compress(b"Hi"))])
def test_a_full_disk_is_not_taken_for_a_bad_file(upsa, save, tmp_path, monkeypatch, name, make):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = save(name, make(["How do I pay?"]))
    monkeypatch.setattr("tempfile.TemporaryFile", full)
    monkeypatch.setattr("pickle.dump", full)
    assert "free some space" in upsa("paraphrase", path, fails=True)


def test_sigterm_outside_training_leaves_no_scratch_file(tmp_path):
    program = f"""
import os, signal, pathlib
from lightning_upsa import cli
from lightning_upsa.storage.atomic import write_text
os.fsync = lambda _: signal.raise_signal(signal.SIGTERM)
cli.own_verbs.add_task_verb = lambda *_: lambda *_, **__: write_text(pathlib.Path({str(tmp_path / "a.txt")!r}), "Hi")
cli.main()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 143 and done.stderr.count("\n") == 1 and "stopped by SIGTERM" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("cause", ["SIGTERM", "free some space"])
def test_training_that_is_cut_short_gives_one_line(upsa, tiny, tmp_path, monkeypatch, cause):
    from lightning_upsa.training.lm import LanguageModel

    def step(self, tokens):
        if cause != "SIGTERM":
            raise OSError(errno.ENOSPC, "No space left on device")
        signal.raise_signal(signal.SIGTERM)
        return self.losses(tokens)[0].mean()

    monkeypatch.setattr(LanguageModel, "training_step", step)
    quiet = ["--set", "trainer.progress=false"]
    assert cause in upsa("train-lm", "sample", "--run", tmp_path, "--config", tiny, *quiet, fails=True)

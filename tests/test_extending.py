"""A grown table is its input plus new rows, as other programs read it."""

import csv
import datetime
import io
import json
import random
import re
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from growing import FILLERS, grow, random_examples, read

from lightning_upsa.augment.examples import Added, Example, is_new_formula
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.tables import Reading, read_table

AWKWARD = [*FILLERS, '"so"', '5"', "a;b", "x\ty", "two\nlines", "it's"]
NOTES = ["-5 degrees", "@bank help", "=1+1", "'=quoted", "007", "NA", "", " padded ", "1,5"]


def leads(rng):
    return lambda: rng.sample(["well", 'well, "yes"', "well; so"], rng.randint(0, 2))


@pytest.mark.parametrize("seed", range(40))
def test_a_csv_or_tsv_comes_back_byte_for_byte(tmp_path, seed):
    rng = random.Random(seed)
    delimiter, headed, marked = rng.choice(",;\t"), rng.random() < 0.7, rng.random() < 0.5
    style = {"delimiter": delimiter, "lineterminator": rng.choice(["\n", "\r\n"])}
    style["quoting"] = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])

    def saved(rows):
        csv.writer(out := io.StringIO(), **style).writerows(rows)
        return out.getvalue().encode(encoding)

    examples = random_examples(rng, fillers=AWKWARD)
    rows = [[at, one.text, one.label, rng.choice(NOTES)] for at, one in enumerate(examples)]
    rows[0][1] = 'say "hi" now'  # so that a TSV shows that it is quoted
    header, name = [["id", "text", "intent", "note"]] * headed, "a.tsv" if delimiter == "\t" else "a.csv"
    flags = {} if headed else {"text": "column_2", "label": "column_3"}
    data = read(tmp_path / name, saved(header + rows), Reading(header=headed), marked, **flags)
    added = grow(data, output := tmp_path / f"out-{name}", leads(rng))
    wanted = []
    for at, row in enumerate(rows):
        wanted += [[*row, "", ""], *([at, a.example.text, *row[2:], at + 1, 0.5] for a in added if a.source == at)]
    if marked and headed:
        found = csv.reader(io.StringIO(output.read_bytes().decode(encoding), newline=""), delimiter=delimiter)
        assert list(found) == [[*header[0], "source_row", "confidence"], *([*map(str, row)] for row in wanted)]
    else:
        assert output.read_bytes() == saved(header + [row[:4] for row in wanted])


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        (
            "sep=;\nExport\n\ntext;intent\nI lost it;lost\n\nPay my bill\n;\n",
            "sep=;\nExport\n\ntext;intent;source_row;confidence\nI lost it;lost;;\nwell I lost it;lost;1;0.5\n\n"
            "Pay my bill;;;\nwell Pay my bill;;2;0.5\n;\n",
        ),
        (
            "intent, text\rgo, I lost it",
            "intent, text, source_row, confidence\rgo, I lost it,,\rgo, well I lost it, 1, 0.5",
        ),
        ("text\nI lost it\n", "text,source_row,confidence\nI lost it,,\nwell I lost it,1,0.5\n"),
        ("text\nHi, I lost it\n", "text\nHi, I lost it\nwell Hi, I lost it\n"),
        (
            "```\ntext,y\nI lost it,a\n```",
            "```\ntext,y,source_row,confidence\nI lost it,a,,\nwell I lost it,a,1,0.5\n```",
        ),
    ],
)
def test_all_around_a_table_stays(tmp_path, content, wanted):
    grow(read(tmp_path / "a.csv", content), tmp_path / "b.csv")
    assert (tmp_path / "b.csv").read_bytes().decode() == wanted


def test_a_row_that_the_file_cannot_hold_is_not_made(tmp_path):
    data = read(tmp_path / "a.tsv", "text\tintent\nat the café\tgo\n".encode("cp1252"))
    assert [data.fits(Example(text)) for text in ("a €5 café", "a ☕", '"the" café', "a\tb")] == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("old", "new", "refused"),
    [
        ("it is -5", "-5 it is", True),
        ("'=A1 ok", "=A1 ok", True),
        ("@al hi", "=al hi", True),
        ("@al hi", "@al yo", False),
    ],
)
def test_no_new_formula(old, new, refused):
    assert is_new_formula(Example(old), Example(new)) == refused


def test_another_format_gives_no_cell_a_new_meaning(tmp_path):
    grow(read(tmp_path / "a.csv", "text,intent\n@bank help me,go\n"), tmp_path / "a.tsv")
    grow(read(tmp_path / "b.jsonl", '{"text": "=1+1 help me"}'), tmp_path / "b.csv")
    assert "\n@bank help" in (tmp_path / "a.tsv").read_text() and "\n'=1+1 help" in (tmp_path / "b.csv").read_text()


@pytest.mark.parametrize("seed", range(30))
def test_the_five_tasks_read_a_tsv_as_excel_saves_it(tmp_path, seed):
    rng = random.Random(seed)
    texts = [one.text for one in random_examples(rng, rng.randint(2, 5), AWKWARD)]
    columns = rng.sample(["id", "text", "intent"], 3)
    with (path := tmp_path / "a.tsv").open("w", newline="") as file:
        table = csv.DictWriter(file, columns, dialect="excel-tab")
        table.writerows([{key: key for key in columns}, *({"id": 1, "text": text, "intent": "go"} for text in texts)])
    assert read_table(path).texts == texts


@pytest.mark.parametrize("seed", range(30))
def test_json_keeps_its_layout(tmp_path, seed):
    rng = random.Random(seed)
    shape, end = rng.choice(["lines", "array", "rasa"]), rng.choice(["\n", "\r\n"])
    style = {"ensure_ascii": rng.random() < 0.5, "indent": None if shape == "lines" else rng.choice([None, 2, "\t"])}
    style["separators"] = None if style["indent"] else rng.choice([None, (",", ":")])

    def record(example):
        spans = [{"start": s.start, "end": s.stop, "value": example.of(s), "entity": s.kind} for s in example.spans]
        return {"text": example.text, "intent": example.label, "entities": spans, "by": "Zoë"}

    def saved(records):
        whole = {"rasa_nlu_data": {"regex_features": [], "common_examples": records, "entity_synonyms": [{"a": 1}]}}
        parts = records if shape == "lines" else [records if shape == "array" else whole]
        return "".join(json.dumps(one, **style) + "\n" for one in parts).replace("\n", end)

    examples, name, marked = random_examples(rng), "a.jsonl" if shape == "lines" else "a.json", rng.random() < 0.5
    data = read(tmp_path / name, saved([*map(record, examples)]), provenance=marked)
    assert [(one.text, one.label) for one in data.examples] == [(one.text, one.label) for one in examples]
    added, wanted = grow(data, output := tmp_path / f"out-{name}", leads(rng)), []
    for at, old in enumerate(examples):
        for new in (None, *(one.example for one in added if one.source == at)):
            about = {"source_row": new and at + 1, "confidence": new and 0.5} if marked and shape != "rasa" else {}
            wanted.append(record(new or old) | about)
            assert [span["value"] for span in wanted[-1]["entities"]] == [*map(old.of, old.spans)]
    assert output.read_bytes().decode() == saved(wanted)


def cells(path, **options):
    return {sheet.title: [[*row] for row in sheet.values] for sheet in openpyxl.load_workbook(path, **options)}


@pytest.mark.parametrize("seed", range(4))
def test_a_workbook_keeps_its_other_sheets_formulas_and_types(tmp_path, seed):
    rng, book, day = random.Random(seed), openpyxl.Workbook(), datetime.datetime(2025, 3, 2)
    book.active.title, sheet = "Read me", book.create_sheet("Intents")
    book.active.append(["How many rows are there?", "=COUNTA(Intents!A:A)"])
    rows = [[day, one.text, one.label, 1.5, "=1+1"] for one in random_examples(rng, fillers=AWKWARD)]
    for row in (["day", "text", "intent", "weight", "sum"], *rows):
        sheet.append(row)
    sheet["B2"].font = sheet["C9"].font = sheet["G1"].font = openpyxl.styles.Font(bold=True)
    book.save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(path := tmp_path / "a.xlsx", "w") as target:
        for name in source.namelist():  # Excel saves a formula's value too
            target.writestr(name, re.sub(rb"</f><v ?(/>|></v>)", b"</f><v>2</v>", source.read(name)))
    with pytest.raises(UpsaError, match="--sheet"):
        read(path, reading=Reading(header=False), label="none")
    data = read(path, reading=Reading(sheet="Intents"))
    added = [Added(0, Example("=SUM(A1) <b> &"), 0.5), *grow(data, output := tmp_path / "b.xlsx", leads(rng))]
    data.write(output, added)
    new = [[day, a.example.text, rows[a.source][2], 1.5, 2, a.source + 1, 0.5] for a in added]
    for options in ({}, {"data_only": True}):
        before, after = cells(path, **options), cells(output, **options)
        assert list(after) == ["Read me", "Intents"] and after["Read me"] == before["Read me"]
        assert after["Intents"][1:7] == before["Intents"][1:7] and after["Intents"][7 : 7 + len(new)] == new
    assert after["Intents"][0][5:] == ["source_row", "confidence"] and after["Intents"][1][4] == 2
    first = openpyxl.load_workbook(output)["Intents"]["B8"]
    assert first.font.bold and first.data_type == "s"
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(output) as grown:
        assert [name for name in old.namelist() if old.read(name) != grown.read(name)] == ["xl/worksheets/sheet2.xml"]


@pytest.mark.parametrize("seed", range(4))
def test_parquet_keeps_its_types(tmp_path, seed):
    rng = random.Random(seed)
    examples, span = random_examples(rng), pa.struct({"start": pa.int16(), "end": pa.int16(), "label": pa.string()})
    columns = {
        "text": pa.array([one.text for one in examples], pa.large_string()),
        "label": pa.array([one.label for one in examples]).dictionary_encode(),
        "spans": pa.array([[(s.start, s.stop, s.kind) for s in one.spans] for one in examples], pa.list_(span)),
        "seen": pa.array(range(0, 6000, 1000), pa.timestamp("ns", "UTC")),
        "weight": pa.array([None, 0.1] * 3, pa.float32()),
    }
    pq.write_table(pa.table(columns, metadata={"by": "me"}), path := tmp_path / "a.parquet", compression="zstd")
    added = grow(read(path), output := tmp_path / "b.parquet", leads(rng))
    before, after = pq.read_table(path), pq.read_table(output)
    originals = after.filter(after["source_row"].is_null()).drop_columns(["source_row", "confidence"])
    assert originals.schema.equals(before.schema, check_metadata=True) and originals.to_pylist() == before.to_pylist()
    new = [row for row in after.to_pylist() if row["source_row"]]
    assert len(new) == len(added)
    for row in new:
        old = examples[row["source_row"] - 1]
        assert [row["text"][one["start"] : one["end"]] for one in row["spans"]] == [*map(old.of, old.spans)]


def test_a_parquet_file_from_datasets_keeps_its_class_names(tmp_path):
    from datasets import ClassLabel, Dataset, Features, List, Value

    tags, intents = ClassLabel(names=["B-city", "I-city", "O"]), ClassLabel(names=["stay_home", "book_flight"])
    features = Features(tokens=List(Value("string")), pos_tags=List(Value("int8")), ner_tags=List(tags), label=intents)
    row = {"tokens": ["to", "New", "York"], "pos_tags": [4, 7, 7], "ner_tags": [2, 0, 1], "label": 1}
    Dataset.from_list([row], features).to_parquet(path := tmp_path / "a.parquet")
    [added] = grow(read(path), output := tmp_path / "b.parquet")
    assert added.example.label == "book_flight"
    grown = Dataset.from_parquet(str(output), cache_dir=tmp_path / "cache")
    assert {key: grown.features[key] for key in features} == features
    assert grown.remove_columns(["source_row", "confidence"]).to_list() == [
        row,
        {"tokens": ["well", "to", "New", "York"], "pos_tags": None, "ner_tags": [2, 2, 0, 1], "label": 1},
    ]

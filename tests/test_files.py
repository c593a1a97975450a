import csv
import gzip
import io
import json
import random
import tracemalloc

import pytest

from lightning_upsa.errors import UpsaError
from lightning_upsa.files import (
    check_output,
    decoding,
    one_line,
    read_benchmark,
    read_lines,
    read_table,
    spool,
    write_records,
)

TEXTS = ["How do I pay, please?", "The café charged £5 twice.", "NA"]
CSV = 'id,text\n007,"How do I pay, please?"\n008,The café charged £5 twice.\n009,NA\n'
ROWS = [{"id": f"00{7 + i}", "text": text} for i, text in enumerate(TEXTS)]
TSV = "id\ttext\n" + "".join(f"{row['id']}\t{row['text']}\n" for row in ROWS)
JSONL = "".join(json.dumps(row) + "\n" for row in ROWS)


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


SAME_TABLE = {
    "clean.csv": CSV,
    "UPPER.CSV.GZ": gzip.compress(CSV.encode()),
    "bom.csv": CSV.encode("utf-8-sig"),
    "utf16.csv": CSV.encode("utf-16"),
    "unmarked.csv": CSV.encode("utf-16-be"),
    "utf32.csv": CSV.encode("utf-32"),
    "windows.csv": CSV.replace("\n", "\r\n").encode("cp1252"),
    "mac.csv": CSV.replace("\n", "\r"),
    "semicolons.csv": TSV.replace("\t", ";"),
    "hint.csv": "sep=;\n" + TSV.replace("\t", ";"),
    "tabs.csv": TSV,
    "spaced.csv": CSV.replace("id,", "id, ").replace("7,", "7, ").replace("8,", "8, ").replace("9,", "9, "),
    "title.csv": "Export, March 2024\n\n" + CSV,
    "padded-title.csv": "Export,\n,\n" + CSV,
    "named-title.csv": "Questions,\n" + CSV,
    "groups.csv": "Ticket,Ticket\n" + CSV,
    "blank-lines.csv": CSV.replace("\n008", "\n\n008") + ",\n\n",
    "fenced.csv": f"```csv\n{CSV}```\n",
    "clean.tsv": TSV,
    "quoted.tsv": TSV.replace(TEXTS[0], f'"{TEXTS[0]}"'),
    "clean.jsonl": JSONL + "\n",
    "array.json": json.dumps(ROWS, indent=1),
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_untidy_files_give_the_clean_table(save, name):
    table = read_table(save(name, SAME_TABLE[name]))
    assert (table.columns, list(table.rows), table.column, table.texts) == (["id", "text"], ROWS, "text", TEXTS)


TEXTS_OF = {
    "lines.txt": ("a\r\n\r\nb\u2028c\x0cd\re\n \n", ["a", "", "b\u2028c\x0cd", "e", ""]),
    "headerless.csv": ("Hi, how are you?\nWell, I am fine.\n", ["Hi, how are you?", "Well, I am fine."]),
    "thousands.csv": ("I paid 1,000\nYou owe $2,500 now\n", ["I paid 1,000", "You owe $2,500 now"]),
    "one-column.csv": ('text\nYes,no\n\n"Two\nlines"\n"Stray quote\n', ["Yes,no", "", "Two\nlines", '"Stray quote']),
    "one-titled.csv": ("Export\n\ntext\nHi, you\n", ["Hi, you"]),
    "own-titled.csv": ("# Exported: today\n# By: me\nFeedback\nHi, how are you?\n", ["Hi, how are you?"]),
    "first-label.csv": ("How do I pay?,question\nWhere is it?,question\n", ["How do I pay?", "Where is it?"]),
    "own-name.csv": ("Feedback\nHi, how are you?\nWell, I am fine.\n", ["Hi, how are you?", "Well, I am fine."]),
    "short-lines.csv": ("reset password\nlost card\n", ["reset password", "lost card"]),
    "labels.csv": ("How do I pay?,billing\nWhere is it?,question\n", ["How do I pay?", "Where is it?"]),
    "preamble.csv": ("Source,Desk,\nid,body,tag\n1,It was good,a\n", ["It was good"]),
    "survey.csv": ("id,What did you think of us?\n1,It was good\n", ["It was good"]),
    "index.csv": (",body\n0,It was good\n", ["It was good"]),
    "channel.csv": ("source,body\nweb,It was good\n", ["It was good"]),
    "empty-cells.csv": ('id,text\n1,\n,\n3\n4,"a\r\nb"\n', ["", "", "", "a\r\nb"]),
    "unbalanced.tsv": ('id\ttext\n1\t"Open\n2\tnull\n3\tshut"\n', ['"Open', "null", 'shut"']),
    "literal.tsv": ('id\ttext\n1\t"Jaws"\n', ['"Jaws"']),
    "excel.tsv": ('id\ttext\n1\t"Say ""hi""\nnow"\n', ['Say "hi"\nnow']),
    "typed.jsonl": ('{"text": 5}\n{"text": null}\n{"id": 1}\n"bare"\n', ["5", "", "", "bare"]),
    "long.csv": ("id,text\n1," + "a " * 110_000, ["a " * 110_000]),
}


@pytest.mark.parametrize("name", TEXTS_OF)
def test_texts(save, name):
    content, texts = TEXTS_OF[name]
    assert read_table(save(name, content)).texts == texts


REFUSED = {
    "empty.txt": ("", "is empty"),
    "blank.csv": ("\n\n", "is empty"),
    "header.csv": ("id,text\n", "no rows"),
    "image.txt": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
    "nul.txt": ("a\nb\0\n", "NUL character on line 2"),
    "mixed.txt": ("café\n".encode() + b"caf\xe9\n", "line 2"),
    "cut.txt.gz": (gzip.compress(CSV.encode())[:-9], "damaged gzip"),
    "cut.txt": (CSV.encode("utf-16")[:-1], "damaged"),
    "bad.parquet": (CSV, "not Parquet"),
    "bad.xlsx": (CSV, "not an xlsx"),
    "bad.jsonl": ('{"text": "a"}\n{"text": a}\n', "line 2"),
    "number.jsonl": ("5\n", "record 1"),
    "surrogate.jsonl": ('{"text": "\\ud83d"}\n', "surrogate"),
    "nested.jsonl": ('{"text": ["a"]}\n', "lists or objects"),
    "quote.csv": ('id,text\n1,"open\n2,next\n', "line 2 has an unbalanced quote"),
    "wide.csv": ("id,text\n1,Hi, you\n2,Well, me\n", "row 2 has more cells"),
    "two.csv": ("title,body\nA bad day,It rained a lot\n", "--column with one of 'title', 'body'"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusals_name_the_cause_in_one_line(save, name):
    content, cause = REFUSED[name]
    with pytest.raises(UpsaError, match=cause) as caught:
        read_table(save(name, content))
    assert name in str(caught.value) and "\n" not in str(caught.value)


def test_missing_file_and_directory(tmp_path):
    with pytest.raises(UpsaError, match="does not exist"):
        read_table(tmp_path / "missing.txt")
    with pytest.raises(UpsaError, match="is a directory"):
        read_lines(tmp_path)


def test_named_column(save):
    path = save("a.csv", CSV)
    assert read_table(path, "ID").texts == ["007", "008", "009"]
    with pytest.raises(UpsaError, match=r"no column 'body'.*'id', 'text'"):
        read_table(path, "body")


def test_repeated_and_blank_names_hide_no_column(save):
    table = read_table(save("a.csv", ",tag,tag,text\n0,a,b,Hi there\n"))
    assert list(table.rows) == [{"column_1": "0", "tag": "a", "tag_3": "b", "text": "Hi there"}]


def test_guesses_are_reported(save, caplog):
    read_table(save("a.csv", CSV))
    assert not caplog.text
    read_table(save("b.csv", f"My export\n{CSV}010,\n".encode("cp1252")))
    assert "My export" in caplog.text and "cp1252" in caplog.text and "1 of 4 rows" in caplog.text


def test_other_alphabets_are_detected(save):
    text = "Как мне сбросить пароль от моей карты, если я забыл его вчера вечером?"
    assert read_lines(save("a.txt", text.encode("cp1251"))) == [text]


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("id,text\n\ncafé".encode("utf-16"))))
    assert read_table(None).texts == ["id,text", "", "café"]


def test_parquet(tmp_path):
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.Table.from_pylist(ROWS), tmp_path / "a.parquet")
    assert list(read_table(tmp_path / "a.parquet").rows) == ROWS


def test_xlsx(tmp_path, save, caplog):
    import openpyxl

    book = openpyxl.Workbook()
    for row in [["Export"], [], ["id", "text"], *enumerate(TEXTS, 7)]:
        book.active.append(row)
    for cell in book.active["A"]:
        cell.number_format = "000"
    book.create_sheet("Notes").append(["draft"])
    book.save(tmp_path / "a.xlsx")
    assert list(read_table(save("a.xlsx.gz", gzip.compress((tmp_path / "a.xlsx").read_bytes()))).rows) == ROWS
    assert "skipped 'Notes'" in caplog.text


def test_benchmark(save):
    benchmark = read_benchmark(save("a.tsv", 'source\treference_1\treference_2\n"a, b"\tc\td\ne\tf\t\n'))
    assert (benchmark.sources, benchmark.references) == (['"a, b"', "e"], [["c", "d"], ["f"]])
    assert benchmark.head(1).references == [["c", "d"]] and benchmark.head(None) == benchmark
    with pytest.raises(UpsaError, match="not a benchmark"):
        read_benchmark(save("b.tsv", TSV))
    with pytest.raises(UpsaError, match=r"row 2 .* no reference"):
        read_benchmark(save("c.tsv", "source\treference\na\tb\nc\n"))


def test_real_benchmarks_are_read_row_for_row(shared):
    benchmarks = ("commongen", "cweb", "headlines", "jfleg", "quora", "simple")
    paths = sorted(path for name in benchmarks for path in (shared / name).glob("*.tsv*"))
    assert {path.parent.name for path in paths} == set(benchmarks)
    for path in paths:
        rows = [line.split("\t") for line in read_lines(path)[1:]]
        benchmark = read_benchmark(path)
        assert benchmark.sources == read_table(path, "source").texts == [row[0] for row in rows]
        assert benchmark.references == [[cell for cell in row[1:] if cell] for row in rows]  # short rows are padded


def test_real_csv(shared):
    table = read_table(shared / "banking77" / "test.csv")
    assert (table.column, len(table.rows)) == ("text", 3080)


def test_bad_outputs_are_refused_early(tmp_path, save):
    source = save("in.csv", CSV)
    (tmp_path / "link.csv").symlink_to(source)
    causes = {"out.xlsx": "output format", ".": "directory", "link.csv": "also the input", "in.csv/a.txt": "written"}
    for name, cause in causes.items():
        with pytest.raises(UpsaError, match=cause):
            check_output(tmp_path / name, source)
    check_output(tmp_path / "new" / "out.CSV", source)


def test_text_output_has_one_line_a_record(tmp_path):
    write_records(tmp_path / "a.txt", [{"id": 1, "out": "a\r\nb"}, {"out": ""}, {"out": "=c"}], "out")
    assert (tmp_path / "a.txt").read_bytes() == b"a b\n\n=c\n"
    assert one_line("a\rb\n\nc\u2028d") == "a b  c d"


def test_json_output_is_strict(tmp_path):
    write_records(tmp_path / "a.jsonl", [{"out": "é\u2028", "score": float("-inf"), "changed": True}], "out")
    assert (tmp_path / "a.jsonl").read_text("utf-8") == '{"out": "é\\u2028", "score": null, "changed": true}\n'


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.tsv", "\t")])
def test_formulas_are_neutralised_and_numbers_are_not(tmp_path, name, separator):
    formulas, numbers = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1"], ["-5", "+4412345", "-1.5e-3", "007"]
    records = [{"note": cell, "out": cell} for cell in formulas + numbers]
    write_records(tmp_path / name, records, "out")
    written = list(csv.reader(read_lines(tmp_path / name), delimiter=separator))[1:]
    assert written == [[cell, cell] for cell in [f"'{formula}" for formula in formulas] + numbers]
    assert list(read_table(tmp_path / name, "out").rows) == records


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl"])
def test_random_cells_survive_writing_and_reading(tmp_path, name):
    rng = random.Random(0)
    awkward = [*'""\',;|\t\r\n =+-@\\5\x85\u2028\ufeff', "\r\n", "NA", "text", "a b", ", "]

    def cell():
        pieces = [*awkward, *(chr(rng.randrange(*span)) for span in [(32, 0xD800), (0xE000, 0x110000)] * 4)]
        return "".join(rng.choices(pieces, k=rng.randrange(6)))

    for _ in range(300):
        columns = rng.sample(["id", "body", "text"], rng.randrange(3))
        records = [{key: cell() for key in [*columns, "out"]} for _ in range(rng.randrange(1, 6))]
        records[-1]["out"] += "x"  # empty rows at the end of a table are padding
        write_records(tmp_path / name, records, "out")
        assert list(read_table(tmp_path / name, "out").rows) == records


def rows_or_error(path):
    try:
        table = read_table(path)
    except UpsaError as error:
        assert "\n" not in str(error)
        return str(error)
    return table.columns, list(table.rows)


def test_mangled_files_are_read_or_refused_and_never_crash(save):
    rng, outcomes = random.Random(0), set()
    for name, content in list(SAME_TABLE.items()) * 40:
        data = bytearray(content.encode() if isinstance(content, str) else content)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data) + 1)
            data[at : at + rng.choice([0, 1, 9])] = rng.choice([b"", b'"', b"\n", b"\r", b",", b"\t", rng.randbytes(2)])
        outcomes.add(type(rows_or_error(save(name, bytes(data)))))
    assert outcomes == {str, tuple}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_random_lines_come_back_whole_across_blocks(save, monkeypatch, encoding):
    monkeypatch.setattr(decoding, "BLOCK", 16)
    rng = random.Random(0)
    for _ in range(50):
        lines = ["x" + "".join(rng.choices('ab ,"\t\x0c\x85\u2028é中😀', k=rng.randrange(30))) for _ in range(20)]
        data = "".join(line + rng.choice(["\n", "\r\n", "\r"]) for line in lines).encode(encoding)
        assert read_table(save("a.txt", rng.choice([data, gzip.compress(data)]))).texts == lines


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl", "pretty.json"])
def test_records_that_span_blocks_stay_whole(tmp_path, monkeypatch, name):
    monkeypatch.setattr(decoding, "BLOCK", 100)
    records = [{"id": str(row), "text": "One, or\n" * (row % 4) + 'a "quote"'} for row in range(600)]
    if name == "pretty.json":
        (tmp_path / name).write_text("\n".join(json.dumps(record, indent=1) for record in records))
    else:
        write_records(tmp_path / name, records, "text")
    assert rows_or_error(tmp_path / name) == (["id", "text"], records)


def test_memory_does_not_grow_with_the_file(save, tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", 10_000)
    monkeypatch.setattr(spool, "IN_MEMORY", 10_000)

    def peak(count):
        path = save("a.csv", "id,text\n" + "".join(f"{row},{'some words ' * 20}{row}\n" for row in range(count)))
        tracemalloc.start()
        write_records(tmp_path / "b.csv", read_table(path).rows, "text")
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(6000) < 1.5 * peak(1500)


def test_an_endless_line_is_refused(save):
    with pytest.raises(UpsaError, match="line 2 has over 1,000,000 characters"):
        read_table(save("a.txt", "short\n" + "a" * 1_000_001))


def test_a_stray_quote_means_the_same_in_a_file_of_many_blocks(save, monkeypatch):
    files = [
        save("a.tsv", 'id\ttext\n1\tHe is 5" tall\n' + '2\t"Yes, we can"\n' * 50),
        save("a.csv", 'text\nA 5" nail\n' + '"Two\nlines, or ""three""\n"\n' * 50),
    ]
    whole = [*map(rows_or_error, files)]
    monkeypatch.setattr(decoding, "BLOCK", 41)
    assert [*map(rows_or_error, files)] == whole and all(len(rows) == 51 for _, rows in whole)

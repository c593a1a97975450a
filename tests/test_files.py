import csv
import gzip
import io
import json
import os
import random
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.atomic import atomic, write_text
from lightning_upsa.storage.tables import (
    Reading,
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
    "headerless.csv": ("Hi, how are you?\nI am fine.\n", ["Hi, how are you?", "I am fine."]),
    "thousands.csv": ("I paid 1,000.\nOh.\nYou owe $2,500 now\n", ["I paid 1,000.", "Oh.", "You owe $2,500 now"]),
    "one-column.csv": ('text\nYes,no\n\n"Two\nlines"\nA 5" nail\n', ["Yes,no", "", "Two\nlines", 'A 5" nail']),
    "one-titled.csv": ("Export\n\ntext\nHi, you\n", ["Hi, you"]),
    "own-titled.csv": ("# Exported: today\n# By: me\nFeedback\nHi, how are you?\n", ["Hi, how are you?"]),
    "first-label.csv": ("How do I pay?,question\nWhere is it?,question\n", ["How do I pay?", "Where is it?"]),
    "short-first.csv": ("hello,greeting\nHow are you doing?,greeting\n", ["hello", "How are you doing?"]),
    "titled-data.csv": ("Export\n\nHow are you?,chat\nWhere is it?,card\n", ["How are you?", "Where is it?"]),
    "euro.txt": ("What is this €1 charge?\n", ["What is this €1 charge?"]),
    "notes.md": ("# Title\n\na: b\n", ["# Title", "", "a: b"]),
    "own-name.csv": ("Feedback\nHi, how are you?\nWell, I am fine.\n", ["Hi, how are you?", "Well, I am fine."]),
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
    "nul.txt": ("a\nb\0\n", "NUL .* line 2"),
    "report.txt": ("%PDF-1.7\nsome words\n", "structured"),
    "nlu.yml": ("nlu:\n- intent: greet\n  examples: |\n    - hello there\n", "structured"),
    "letter.docx": (b"PK\x03\x04", "structured"),
    **{f"a.{suffix}": ("Some words\n", "structured") for suffix in ("YAML.gz", "xml", "toml", "srt", "py", "ipynb")},
    "cut.txt.gz": (gzip.compress(CSV.encode())[:-9], "damaged gzip"),
    "cut.txt": (CSV.encode("utf-16")[:-1], "--encoding"),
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
    assert "My export" in caplog.text and "1 of 4 rows" in caplog.text
    assert "as cp1252" in caplog.text and "--encoding" in caplog.text


SETTLED = {  # what stops the reader, the flag that it names, and the texts once that flag is given
    "pair.csv": ("hello,greeting\nWhere is it?,card\n", "--no-header", {"header": False}, ["hello", "Where is it?"]),
    "label.csv": ("hello,question\nWhere is it?,card\n", "--no-header", {"header": False}, ["hello", "Where is it?"]),
    "names.csv": ("verbatim,mood\nWhere is it?,calm\n", "--header", {"header": True}, ["Where is it?"]),
    "lone.csv": ("hello\nWhere is it?\n", "--no-header", {"header": False}, ["hello", "Where is it?"]),
    "short.csv": ("reset password\nlost card\n", "--no-header", {"header": False}, ["reset password", "lost card"]),
    "unlabelled-first.csv": (
        "hello\nHow are you?,chat\nWhere is it?,card\n",
        "title or data.*--no-header",
        {"header": False},
        ["hello", "How are you?", "Where is it?"],
    ),
    "commas.csv": (
        "Hi, who is it?\nOh, me.\n",
        "--delimiter none",
        {"delimiter": "none"},
        ["Hi, who is it?", "Oh, me."],
    ),
    "typed.csv": ("Who is it?, chat\nPay me, card\n", "--delimiter ','", {"delimiter": ","}, ["Who is it?", "Pay me"]),
    "stray.csv": ('text\n"Hi," I said\n', "--delimiter", {"delimiter": "none"}, ['"Hi," I said']),
    "unmarked.csv": (CSV.encode("utf-16-be"), "--encoding", {"encoding": "utf-16-be"}, TEXTS),
    "late.txt": (b"abc\n" * 300 + b"\xe9\n", "301.*--encoding", {"encoding": "cp1252"}, ["abc"] * 300 + ["é"]),
}


@pytest.mark.parametrize("name", SETTLED)
def test_a_doubt_names_the_flag_that_settles_it(save, monkeypatch, name):
    monkeypatch.setattr(decoding, "SAMPLE", 1000)
    content, flag, flags, texts = SETTLED[name]
    with pytest.raises(UpsaError, match=flag):
        read_table(save(name, content))
    assert read_table(save(name, content), Reading(**flags)).texts == texts


def test_a_first_row_is_kept_or_the_reader_stops(save):
    rng, kept = random.Random(0), 0
    texts = ["hello", "thanks a lot", "Where is it?", "I lost my card today", "ok"]
    labels = ["greeting", "question", "feedback", "card"]
    for _ in range(200):
        rows = [(rng.choice(texts), rng.choice(labels)) for _ in range(rng.randint(2, 6))]
        outcome = rows_or_error(save("a.csv", "".join(f"{text},{label}\n" for text, label in rows)))
        kept += not isinstance(outcome, str)
        assert "pass --" in outcome or [tuple(row.values()) for row in outcome[1]] == rows
    assert kept > 50


def test_other_alphabets_need_their_encoding(save, caplog):
    text = "Как мне сбросить пароль?"
    assert read_lines(save("a.txt", text.encode("cp1251")), "cp1251") == [text] and not caplog.text
    read_lines(save("a.txt", text.encode("cp1251")))
    assert "--encoding" in caplog.text


def test_a_delimiter_makes_a_table_of_any_text_file(save):
    path = save("a.txt", TSV.encode("utf-8-sig"))
    assert read_table(path).plain and not read_table(save("a.csv", "text\nHi there\n")).plain
    for spelling in ("tab", "\\t", "\t"):
        table = read_table(path, Reading(delimiter=spelling, encoding="utf-8"))
        assert (list(table.rows), table.plain) == (ROWS, False)


@pytest.mark.parametrize(
    "flags", [{"delimiter": "ab"}, {"delimiter": '"'}, {"encoding": "utf-9"}, {"encoding": "hex"}, {"sheet": "A"}]
)
def test_bad_flags_are_named(save, flags):
    with pytest.raises(UpsaError, match=f"--{next(iter(flags))}"):
        read_table(save("a.csv", CSV), Reading(**flags))


@pytest.mark.parametrize(
    "content",
    [
        "dog,ball,catch\nice cream,eat\n",
        "dog, ball, catch\nice cream, eat\n",
        "dog;ball;catch\nice cream;eat;\n",
        "1,dog,ball,catch\n2,ice cream,eat,\n",
        "keyword_1,keyword_2\ndog,ball,catch\nice cream,eat\n",
        "topic,keyword_1,keyword_2,keyword_3\npets,dog,ball,catch\nfood,ice cream,eat,\n",
        "keywords\ndog, ball, catch\nice cream, eat\n",
        "id,keywords\n1,dog,ball,catch\n2,ice cream,eat\n",
        'topic,text\npets,"dog, ball, catch"\nfood,"ice cream, eat"\n',
        '"dog, ball, catch",pets\n"ice cream, eat",food\n',
    ],
)
def test_keywords(save, content):
    assert read_table(save("a.csv", content), Reading(keywords=True)).texts == ["dog, ball, catch", "ice cream, eat"]


def test_plain_text_loads_no_table_library(save):
    code = "import pathlib, sys, lightning_upsa.storage.tables as f"
    code += f"; f.read_table(pathlib.Path({str(save('a.txt', 'Hi'))!r}))"
    code += "; sys.exit(bool({'clevercsv', 'openpyxl', 'pyarrow'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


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
    assert "--sheet" in caplog.text and "'Notes'" in caplog.text
    assert read_table(tmp_path / "a.xlsx", Reading(sheet="notes", header=False)).texts == ["draft"]
    with pytest.raises(UpsaError, match="one of 'Sheet', 'Notes'"):
        read_table(tmp_path / "a.xlsx", Reading(sheet="Other"))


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


def test_output_goes_through_a_link_and_keeps_the_mode(tmp_path, save):
    target, link = save("real.txt", "old"), tmp_path / "link.txt"
    target.chmod(0o640)
    link.symlink_to("real.txt")
    write_records(link, [{"out": "new"}], "out")
    assert (link.is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (True, "new\n", 0o640)


def test_a_new_file_gets_the_mode_of_the_umask_whoever_writes_it(tmp_path):
    before = os.umask(0o027)
    try:
        with atomic(tmp_path / "model") as scratch:
            (tmp_path / "private").touch(0o600)  # as safetensors does
            (tmp_path / "private").replace(scratch)
    finally:
        os.umask(before)
    assert (tmp_path / "model").stat().st_mode & 0o777 == 0o640


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe.txt")
    with pytest.raises(OSError, match="not a regular file"):
        write_text(tmp_path / "pipe.txt", "a")
    with pytest.raises(UpsaError, match="not a regular file"):
        check_output(tmp_path / "pipe.txt")


@pytest.mark.parametrize("name", ["b.txt", "b.csv", "b.jsonl"])
def test_every_handle_is_closed_before_the_rename(tmp_path, save, monkeypatch, name):
    """Windows refuses to rename a file that is open, or onto one."""
    source, output, handles, still_open = save("a.csv", CSV), save(name, "old"), [], []
    real_open, real_replace = Path.open, Path.replace
    monkeypatch.setattr(Path, "open", lambda *args, **named: handles.append(real_open(*args, **named)) or handles[-1])
    monkeypatch.setattr(
        Path, "replace", lambda *args: still_open.append([h for h in handles if not h.closed]) or real_replace(*args)
    )
    write_records(output, read_table(source).rows, "text")
    assert len(handles) >= 3 and still_open == [[]]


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
def test_random_lines_come_back_whole_past_the_sample(save, monkeypatch, encoding):
    monkeypatch.setattr(decoding, "SAMPLE", 16)
    rng = random.Random(0)
    for _ in range(50):
        lines = ["x" + "".join(rng.choices('ab ,"\t\x0c\x85\u2028é中😀', k=rng.randrange(30))) for _ in range(20)]
        data = "".join(line + rng.choice(["\n", "\r\n", "\r"]) for line in lines).encode(encoding)
        assert read_table(save("a.txt", rng.choice([data, gzip.compress(data)]))).texts == lines


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl", "pretty.json"])
def test_records_of_many_lines_stay_whole(tmp_path, name):
    records = [{"id": str(row), "text": "One, or\n" * (row % 4) + 'a "quote"'} for row in range(600)]
    if name == "pretty.json":
        (tmp_path / name).write_text("\n".join(json.dumps(record, indent=1) for record in records))
    else:
        write_records(tmp_path / name, records, "text")
    assert rows_or_error(tmp_path / name) == (["id", "text"], records)


def test_memory_does_not_grow_with_the_file(save, tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "SAMPLE", 10_000)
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


def test_quotes_far_down_a_tsv_are_read_as_at_its_top(save):
    top = "id\ttext\n" + "1\tHi there\n" * 5000
    assert read_table(save("a.tsv", top + '2\t"Yes, we can"\n')).texts[-1] == "Yes, we can"
    assert read_table(save("a.tsv", top + '2\t"Yes, we can"\n3\tA 5" nail\n')).texts[-2] == '"Yes, we can"'

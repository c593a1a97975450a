"""Labelled files as other tools save them: what is read from each, and what its new rows hold."""

import json
import random
from pathlib import Path

import pytest
import yaml
from growing import FILLERS, grow, random_examples, read, values

from lightning_upsa.augment.examples import Added, Example, transfer_spans
from lightning_upsa.augment.variations import EntitySwapper
from lightning_upsa.errors import UpsaError

SAMPLES = Path(__file__).parent / "labelled"
SUITCASE, SOFA = "big suitcase", "cheap sofa"
HELD = {  # each example's label, or None if it was rejected, and the values of all spans
    "begin-end.jsonl": (["shopping"] * 2 + ["billing"] * 2, [SUITCASE, SOFA, "Leeds", "water bill", "phone bill"]),
    "bioes.conll": ([""] * 4, ["New York City", "Mara Quill", "Brightwell", "Leeds"]),
    "excel.tsv": (["shopping"] * 3 + ["billing"] * 3, []),
    "hash.conll": (["order_help"] * 2 + ["shopping"] * 2, ["# 4471", "# 5820", "3", SOFA]),
    "headerless.csv": (["shopping"] * 2 + ["billing"] * 2, []),
    "iob1.conll": ([""] * 4, ["New York", "Mara Quill", "Brightwell Energy", "Leeds", "York"]),
    "label-studio.json": (["shopping"] * 2 + ["billing"] * 2 + [None], [SUITCASE, SOFA, "water bill", "phone bill"]),
    "metadata.yml": (["shopping"] * 2 + ["billing"] * 2, [SUITCASE, SOFA, "water bill", "phone bill"]),
    "ner-tags.jsonl": ([""] * 4, ["New York", "Mara Quill", "Brightwell Energy", "Leeds"]),
    "pandas-date.csv": ([""] * 6, []),
    "pandas-index.csv": ([""] * 6, []),
    "pandas.csv": (["sales"] * 3 + ["accounts"] * 3, []),
    "phrase.csv": (["the customer wants"] * 4 + ["the customer needs"] * 4, []),
    "prodigy.jsonl": (["SHOPPING"] * 2 + [None] + ["BILLING"] * 2, [SUITCASE, SOFA, "water bill", "phone bill"]),
    "semicolon.csv": (["shopping"] * 3 + ["billing"] * 2, []),
    "slots.jsonl": (["shopping"] * 2 + ["transport"] * 2, [SUITCASE, SOFA, "taxi", "station", "big taxi", "airport"]),
    "utf16.jsonl": ([""] * 5, [SUITCASE, "phone bill", "taxi", SOFA, "big tent"]),
}


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def new_records(tmp_path, *records, swap=False, **columns):
    data = read(tmp_path / "a.jsonl", jsonl(*records), provenance=False, **columns)
    added = grow(data, output := tmp_path / "b.jsonl")
    if swap:
        data.write(
            output, [Added(a.source, EntitySwapper(data.examples)(a.example, random.Random(0)), 1) for a in added]
        )
    return [json.loads(line) for line in output.read_text().splitlines() if '"well' in line]


@pytest.mark.parametrize("name", HELD)
def test_each_sample_is_read_and_only_gains_text(tmp_path, name):
    data = read(SAMPLES / name, provenance=False)
    assert [None if one.rejected else one.label[:18] for one in data.examples] == HELD[name][0]
    assert [value for one in data.examples for value, _ in values(one)] == HELD[name][1]
    added, grown = grow(data, tmp_path / name), iter((tmp_path / name).read_bytes())
    assert all(byte in grown for byte in (SAMPLES / name).read_bytes())
    again = read(tmp_path / name).examples
    assert [one for one in again if not one.text.startswith("well")] == data.examples
    assert [one for one in again if one.text.startswith("well")] == [one.example for one in added]


@pytest.mark.parametrize(
    ("content", "flag"),
    [
        ((SAMPLES / "pairs.csv").read_text(), "--column"),
        ("text,text_pair,label\nI lost it,It is gone now,1\nI paid it,The bill is due,0\n", "--column"),
        ("question,passage,label\nIs it so?,It is so,1\nIs it far?,It is near,0\n", "--column"),
        (
            "phrase,description\nLuggage,wants to buy\nTents,wants to buy\nBill,needs some help\nFee,needs some help\n",
            "--column",
        ),
        ("text,intent,category\nI lost it,lost,card\nI paid it,pay,card\nSend it now,pay,bill\n", "--label-column"),
        ("text,year\nI lost it,2024\nI paid it,2024\nSend it now,2025\n", "--label-column"),
        ("text,author\nI lost it,Ann\nI paid it,Bo\nSend it now,Cy\n", "--label-column"),
        ("id,text,queue\n1,,sales\n2,,sales\n", "--column"),
        ("id,intent\n1,lost\n2,pay\n", "--column"),
        ("tokens,ner_tags\nfly to Oslo,4 4 0\n", "--tag-names"),
    ],
)
def test_a_doubt_names_its_flag(tmp_path, content, flag):
    with pytest.raises(UpsaError, match=f"pass {flag}"):
        read(tmp_path / "a.csv", content)


@pytest.mark.parametrize(
    ("name", "cells"),
    [("Unnamed: 0", "0|1|0"), ("", "4|9|2"), ("day", "3/2/25|3/2/25|4/2/25"), ("on", "2 Mar 25|2 Mar 25|Mar 3 25")],
)
def test_an_index_or_a_date_is_no_label(tmp_path, name, cells):
    rows = "".join(f"{cell},I lost it {at}\n" for at, cell in enumerate(cells.split("|")))
    assert {one.label for one in read(tmp_path / "a.csv", f"{name},text\n{rows}").examples} == {""}


def test_a_named_label_may_be_padded_missing_or_given_twice(tmp_path):
    content = "text,intent,label\nI lost it, lost ,0\nIt is gone,lost,0\nI paid it,pay,1\nSend it now,,\n"
    assert [one.label for one in read(tmp_path / "a.csv", content).examples] == ["lost", "lost", "pay", ""]


def test_flags_settle_each_doubt(tmp_path):
    assert [one.label for one in read(SAMPLES / "pairs.csv", text="sentence2").examples] == ["1", "1", "0", "0"]
    assert {one.label for one in read(SAMPLES / "pandas.csv", label="none").examples} == {""}
    row = {"tokens": ["to", "Oslo"], "ner_tags": [1, 0], "n": 1}
    other = {"tokens": ["go", "on"], "ner_tags": [1, 1]}
    assert new_records(tmp_path, row, other, tag_names=["B-city", "O"])[0]["ner_tags"] == [1, 1, 0]


def tags_of(example, scheme):
    """The tags by each scheme's definition, from a token's neighbours."""
    owners, at = [], 0
    for token in example.text.split():
        owners.append(next((span for span in example.spans if span.start <= at < span.stop), None))
        at += len(token) + 1
    for before, own, after in zip([None, *owners], owners, [*owners[1:], None], strict=False):
        first, last = before is not own, after is not own
        touches = first and own and before and before.kind == own.kind
        marks = {"BIO": "IB"[first], "IOB1": "IB"[bool(touches)], "BIOES": "IEBS"[2 * first + last]}
        mark = (marks | {"BILOU": "ILBU"[2 * first + last], "numbers": marks["BIO"]})[scheme]
        tag = f"{mark}-{own.kind}" if own else "O"
        yield ["O", "B-city", "I-city", "B-item", "I-item"].index(tag) if scheme == "numbers" else tag


@pytest.mark.parametrize("scheme", ["BIO", "IOB1", "BIOES", "BILOU", "numbers"])
@pytest.mark.parametrize("name", ["a.conll", "a.jsonl"])
def test_tags_are_written_in_their_own_scheme(tmp_path, scheme, name):
    def saved(examples):
        rows = [(one.label, one.text.split(), [*tags_of(one, scheme)]) for one in examples]
        if name == "a.jsonl":
            return jsonl(*({"intent": label, "tokens": tokens, "ner_tags": tags} for label, tokens, tags in rows))
        lines = ([f"# intent = {label}", *map(f"{{}}{gap}{{}}".format, *columns), ""] for label, *columns in rows)
        return end.join(end.join(block) for block in lines)

    for seed in range(10):
        rng = random.Random(seed)
        examples, gap, end = random_examples(rng), rng.choice(" \t"), rng.choice(["\n", "\r\n"])
        grow(read(tmp_path / name, saved(examples), provenance=False), tmp_path / f"out-{name}", lambda: ["# well"])
        wanted = [one for old in examples for one in (old, transfer_spans(old, f"# well {old.text}"))]
        assert (tmp_path / f"out-{name}").read_bytes().decode() == saved(wanted)


@pytest.mark.parametrize("encoding", ["utf-32-le", "utf-16-le", "utf-8"])
@pytest.mark.parametrize(
    "keys", [("start", "end"), ("begin", "end"), ("BeginOffset", "EndOffset"), ("offset", "length")]
)
def test_each_new_span_covers_its_value_in_the_file_s_own_unit(tmp_path, encoding, keys):
    def record(example):
        spans = []
        for span in example.spans:
            start, stop = (
                len(example.text[:at].encode(encoding)) // len("a".encode(encoding)) for at in (span.start, span.stop)
            )
            spans.append({keys[0]: start, keys[1]: stop - start * (keys[1] == "length"), "type": span.kind})
        return {"text": example.text, "found": {"by hand": spans}}

    for seed in range(5):
        examples = [
            transfer_spans(one, f"😀 {one.text}") for one in random_examples(random.Random(seed), 8, [*FILLERS, "🧳🌍"])
        ]
        data = read(tmp_path / "a.jsonl", jsonl(*map(record, examples)), provenance=False)
        grow(data, tmp_path / "b.jsonl", lambda: ["é 🎉"])
        wanted = [record(one) for old in examples for one in (old, transfer_spans(old, f"é 🎉 {old.text}"))]
        assert (tmp_path / "b.jsonl").read_text() == jsonl(*wanted)


def test_a_unit_in_doubt_is_asked_for_or_never_needed(tmp_path):
    content = jsonl({"text": "😀😀 a b c", "spans": [[5, 6, "letter"]]})
    with pytest.raises(UpsaError, match=r"line 1 .* --offsets"):
        read(tmp_path / "a.jsonl", content)
    assert values(read(tmp_path / "a.jsonl", offsets="utf-16").examples[0]) == [("a", "letter")]
    data = read(tmp_path / "a.jsonl", jsonl({"text": "to Oslo 😀", "spans": [[3, 7, "city"]]}))
    assert [data.fits(transfer_spans(data.examples[0], text)) for text in ("go to Oslo 😀", "😀 to Oslo")] == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    "about",
    [
        lambda value: {"slots": {"city": value, "day": "2025-03-02"}},
        lambda value: {"slots": f"city={value}; day=2025-03-02"},
        lambda value: {"entities": [{"name": value, "type": "city"}]},
        lambda value: {"entities": [[value, "city"]]},
        lambda value: {"intent": "go", "destination": value},
        lambda value: {"frame": {"cities": [value]}},
    ],
)
def test_a_quoted_value_stays_in_the_text_or_is_swapped_with_it(tmp_path, about):
    records = [{"text": f"fly to {city}"} | about(city) for city in ("Oslo", "New York")]
    new = new_records(tmp_path, *records, swap=True)
    assert new == [{"text": f"well fly to {city}"} | about(city) for city in ("New York", "Oslo")]
    assert not transfer_spans(read(tmp_path / "a.jsonl").examples[0], "fly to Norway")


@pytest.mark.parametrize(
    ("field", "about"),
    [
        ("answer_start", lambda a, b, text: {"answer_start": a}),
        ("focus", lambda a, b, text: {"focus": [a, b]}),
        ("marks", lambda a, b, text: {"marks": [{"from": a, "to": b, "what": "city"}]}),
        ("meta.trigger_index", lambda a, b, text: {"meta": {"trigger_index": 2}}),
        ("left", lambda a, b, text: {"left": a, "right": b}),
        ("where", lambda a, b, text: {"where": f"{a}:{b}:city"}),
        ("parse", lambda a, b, text: {"parse": f"{text[:a]}<city>{text[a:b]}</city>"}),
        ("stress", lambda a, b, text: {"stress": [0.5] * len(text.split())}),
    ],
)
def test_an_unknown_field_that_points_into_the_text_is_named(tmp_path, field, about):
    texts = ["fly to Oslo", "we go to Rome", "book a trip to Paris"]
    records = [{"text": text, "intent": "go"} | about(text.rindex(" ") + 1, len(text), text) for text in texts]
    with pytest.raises(UpsaError, match=f"field '{field}'.*--copy-column"):
        new_records(tmp_path, *records, text="text")
    assert len(new_records(tmp_path, *records, copied=[field.partition(".")[0]])) == 3


def test_offsets_that_count_tokens_are_refused(tmp_path):
    with pytest.raises(UpsaError, match="cuts a word"):
        new_records(tmp_path, {"text": "please fly to Oslo", "spans": [[3, 4, "city"]]})


def test_fields_about_other_things_are_copied_and_copies_follow(tmp_path):
    def record(at, text):
        about = {"idx": at, "rating": 3, "stars": 0, "start_time": 1, "at": "10:30", "meta": {"page": 1, "line": 3}}
        return {"text": text, "intent": "go", "tokens": text.split(), "lower": text.lower()} | about

    texts = ["How is Oslo", "Who is Ann", "Why go there"]
    new = new_records(tmp_path, *(record(*one) for one in enumerate(texts)), text="text")
    assert new == [record(at, f"well {text}") for at, text in enumerate(texts)]


def test_a_new_task_has_only_what_a_person_stood_by(tmp_path):
    grow(read(SAMPLES / "label-studio.json"), tmp_path / "a.json")
    tasks = [task for task in json.loads((tmp_path / "a.json").read_text()) if task["source_row"]]
    assert [task["id"] for task in tasks] == [1, 2, 3, 4]
    for task in tasks:
        [annotation] = task["annotations"]
        span = annotation["result"][0]["value"]
        assert not (annotation["was_cancelled"] or task["predictions"])
        assert task["data"]["text"][span["start"] : span["end"]] == span["text"]
    rows = [{"text": "fly to Oslo", "label": "GO", "_input_hash": 7, "answer": one} for one in ("ignore", "accept")]
    assert new_records(tmp_path, *rows) == [{"text": "well fly to Oslo", "label": "GO", "answer": "accept"}]


@pytest.mark.parametrize("seed", range(12))
def test_rasa_examples_take_their_metadata_along(tmp_path, seed):
    def item(example):
        text = example.text
        for span in reversed(example.spans):
            text = f'{text[: span.start]}[{example.of(span)}]{{"entity": "{span.kind}"}}{text[span.stop :]}'
        return {"text": text + ending, "metadata": moods[example.label]}

    class Dumper(yaml.SafeDumper):
        def choose_scalar_style(self):
            return "|" if self.event.value.endswith("\n") else super().choose_scalar_style()

    rng = random.Random(seed)
    ending, moods = rng.choice(["", "\n"]), {label: {"mood": label, "seen": [1]} for label in ("go", "buy")}
    examples, style = random_examples(rng), {"sort_keys": rng.random() < 0.5, "indent": rng.choice([2, 4]), "width": 40}
    content = yaml.dump({"nlu": [{"intent": "go", "examples": [*map(item, examples)]}]}, Dumper=Dumper, **style)
    grow(read(tmp_path / "a.yml", content.replace("\n", rng.choice(["\n", "\r\n"]))), tmp_path / "b.yml")
    grown = (tmp_path / "b.yml").read_text()
    wanted = [item(one) for old in examples for one in (old, transfer_spans(old, f"well {old.text}"))]
    assert yaml.safe_load(grown)["nlu"][0]["examples"] == wanted
    lines = iter(grown.splitlines())
    assert all(line in lines for line in content.splitlines())


def test_a_bare_type_is_a_tag_too(tmp_path):
    data = read(tmp_path / "a.conll", "to O\nNew LOC\nYork LOC\nor O\nRome LOC\n")
    assert values(data.examples[0]) == [("New York", "LOC"), ("Rome", "LOC")]
    assert data.fits(Example("go")) and not data.fits(transfer_spans(data.examples[0], "to New York Rome"))

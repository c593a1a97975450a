"""Spans through edits, and each labelled format in and out. No model is needed."""

import json
import random
import re

import pytest
import yaml
from growing import values

from lightning_upsa.augment.examples import Added, Example, Span, transfer_spans
from lightning_upsa.augment.formats import read_labelled
from lightning_upsa.augment.formats.columns import Columns
from lightning_upsa.augment.formats.rasa import parse_example
from lightning_upsa.augment.formats.tags import from_tags, to_tags
from lightning_upsa.augment.variations import EntitySwapper, add_typos
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.tables import Reading

FILLERS = ["please", "the", "from", "to", "send", "newark", "yorker", "é", "😀", ",", "now", "Oslo's"]
VALUES = ["New York", "Oslo", "São Paulo", "$5.50", "new", "a b", "😀😀"]
RASA = """\
version: "3.1"   # as typed
nlu:
- intent: transfer
  # a comment
  examples: |
    - send [$5](amount) to [Ann]{"entity": "person", "role": "payee", "group": "1"}

    -   move it to [the piggy bank](account:savings)
- synonym: savings
  examples: |
    - piggy bank
- intent: greet
  examples:
  - text: |
      hello [Bo](person)
    metadata:
      mood: 'good'
- regex: code
  examples: |
    - \\d{3}[a-z](x)
- lookup: person
  examples: |
    - Ann"""


def marked(text):
    return parse_example(text, "x")[0]


def random_example(rng):
    text, spans = "", []
    for _ in range(rng.randint(1, 7)):
        word = rng.choice(VALUES if (annotated := rng.random() < 0.4) else FILLERS)
        spans += [Span(len(text), len(text) + len(word), rng.choice("AB"))] * annotated
        text += f"{word} "
    return Example(text.strip(), "x", tuple(spans))


def grown(tmp_path, name, content, change=lambda text: f"well {text}", output=None, **columns):
    """The file with one new row for each example, and what was read from it."""
    (path := tmp_path / name).write_bytes(content.encode())
    data = read_labelled(path, Reading(), Columns(**columns))
    added = [Added(at, data.typed(transfer_spans(old, change(old.text))), 0.5) for at, old in enumerate(data.examples)]
    data.write(output := tmp_path / (output or f"out-{name}"), added)
    again = read_labelled(output, Reading(), Columns(**columns)).examples
    assert again[::2] == data.examples and again[1::2] == [one.example for one in added]
    return output.read_bytes().decode()


def test_spans_survive_arbitrary_edits_or_the_edit_is_refused():
    rng, kept = random.Random(0), 0
    for _ in range(3000):
        old = random_example(rng)
        text = old.text
        for _ in range(rng.randint(1, 3)):
            start, stop = sorted(rng.choices(range(len(text) + 1), k=2))
            rest, word = text[:start] + text[stop:], f" {rng.choice(FILLERS + VALUES)} "
            at = rng.randint(0, len(rest))
            text = rng.choice([rest, rest[:at] + text[start:stop] + rest[at:], text[:start] + word + text[start:]])
        if new := transfer_spans(old, text):
            kept += bool(old.spans)
            assert values(new) == values(old) and len({span.start for span in new.spans}) == len(old.spans)
            for at in (at for span in new.spans for at in (span.start, span.stop)):
                assert not re.fullmatch(r"\w\w", new.text[max(at - 1, 0) : at + 1])
        if all(old.text.count(value) == 1 for value, _ in values(old)):
            shifted = transfer_spans(old, f"oh 😀 {old.text} then").spans
            assert [(span.start - 5, span.stop - 5) for span in shifted] == [(s.start, s.stop) for s in old.spans]
    assert kept > 300


def test_noise_swaps_and_tags_keep_every_span():
    rng = random.Random(1)
    examples = [random_example(rng) for _ in range(500)]
    swap, slipped = EntitySwapper(examples), 0
    for old in examples:
        new = add_typos(old, rng)
        assert values(new) == values(old)
        slipped += new.key != old.key
        assert values(from_tags(*to_tags(old))) == values(old)
        for (was, kind), (now, new_kind) in zip(values(old), values(swap(old, rng)), strict=True):
            assert kind == new_kind and now in VALUES and (now != was or len(old.spans) > 2)
    assert slipped > 250


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("fly to Rome from Oslo", True),
        ("I want to go from Oslo to Rome", True),
        ("fly from Rome to Oslo", False),
        ("fly to Oslo from Rome", False),
        ("fly between Rome and Oslo", False),
        ("fly from Oslo to Romeo", False),
        ("fly from Oslo to Rome, yes Rome", False),
        ("fly [now] from Oslo to Rome", False),
    ],
)
@pytest.mark.parametrize("kinds", [("city", "city"), ("origin", "goal")])
def test_roles_never_swap(text, kept, kinds):
    assert bool(transfer_spans(marked("fly from [Oslo]({}) to [Rome]({})".format(*kinds)), text)) == kept


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_rasa_keeps_every_line_and_annotation(tmp_path, end):
    text = grown(tmp_path, "nlu.yml", RASA.replace("\n", end))
    old = RASA.split("\n")
    assert text.split(end) == [
        *old[:6],
        '    - well send [$5](amount) to [Ann]{"entity": "person", "role": "payee", "group": "1"}',
        *old[6:8],
        "    - well move it to [the piggy bank](account:savings)",
        *old[8:17],
        "  - text: |",
        "      well hello [Bo](person)",
        *old[15:],
    ]
    assert yaml.safe_load(text)["nlu"][2]["examples"][1]["metadata"] == {"mood": "good"}


def test_conll_and_tables_of_tags(tmp_path):
    conll = "-DOCSTART- -X- O\n\n# intent = go\nto ADP O\nNew X B-city\nYork X I-city\n"
    assert (
        grown(tmp_path, "a.conll", conll) == f"{conll}\n# intent = go\nwell _ O\nto _ O\nNew _ B-city\nYork _ I-city\n"
    )
    rows = grown(tmp_path, "a.tsv", "intent\ttokens\ttags\ngo\tto New York\tO B-city I-city\n").splitlines()
    assert rows[0].endswith("tags\tsource_row\tconfidence")
    assert rows[2] == "go\twell to New York\tO O B-city I-city\t1\t0.5"
    lines = grown(tmp_path, "a.jsonl", '{"tokens": ["to", "Oslo"], "ner_tags": ["O", "B-city"]}\n').splitlines()
    assert json.loads(lines[1])["ner_tags"] == ["O", "O", "B-city"]


@pytest.mark.parametrize(
    "record",
    [
        lambda text, a, b: {"text": text, "spans": [{"start": a, "end": b, "label": "city"}], "meta": {"id": "07"}},
        lambda text, a, b: {"text": text, "label": [[a, b, "city"]]},
        lambda text, a, b: {"text": text, "entity": [{"start": a, "end": b, "labels": ["city"]}], "size": [3, 4, "px"]},
        lambda text, a, b: [text, {"entities": [[a, b, "city"]]}],
        lambda text, a, b: {"text": text, "ents": [{"start": a, "end": b, "label": "city"}], "cats": {"go": 1.0}},
        lambda text, a, b: {
            "data": {"text": text},
            "annotations": [{"result": [{"value": {"start": a, "end": b, "text": "Oslo", "labels": ["city"]}}]}],
        },
    ],
)
def test_character_offsets_are_recomputed_in_their_own_place(tmp_path, record):
    _, new = map(json.loads, grown(tmp_path, "a.jsonl", json.dumps(record("😀 to Oslo", 5, 9))).splitlines())
    about = new if isinstance(new, dict) else new[1]
    assert (about.pop("source_row"), about.pop("confidence")) == (1, 0.5)
    assert new == record("well 😀 to Oslo", 10, 14)


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        ("move it from my old {A} to my new {B}", "move it to my old savings from my new checking", False),
        ("move it from my old {A} to my new {B}", "send it from my old savings to my new checking", True),
        ("top up {B} using {A}", "move money from checking, using savings", False),
        ("top up {B} with {A}", "put checking into savings", False),
        ("let {A} fund {B}", "let savings be funded by checking", False),
        ("empty my {A}", "move it all to my savings", False),
    ],
)
def test_named_roles_keep_the_words_that_give_them(old, new, kept):
    roles = {"A": '[savings]{"entity": "pot", "role": "from"}', "B": '[checking]{"entity": "account", "role": "to"}'}
    assert bool(transfer_spans(marked(old.format(**roles)), new)) == kept


def test_a_reversal_is_refused_where_the_original_has_no_from():
    assert not transfer_spans(marked("flights leaving [Oslo](origin) for [Rome](goal)"), "Rome to Oslo flights")


@pytest.mark.parametrize(
    ("name", "content", "spans"),
    [
        ("a.csv", "text,labels\nfly to Oslo,O O B-city\n", [("Oslo", "city")]),
        ("a.csv", "tokens,tags\n['to' 'Oslo'],['O' 'B-city']\n", [("Oslo", "city")]),
        ("a.csv", 'text,places\nto Oslo,"[[3, 7, ""city""]]"\n', [("Oslo", "city")]),
        ("a.jsonl", '{"tokens": ["to", "Oslo"], "labels": ["O", "B-city"]}', [("Oslo", "city")]),
        ("a.conll", "to\tO\nNew York\tB-city\n", [("New York", "city")]),
        ("a.csv", "text,intent,tags\nfly to Oslo,go,\n", []),
        ("a.csv", "text,label\nhi,greet the user\n", []),
    ],
)
def test_annotations_are_known_by_their_shape(tmp_path, name, content, spans):
    grown(tmp_path, name, content)
    assert [*map(values, read_labelled(tmp_path / f"out-{name}", Reading(), Columns()).examples)] == [spans] * 2


def test_a_swapped_span_takes_its_own_value(tmp_path):
    def record(word, value, **more):
        return {"text": f"book {word}", "entities": [{"start": 5, "end": 8, "entity": "n", "value": value, **more}]}

    (path := tmp_path / "a.json").write_text(json.dumps([record("two", 2, kb_id="Q200"), record("six", 6)]))
    data = read_labelled(path, Reading(), Columns())
    _, new, _ = data.grown([Added(0, EntitySwapper(data.examples)(data.examples[0], random.Random(0)), 1)])
    assert new == record("six", 6, kb_id="") | {"source_row": 1, "confidence": 1}


def test_a_table_keeps_its_cells_and_its_own_names(tmp_path):
    text = grown(tmp_path, "a.csv", "id,text,intent,confidence\n007,where is my card,lost,NA\n")
    assert text.splitlines() == [
        "id,text,intent,confidence,new_source_row,new_confidence",
        "007,where is my card,lost,NA,,",
        "007,well where is my card,lost,NA,1,0.5",
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.yml", RASA.replace("(amount)", "(amount"), "line 6 has an annotation that is not closed"),
        ("a.yml", RASA.replace('"entity": ', ""), "line 6 has the annotation"),
        ("a.yml", RASA.replace("-   move", "move"), "line 8 is no example"),
        ("a.yml", RASA.replace("- synonym", " - synonym"), "line 9 is not valid YAML"),
        ("a.conll", "to O\nOslo B-city\n\nto O\nRome I-city\n", "line 5 has I-city"),
        ("a.csv", 'text,label\nfly to Oslo,"[[7,11,city]]"\n', "line 2 has spans that cannot be read"),
        ("a.jsonl", '{"text": "to Oslo", "entities": [["city", 3, 7]]}', "line 1 has spans that cannot be read"),
        ("a.jsonl", '{"tokens": ["Oslo"], "tags": ["B-city"], "ents": [[0, 4, "city"]]}', "line 1 has both"),
        ("a.conll", "to O\nOslo\n", "line 2 has too few"),
        ("a.tsv", "tokens\ttags\nto Oslo\tO B-city\n\nto New York\tO B-city\n", "line 4 has 3 tokens and 2 tags"),
        ("a.jsonl", '{"text": "hi", "spans": []}\n{"text": "Oslo", "spans": [[0, 9, "city"]]}', "line 2 has a span"),
        ("a.jsonl", '{"text": "to Oslo", "spans": [{"start": 2, "end": 6, "text": "Oslo"}]}', "line 1 has the span"),
    ],
)
def test_a_malformed_annotation_names_its_line_and_writes_nothing(tmp_path, upsa, name, content, message):
    (tmp_path / name).write_text(content)
    assert message in upsa("augment", tmp_path / name, "--output", tmp_path / f"out-{name}", fails=True)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_label_column_in_doubt_is_asked_for(tmp_path):
    content = "text,team,queue\nwhere is my card,a,b\n"
    with pytest.raises(UpsaError, match="--label-column"):
        grown(tmp_path, "a.csv", content)
    assert grown(tmp_path, "a.csv", content, label="Queue").count(",a,b") == 2


@pytest.mark.parametrize("name", ["rasa/financial-demo.yml", "rasa/financial-demo-training.yml", "snips/valid.tsv"])
def test_real_files_come_back_whole(shared, tmp_path, name):
    content = (shared / name).read_bytes().decode()
    lines = iter(grown(tmp_path, name.split("/")[1], content).splitlines())
    assert all(
        any(new.rstrip("\t") == old or new.startswith(f"{old}\t") for new in lines) for old in content.splitlines()
    )

"""Markdown and HTML keep their structure, and `--diff` and `--check` show what changed."""

import random
import re

import pytest
from markdown_it import MarkdownIt

from lightning_upsa import cli
from lightning_upsa.cli.changes import marked
from lightning_upsa.files.documents import Document
from lightning_upsa.proposers.pool import Hypothesis
from lightning_upsa.rewriting.documents import blocks, spliced
from lightning_upsa.rewriting.results import Choice, Result, restored
from lightning_upsa.text.layout import split
from lightning_upsa.text.markup import prose

MARKDOWN = """---
title: recieve this
---
# We recieve post

> You will recieve
> a [small parcel](docs/recieve.md) with `recieve()` in it.

- [ ] Sign to recieve it
  1. Then wait\\
     a while

| item | note |
| --- | --- |
| box | We recieve a \\| b |

    recieve = 1

```sh
recieve now
```

[recieve]: http://localhost/recieve
"""
HTML = """<!DOCTYPE html>
<html><head><style>p { recieve: 1 }</style><script>if (a < b) recieve("it now")</script></head>
<body><!-- recieve it --><h1>Our café</h1>
<p class="recieve">You will <b>soon recieve it</b> &amp; more,
   with <code>recieve</code> in it.<br>A second line</p>
<pre>recieve it</pre></body></html>
"""


@pytest.fixture
def flags(endpoint, shelf, monkeypatch):
    """The writer mends one word. The models stay loaded between commands."""
    endpoint.otherwise = lambda text: text.replace("recieve", "receive").rstrip(".") + "."
    monkeypatch.setattr("lightning_upsa.training.pipelines.Shelf", lambda run: shelf)
    return ["--effort", "standard", "--writer", "mock", "--endpoint", endpoint.url]


def test_what_is_prose():
    def found(text, markup):
        return [text[start:stop] for start, stop, heading in prose(text, markup) if not heading]

    assert found(MARKDOWN, "markdown") == [
        "You will recieve\n> a [small parcel](docs/recieve.md) with `recieve()` in it.",
        *("Sign to recieve it", "Then wait", "a while", "box", "We recieve a \\| b"),
    ]
    assert found(HTML, "html") == [
        "You will <b>soon recieve it</b> &amp; more,\n   with <code>recieve</code> in it.",
        "A second line",
    ]


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("cp1252", "\n")])
def test_a_document_is_corrected_in_place_byte_for_byte(upsa, flags, tmp_path, encoding, ending):
    for name, text, places in (("md", MARKDOWN, r"(We |will |to )"), ("HTML", HTML, r"(soon )")):
        source, output = tmp_path / f"in.{name}", tmp_path / f"out.{name}"
        source.write_bytes(text.replace("\n", ending).encode(encoding))
        upsa("correct", source, "--output", output, *flags)
        assert output.read_bytes() == re.sub(places + "recieve", r"\1receive", text).replace("\n", ending).encode(
            encoding
        )


def test_no_rewrite_changes_a_documents_structure():
    rng, document = random.Random(0), Document(MARKDOWN, "markdown", "utf-8")
    parser, pieces = MarkdownIt("commonmark").enable("table"), blocks(document, "paraphrase")

    def structure(text):
        return re.findall(r"<[^<>]*>", parser.render(text))

    def rewritten(text):
        words = text.split()
        words.insert(rng.randint(0, len(words)), rng.choice(["very", "so much more", "#", "1.", "|", "`", "-", "*a*"]))
        return " ".join(words)

    changed = 0
    for _ in range(100):
        whole = spliced(document, "paraphrase", pieces, [[Result(rewritten(piece.text))] for piece in pieces])
        assert structure(whole) == structure(MARKDOWN), whole
        changed += whole.changed
    assert changed > 90


def test_check_lists_findings_and_exits_with_1(upsa, flags, tmp_path, capsys):
    (page := tmp_path / "in.md").write_text(MARKDOWN)
    (lines := tmp_path / "in.txt").write_text("It is fine.\n\nIt is fine. We recieve it.\n")
    for path, places in ((page, ["4:6", "6:12", "9:15", "15:12"]), (lines, ["3:16"])):
        before = path.read_bytes()
        assert cli.run(["correct", str(path), "--check", *flags]) == 1 and path.read_bytes() == before
        found = [line.rpartition(" (")[0] for line in capsys.readouterr().out.splitlines()]
        assert found == [f"{path}:{place}: spelling: 'recieve' -> 'receive'" for place in places]
    assert upsa("correct", "--text", "It is fine.", "--check", *flags) == ""
    assert "leave out --output" in upsa("correct", page, "--check", "--output", tmp_path / "out.md", fails=True)
    assert "an input of its kind" in upsa("correct", lines, "--output", tmp_path / "out.md", fails=True)


def test_diff_shows_the_changed_lines(upsa, flags):
    text = "It is fine.\nWe recieve it.\nIt is still fine."
    assert upsa("correct", "--text", text, "--diff", *flags) == "We [-recieve-]{+receive+} it.\n"
    [result] = restored("A cat sat.", split("A cat sat."), [[Choice(Hypothesis("A dog sat.", "mine"), True, ())]])
    assert [*marked("A cat sat.", result)] == ["A \x1b[31m[-cat-]\x1b[0m\x1b[32m{+dog+}\x1b[0m sat."]


def test_a_whole_file_gets_one_summary(upsa, flags, endpoint, tmp_path):
    (page := tmp_path / "in.md").write_text(
        "# News\n\nThe *old* bridge will close.\n\n- Buses will take a longer way.\n"
    )
    endpoint.drafts["The old bridge will close. Buses will take a longer way."] = ["The bridge will close."]
    assert upsa("summarize", page, "--whole", "--words", 5, *flags) == "The bridge will close.\n"


@pytest.mark.parametrize(
    ("text", "markup", "expected"),
    [
        ('+++\ncolor = "gray"\n+++\nText is here.', "markdown", ["Text is here."]),
        ("<details>\n<summary>One thing</summary>\nAnother.\n</details>", "markdown", ["One thing", "Another."]),
        ("<table><tr><th>A<tr><td>One</table><p>Two words.", "html", ["One", "Two words."]),
        ("<p>One <![foo b></p><p>Two</p>", "html", ["One", "Two"]),
    ],
)
def test_prose_in_less_usual_documents(text, markup, expected):
    assert [text[start:stop] for start, stop, heading in prose(text, markup) if not heading] == expected


def test_a_summary_leaves_no_tag_open():
    page = Document('<p><a href="x">The council approved the new budget.</a></p>', "html", "utf-8")
    for new, made in (('<a href="x">Budget approved.', page.text), ("Budget approved.", "<p>Budget approved.</p>")):
        assert spliced(page, "summarize", blocks(page, "summarize"), [[Result(new)]]) == made


def test_corrections_across_lines_and_beside_links(upsa, flags, endpoint, tmp_path, capsys):
    endpoint.otherwise = lambda text: text.replace("the the", "the").replace("recieve", "receive")
    (page := tmp_path / "in.md").write_text(
        "It was the end of the\nthe\nroad for us.\n\nI like the colour of [it](color).\n"
    )
    found = upsa("correct", page, "--dialect", "american", *flags).split("\n\n")
    assert [" ".join(one.split()) for one in found] == [
        "It was the end of the road for us.",
        "I like the color of [it](color).",
    ]
    (lines := tmp_path / "in.txt").write_text(
        "Of all the parcels that came to the house this winter it is the\nthe best one that we could hope to recieve.\n"
    )
    assert cli.run(["correct", str(lines), "--check", *flags]) == 1
    assert [line.split(": ")[1] for line in capsys.readouterr().out.splitlines()] == ["repetition", "spelling"]

"""Documents and inline syntax through the command, and what `--diff` and `--check` show."""

import json
import re
from pathlib import Path

import pytest

from lightning_upsa import cli
from lightning_upsa.cli.changes import diff_lines
from lightning_upsa.search.proposers.pool import Hypothesis
from lightning_upsa.tasks.pipeline.results import Choice, restore_layout
from lightning_upsa.text.english.languages import is_foreign
from lightning_upsa.text.layout import split
from lightning_upsa.text.tokens import tokenize

DOCUMENTS = Path(__file__).parent / "documents"
TYPOS = {"recieve": "receive", "seperate": "separate", "beleive": "believe", "adress": "address", "teh": "the"}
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


def spelled(text):
    return re.sub("|".join(TYPOS), lambda match: TYPOS[match[0]], text)


@pytest.fixture
def corrector(writer, critic):
    """It mends each of TYPOS that it sees, and as a model would, adds a capital and a full stop."""

    def corrected(text):
        return spelled(text[0].upper() + text[1:]) + "." * text[-1].isalnum()

    def words(text):
        return re.findall(r"\w+", spelled(text).lower())

    writer.otherwise = corrected
    critic.otherwise = lambda pair: 0.9 * (words(pair.source) == words(pair.output))
    return writer


@pytest.mark.parametrize("expected", sorted(DOCUMENTS.glob("*.expected.*")), ids=lambda path: path.name)
def test_a_document_gets_its_expected_correction(upsa, corrector, tmp_path, expected):
    upsa("correct", DOCUMENTS / expected.name.replace(".expected", ""), "--output", output := tmp_path / expected.name)
    assert output.read_bytes() == expected.read_bytes()


@pytest.mark.parametrize(
    ("encoding", "mark", "ending"),
    [("utf-8", "", "\n"), ("utf-8", "\ufeff", "\r\n"), ("cp1252", "", "\r"), ("utf-16-be", "\ufeff", "\n")],
)
@pytest.mark.parametrize("path", sorted(DOCUMENTS.glob("every.*")), ids=lambda path: path.name)
def test_all_prose_is_corrected_and_nothing_else(upsa, corrector, tmp_path, path, encoding, mark, ending):
    """In these files, "recieve" stands only in prose, and "teh" only outside it."""
    text = mark + path.read_text("utf-8").replace("\n", ending)
    (source := tmp_path / f"in{path.suffix.upper()}").write_bytes(text.encode(encoding))
    upsa("correct", source, "--output", output := tmp_path / path.name)
    assert output.read_bytes().decode(encoding) == text.replace("recieve", "receive")


@pytest.mark.parametrize("page", ['<p>We recieve <img src="{}"> it.</p>', "We recieve ![a]({}) it."])
def test_a_large_inline_image_is_ordinary(upsa, corrector, tmp_path, page):
    text = page.format("data:image/png;base64," + "iVBO" * 300_000)
    (source := tmp_path / f"in.{'html' if page[0] == '<' else 'md'}").write_text(text)
    assert upsa("correct", source) == text.replace("recieve", "receive") + "\n"


@pytest.mark.parametrize(
    "text",
    [
        r"As \citet{teh2019} show in Section~\ref{sec:teh}, we \emph{recieve} $teh \leq 1$ and \(teh\) to recieve.",
        "Call :py:meth:`Inbox.teh` to recieve it, as :ref:`teh mail` and ``teh code`` and `teh link`_ say.",
        ".. note:: we recieve it.",
        "{teh, plural, =0 {No parcels are due} one {You will recieve # parcel} other {# items to recieve}}",
        "You have {n, plural, offset:1 one {{teh, select, teh {to recieve {n, number}} other {none}}}} to recieve.",
        r"Dialogue: 0,0:00:04.20,0:00:06.80,teh,,0,0,0,,{\i1}I waited all week.{\i0}\NI did not recieve your letter.",
        r"Saved %d of %lu files.\nYou will recieve a copy at \"%s\".\n",
        r"We\nrecieve %1$s and %(teh)5.2f in C:\new\teh or docs\teh, so \"recieve\" it.",
        "<i>We recieve it.</i> <i>they recieve it</i>",
    ],
)
def test_inline_syntax_stays_and_the_words_beside_it_are_corrected(upsa, corrector, tmp_path, text):
    expected = text.replace("recieve", "receive")
    assert upsa("correct", "--text", text) == expected + "\n"
    (table := tmp_path / "in.jsonl").write_text(json.dumps({"text": text}))
    assert upsa("correct", table) == expected + "\n"


@pytest.mark.parametrize(
    ("text", "drafts", "expected"),
    [
        (
            r"Figure~\ref{fig:big} shows that the error gets smaller when $\alpha \leq 0.5$.",
            {"Figure X1 shows that the error gets smaller when X2.": "When X2, the error shrinks, as Figure X1 shows."},
            r"When $\alpha \leq 0.5$, the error shrinks, as Figure~\ref{fig:big} shows.",
        ),
        (
            ".. warning:: You should read :doc:`getting started` first.",
            {"You should read X1 first.": "Start by reading X1."},
            ".. warning:: Start by reading :doc:`getting started`.",
        ),
        (
            "{gender, select, female {She has asked to join} other {they have asked to join}}",
            {
                "She has asked to join.": "She wants to take part.",
                "They have asked to join.": "They want to take part.",
            },
            "{gender, select, female {She wants to take part} other {they want to take part}}",
        ),
        (
            r"{\an8}<i>I never wanted to leave.</i>",
            {"I never wanted to leave.": "Leaving was never my wish."},
            r"{\an8}<i>Leaving was never my wish.</i>",
        ),
        (
            r"We could not open %1$s.\nPlease try again in %2$d seconds.\n",
            {"We could not open X1.": "Opening X1 did not work.", "Please try again in X1 seconds.": "Retry soon."},
            r"Opening %1$s did not work.\nPlease try again in %2$d seconds.\n",
        ),
    ],
)
def test_a_paraphrase_keeps_inline_syntax(upsa, writer, text, drafts, expected):
    writer.drafts = {source: [draft] for source, draft in drafts.items()}
    assert upsa("paraphrase", "--text", text, "--set", "critic.steps=0") == expected + "\n"


def test_money_and_percentages_are_no_syntax():
    words = tokenize("It rose 5%on $5, or $6-$7 (US$ 8) % down").words
    assert " ".join(words) == "it rose 5% on $5 , or $6 - $7 ( us $ 8 ) % down"


def test_the_article_before_code_is_not_guessed(upsa, writer):
    writer.otherwise = lambda text: text.replace("a X1", "an X1")
    assert upsa("correct", "--text", "It takes a `list` too.") == "It takes a `list` too.\n"


def test_code_names_and_lists_are_of_no_language():
    texts = [
        "Guido van Rossum, Ana de Souza and Jan van der Berg",
        "English | Español | 简体中文 | 日本語 | Русский",
        "os, sys, re, io, json",
        "Run `perdí las llaves de mi casa` first.",
        "npm ci --omit dev",
        "张伟",
    ]
    assert [*filter(is_foreign, texts)] == []
    assert all(map(is_foreign, ["Ich habe den Zug heute leider verpasst.", "Я потерял ключи.", "我的钥匙丢了。"]))


def test_check_lists_findings_and_exits_with_1(upsa, corrector, tmp_path, capsys):
    (page := tmp_path / "in.md").write_text(MARKDOWN)
    (lines := tmp_path / "in.txt").write_text("It is fine.\n\nIt is fine. We recieve it.\n")
    for path, places in ((page, ["4:6", "6:12", "9:15", "15:12"]), (lines, ["3:16"])):
        before = path.read_bytes()
        assert cli.run(["correct", str(path), "--check"]) == 1 and path.read_bytes() == before
        found = [line.rpartition(" (")[0] for line in capsys.readouterr().out.splitlines()]
        assert found == [f"{path}:{place}: spelling: 'recieve' -> 'receive'" for place in places]
    assert upsa("correct", "--text", "It is fine.", "--check") == ""
    assert "leave out --output" in upsa("correct", page, "--check", "--output", tmp_path / "out.md", fails=True)
    assert "an input of its kind" in upsa("correct", lines, "--output", tmp_path / "out.md", fails=True)


def test_diff_shows_the_changed_lines(upsa, corrector):
    text = "It is fine.\nWe recieve it.\nIt is still fine."
    assert upsa("correct", "--text", text, "--diff") == "We [-recieve-]{+receive+} it.\n"
    [result] = restore_layout(
        "A cat sat.", split("A cat sat."), [[Choice(Hypothesis("A dog sat.", "mine"), True, ())]], "writer"
    )
    assert [*diff_lines("A cat sat.", result)] == ["A \x1b[31m[-cat-]\x1b[0m\x1b[32m{+dog+}\x1b[0m sat."]


def test_a_whole_file_gets_one_summary(upsa, writer, tmp_path):
    (page := tmp_path / "in.md").write_text("# News\n\nThe *old* bridge will close.\n\n- Buses take a longer way.\n")
    writer.drafts["The old bridge will close. Buses take a longer way."] = ["The bridge will close."]
    assert upsa("summarize", page, "--whole", "--words", 5) == "The bridge will close.\n"


def test_corrections_across_lines_and_beside_links(upsa, writer, tmp_path, capsys):
    writer.otherwise = lambda text: text.replace("the the", "the").replace("recieve", "receive")
    (page := tmp_path / "in.md").write_text(
        "It was the\nthe end of the [the road](a).\n\nI like [its colour](colour).\n"
    )
    expected = "It was the\nend of the [road](a).\n\nI like [its color](colour).\n"
    assert upsa("correct", page, "--dialect", "american") == expected
    (lines := tmp_path / "in.txt").write_text(
        "Of all the parcels that came to the house this winter it is the\nthe best one that we could hope to recieve.\n"
    )
    assert cli.run(["correct", str(lines), "--check"]) == 1
    assert [line.split(": ")[1] for line in capsys.readouterr().out.splitlines()] == ["repetition", "spelling"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.tex", "One.\nIt costs $5 {each.\n", "not balanced LaTeX"),
        ("a.tex", "{" * 2000 + "a" + "}" * 2000, "nested"),
        ("a.po", 'msgid "a"\nmsgstr "b"\nwords\n', "at line 3"),
        ("a.srt", "Some words\n", "no cue"),
        ("a.md", "> " * 200 + "Deep.", "nested"),
        ("a.html", "a" * 20_000_001, "20 MB"),
        ("a.rst", "", "empty"),
    ],
    ids=lambda value: value[:8],
)
def test_a_bad_document_is_refused_in_one_line(upsa, tmp_path, name, text, cause):
    (path := tmp_path / name).write_text(text)
    assert cause in upsa("correct", path, "--output", output := tmp_path / f"out{path.suffix}", fails=True)
    assert not output.exists()

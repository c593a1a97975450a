"""Whatever a rewriter does to the prose, each format's structure stays, as its library parses it unaided."""

import random
import re
from html.parser import HTMLParser
from pathlib import Path

import polib
import pysubs2
import pytest
from docutils import nodes
from docutils.core import publish_doctree
from markdown_it import MarkdownIt
from pylatexenc import latexwalker

from lightning_upsa.config.tasks import built_in_tasks
from lightning_upsa.storage.documents.files import Document
from lightning_upsa.tasks.pipeline.documents import Prose
from lightning_upsa.tasks.pipeline.results import Edit, Result

WORD = re.compile("[a-z]+")
PLAIN = ["the", "parcel", "comes", "on", "time", "again", "soon"]
RISKY = ["#", "1.", "|", "`", "-", "*a*", "<b>", '"', "%", "{", "$", "\\", "::", "[a](b)", "&", "a_"]
# For each format, its inline markup and its blocks. @ stands for prose, and all that says CODE must stay.
MARKDOWN = (
    ["*@*", "**@**", "[@](CODE)", "`CODE`", "![CODE](CODE)", "&amp;", "<kbd>CODE</kbd>", "{{< CODE >}}"],
    [
        *("@\n@.", "## @", "> @\n> @", "- @\n  - @\n    @\n- @", "1. @\n\n   ```\n   CODE\n   ```"),
        *("| @ | @ |\n|---|---|\n| @ | @ |", "!!! CODE\n    @", ":::CODE\n@\n:::", "[CODE]: CODE"),
    ],
)
GRAMMARS = {
    "markdown": MARKDOWN,
    "mdx": (
        [*MARKDOWN[0], "{CODE.map((x) => x)}", '<Tip a="CODE">@</Tip>'],
        [*MARKDOWN[1], "import CODE from 'CODE'", "<Box a={{ CODE: 1 }}>\n\n@\n\n</Box>"],
    ),
    "html": (
        ["<b>@</b>", '<a href="CODE">@</a>', "<code>CODE</code>", "&lt;", '<i translate="no">CODE</i>', "<!--CODE-->"],
        ["<p>@\n  @.</p>", "<h2>@</h2>", "<ul><li>@<li>@</ul>", "<pre>CODE</pre>", "<script>CODE</script>", "@<br>@"],
    ),
    "rst": (
        ["*in it*", "**in it**", "``CODE``", ":sub:`CODE`", "`CODE <https://a.org>`__"],
        [
            *("@\n@.", "a title\n========", "- @\n  @\n- @", "@::\n\n    CODE", ".. note:: @\n   @", ".. CODE"),
            *(".. code::\n\n   CODE", "+--------+----+\n| a cell | so |\n| in two |    |\n+--------+----+"),
        ],
    ),
    "latex": (
        [r"\emph{@}", r"{\bf @}", "$CODE$", r"\cite{CODE}", r"\%", "% CODE\n", r"a~\ref{CODE}", r"\verb|CODE|"],
        [
            *("@\n@.", r"\section{@}\label{CODE}", "\\begin{itemize}\n\\item @\n\\end{itemize}", r"@\footnote{@}"),
            *(r"\[CODE\]", "\\begin{verbatim}\nCODE\n\\end{verbatim}", r"\begin{tabular}{ll}@ & @\end{tabular}"),
        ],
    ),
    "gettext": (
        [r"\"@\"", r"\n", '"\n"', "&CODE"],
        [
            '#: CODE\nmsgid "CODE"\nmsgstr ""\n"@ "\n"@"',
            'msgid "CODE"\nmsgid_plural "CODE"\nmsgstr[0] "@"\nmsgstr[1] "@"',
        ],
    ),
    "subrip": (
        ["<i>@</i>", r"{\CODE}", '<font face="CODE">@</font>'],
        ["1\n00:00:01,000 --> 00:00:02,000\n@\n@", "2\n00:00:03,000 --> 00:00:04,500\n- @\n- @"],
    ),
}


def generated(format, rng):
    inline, blocks = GRAMMARS[format]

    def words(_=None):
        return " ".join(rng.choices(PLAIN, k=rng.randint(1, 3)))

    def prose(_):
        marked = [re.sub("@", words, one) + " " + words() for one in rng.choices(inline, k=rng.randint(0, 2))]
        return " ".join([words(), *marked])

    text = re.sub("@", prose, "\n\n".join(rng.choices(blocks, k=4)) + "\n")
    return text.replace("\n", rng.choice(["\n", "\r\n"]))


def structure(text, format):
    text = text.replace("\r\n", "\n")
    if format in ("markdown", "mdx"):
        return structure(MarkdownIt().enable("table").render(text), "html")
    if format == "html":
        tags, parser = [], HTMLParser()
        parser.handle_starttag = parser.handle_endtag = parser.handle_comment = lambda *tag: tags.append(tag)
        parser.feed(text)
        return tags
    if format == "rst":
        tree = publish_doctree(text, settings_overrides={"warning_stream": False, "report_level": 2})
        return [node.tagname for node in tree.findall(nodes.Element)]
    if format == "latex":
        return latex_structure(latexwalker.LatexWalker(text).get_latex_nodes()[0])
    if format == "gettext":
        return [(e.msgid, e.occurrences, [*e.msgstr_plural], e.msgstr.count("\n")) for e in polib.pofile(text)]
    return [(cue.start, cue.end, re.findall(r"\{.*?\}", cue.text)) for cue in pysubs2.SSAFile.from_string(text)]


def latex_structure(found):
    def children(node):
        return [*getattr(node, "nodelist", ()), *getattr(getattr(node, "nodeargd", None), "argnlist", ())]

    marked = [node for node in found if node and not isinstance(node, latexwalker.LatexCharsNode)]
    return [(type(node), getattr(node, "macroname", ""), latex_structure(children(node))) for node in marked]


def rewritten(text, format, task, change):
    """The document, after `change` has had each word of its prose."""
    prose, results = Prose(Document(text, format), built_in_tasks()[task]), []
    for own in prose.texts:
        edits = [Edit(*word.span(), 0, 0, word[0], change(word[0]), "test") for word in WORD.finditer(own)]
        news = iter(edit.new for edit in edits)
        results.append(Result(WORD.sub(lambda _: next(news), own), edits=[e for e in edits if e.old != e.new]))  # noqa: B023
    return prose.splice(results)


@pytest.mark.parametrize("task", ["correct", "paraphrase"])
@pytest.mark.parametrize("format", GRAMMARS)
def test_no_rewriter_changes_the_structure(format, task):
    rng = random.Random(0)
    for _ in range(12):
        text = generated(format, rng)
        assert rewritten(text, format, task, str) == text
        struck = rewritten(text, format, task, lambda word: "Z" * len(word))
        assert re.sub("[a-z]", "Z", struck) == re.sub("[a-z]", "Z", text) or task != "correct"
        assert not re.search(rf"\b({'|'.join(PLAIN)})\b", struck) or task != "correct"
        longer = rewritten(text, format, task, lambda word: rng.choice(["x", "much longer"]))
        risky = rewritten(text, format, task, lambda word: rng.choice(RISKY) if rng.random() < 0.06 else word)
        for new in (struck, longer, risky):
            assert structure(new, format) == structure(text, format), new
            assert new.count("CODE") == text.count("CODE"), new
            assert all(text[e.start : e.stop] == e.old and new[e.new_start : e.new_stop] == e.new for e in new.edits)


def splice(text, format, task, *new):
    return Prose(Document(text, format), built_in_tasks()[task]).splice([Result(one) for one in new])


def test_a_rewrite_moves_elements_whole_and_keeps_its_lines():
    text = "> Read [the guide](a.md) before\n> you run `make`. It is\n> short.\n"
    assert Prose(Document(text, "markdown"), built_in_tasks()["paraphrase"]).texts == [
        "Read {1} before you run {2}. It is short."
    ]
    new = splice(text, "markdown", "paraphrase", "Before you run {2}, read {1}. It is short.")
    assert new == "> Before you\n> run `make`, read [the guide](a.md). It is\n> short.\n"
    assert splice(text, "markdown", "paraphrase", "Read it before you run {2}. It is short.") == text


def test_a_summary_may_lose_a_word_but_no_tag():
    page = '<p><a href="x">The council approved the <b>new</b> budget.</a></p>'
    assert splice(page, "html", "summarize", "Budget approved.") == '<p><a href="x">Budget approved.</a></p>'
    paper = r"The council \label{a} approved the budget."
    assert splice(paper, "latex", "summarize", "Budget approved.") == paper


def test_an_edit_that_would_break_a_table_is_left_with_its_place(caplog):
    text = "My adress\n=========\n\n+--------+\n| adress |\n+--------+\n\nAn adress.\n"
    new = rewritten(text, "rst", "correct", lambda word: word.replace("adress", "address"))
    assert new == text.replace("An adress", "An address") and re.findall(r":(\d+:\d+):", caplog.text) == ["1:4", "5:3"]


@pytest.mark.parametrize(
    ("text", "format", "expected"),
    [
        ("".join(f"{'  ' * depth}- Item\n" for depth in range(30)), "markdown", ["Item"] * 30),
        ("<details>\n<summary>One thing</summary>\nAnother.\n</details>", "markdown", ["One thing", "Another."]),
        ("[![Build](a.svg)](b) [![Docs](c.svg)](d)", "markdown", []),
        ("Use `a`, `b`, `c`, `d`, `e` or two `list`s.", "markdown", ["Use {1} or two {2}."]),
        ("Say {1} and \\{2\\}.", "markdown", ["Say {1} and {2}."]),
        ("<p>One <![foo b></p><p>Two</p>", "html", ["One", "Two"]),
        ("My title\n========\n\nSee `My title`_.", "rst", ["See {1}."]),
        ("See the note [1]_.", "rst", ["See the note."]),
        (f".. include:: {Path(__file__)}", "rst", []),
        ('msgid ""\nmsgstr "Language: fr\\n"\n\nmsgid "Key"\nmsgstr "Clef"\n', "gettext", []),
        ('msgid "Key"\nmsgstr "A key"\n', "gettext", ["A key"]),
    ],
    ids=range(11),
)
def test_prose_in_less_usual_documents(text, format, expected):
    assert Prose(Document(text, format), built_in_tasks()["correct"]).texts == expected

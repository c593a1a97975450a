"""The review page in a real browser, and the decisions that it saves."""

import json

import pytest
from growing import read

from lightning_upsa.augment.examples import Added, Example, Span, transfer_spans
from lightning_upsa.augment.review import apply_decisions, initial_decisions, lessons, read_decisions, render_page
from lightning_upsa.errors import UpsaError

RASA = """\
nlu:
- intent: transfer
  examples: |
    - move it from [savings]{"entity": "account", "role": "from"} to [checking]{"entity": "account", "role": "to"}
- intent: greet
  examples: |
    - hello there
"""
TEXTS = ["send it from savings to checking", *(f"hello number {at}" for at in range(1, 30))]
HOSTILE = '</script><img src=x onerror="document.title=1"> {{ 7*7 }} & "pay"'


class Review:
    """A page of TEXTS, in their order."""

    def __init__(self, tab, folder):
        self.tab, self.path, self.file = tab, folder / "page.html", folder / "decisions.json"
        self.data = read(folder / "nlu.yml", RASA)
        old = self.data.examples
        added = [
            Added(min(at, 1), transfer_spans(old[min(at, 1)], text), 0.6 + at / 100) for at, text in enumerate(TEXTS)
        ]
        self.open(initial_decisions(old, added))

    def open(self, saved):
        self.path.write_text(render_page("nlu.yml", self.data.examples, saved))
        self.tab.goto(self.path.as_uri())

    def forget(self):
        self.tab.evaluate("localStorage.clear()")

    def press(self, *keys):
        for key in keys:
            self.tab.keyboard.press(key)

    def click(self, at, name):
        self.row(at).locator(f"button:text-is('{name}')").dispatch_event("click")

    def type(self, at, text):
        self.click(at, "Edit")
        self.row(at).locator("textarea").fill(text)

    def row(self, at):
        return self.tab.locator(".row").nth(at)

    def states(self):
        return self.tab.locator(".state").all_inner_texts()[:4]

    def save(self):
        with self.tab.expect_download() as download:
            self.tab.locator("#save").click()
        download.value.save_as(self.file)
        return read_decisions(self.file, self.data.examples)

    def kept(self):
        return {one.example.text for one in apply_decisions(self.save(), self.data, [])}


@pytest.fixture
def review(chromium, tmp_path):
    yield (review := Review(chromium, tmp_path))
    review.forget()


def test_decisions_and_edits_outlast_a_reload_and_a_new_tab(review):
    review.press("a", "r")
    review.type(2, "good morning")
    review.tab.reload()
    assert review.states() == ["accepted", "rejected", "", ""]
    with review.tab.context.new_page() as other:
        other.goto(review.path.as_uri())
        assert other.locator(".edited").nth(2).inner_text() == "good morning"
        other.keyboard.press("a")
        review.row(2).get_by_text("accepted").wait_for()
    assert review.kept() == {TEXTS[0], "good morning", *TEXTS[3:]}


def test_an_edit_is_kept_by_accept_and_by_enter_but_not_by_escape(review):
    review.type(1, "good day")
    review.row(1).get_by_text("Accept").click()
    review.press("e", "Control+a", *"jars", "Enter")
    review.type(3, "never mind")
    review.press("Escape")
    assert review.states() == ["", "accepted", "accepted", ""]
    assert review.kept() == {TEXTS[0], "good day", "jars", *TEXTS[3:]}
    assert [(one.source, one.output) for one in lessons(review.file)] == [
        ("hello there", t) for t in ("good day", "jars")
    ]


def test_undo_takes_back_the_last_decision_wherever_the_focus_is(review):
    review.press("a", "r", "a", "k", "r", "j", "j", "u")
    assert review.states() == ["accepted", "rejected", "accepted", ""]
    review.type(1, "good day")
    review.press("Enter", "j", "u")
    assert review.states() == ["accepted", "rejected", "accepted", ""]
    review.press("u", "u")
    assert review.states() == ["accepted", "", "", ""] and review.kept() == {*TEXTS}


def test_a_bad_edit_is_told_at_once_and_never_accepted(review):
    problems = {
        "send it from saving to checking": 'Keep "savings"',
        "send it from savings to checkings": 'Keep "checking"',
        "send savings from savings to checking": "Do not repeat",
        "=send it from savings to checking": "spreadsheet",
        "send [it] from savings to checking": "bracket",
        "Move it from savings to checking!": "the original",
        " ": "Write a text",
    }
    for text, problem in problems.items():
        review.type(0, text)
        assert problem in review.row(0).locator(".problem").inner_text()
    review.press("Enter")
    review.click(0, "Accept")
    review.tab.reload()
    assert review.states()[0] == "" and "Write a text" in review.row(0).inner_text()
    assert "1 left out" in review.tab.locator("nav").inner_text() and review.kept() == {*TEXTS[1:]}


def test_roles_are_shown(review):
    assert review.row(0).locator(".span").all_inner_texts() == ["account (from): savings", "account (to): checking"]


@pytest.mark.parametrize("size", [(320, 480), (700, 300), (1280, 720)])
def test_save_is_never_covered(review, size):
    review.tab.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    review.press("r", "r")
    assert review.tab.evaluate("""() => {
        const save = document.getElementById("save"), root = document.documentElement;
        for (let top = 0; top < root.scrollHeight; top += 13) {
            scrollTo(0, top);
            const box = save.getBoundingClientRect(), middle = box.top + box.height / 2;
            if ([4, box.width / 2, box.width - 4].some(x => document.elementFromPoint(box.left + x, middle) !== save))
                return false;
        }
        return root.scrollWidth <= root.clientWidth;
    }""")


def test_a_second_page_has_the_rejected_rows_and_the_latest_decisions(review):
    review.press("a", "r", "r")
    saved = review.save()
    review.click(2, "Accept")  # after saving
    review.open(saved)
    assert review.states() == ["accepted", "rejected", "accepted", ""]
    review.forget()  # as in another browser
    review.tab.reload()
    assert review.states() == ["accepted", "rejected", "rejected", ""]
    review.click(1, "Accept")
    assert review.kept() == {*TEXTS} - {TEXTS[2]}


def test_text_stays_text_in_the_page(chromium, tmp_path):
    old, asked = Example(HOSTILE, HOSTILE, (Span(0, 14, HOSTILE, role=HOSTILE),)), []
    saved = initial_decisions([old], [Added(0, transfer_spans(old, f"{HOSTILE} <b>"), 1)])
    (path := tmp_path / "page.html").write_text(render_page(HOSTILE, [old], saved))
    chromium.on("request", lambda request: asked.append(request.url))
    chromium.goto(path.as_uri())
    assert chromium.locator("h2").inner_text() == HOSTILE and chromium.title() == f"Review {HOSTILE}"
    assert chromium.locator(".new").first.inner_text() == f"{HOSTILE} <b>"
    assert not chromium.locator("img").count() and asked == [path.as_uri()]


def test_a_file_from_the_first_release_opens(tmp_path):
    data = read(tmp_path / "nlu.yml", RASA)
    row = {"source": 0, "text": TEXTS[0], "confidence": 0.7, "decision": "accept", "edited": None}
    row["spans"] = [[13, 20, "account", None], [24, 32, "account", None]]

    def applied(**changes):
        (path := tmp_path / "a.json").write_text(
            json.dumps({"format": 1, "originals": "a8bc9ee821b5", "rows": [row | changes]})
        )
        return apply_decisions(read_decisions(path, data.examples), data, [])

    assert [span.role for span in applied()[0].example.spans] == ["from", "to"]
    with pytest.raises(UpsaError, match=r"'send it' .* edit or reject it"):
        applied(edited="send it")

"""Correcting, with a scripted writer and critic."""

import random
from itertools import pairwise

import pytest
from conftest import WORDS

import lightning_upsa
from lightning_upsa import cli
from lightning_upsa.models.drafting.protocol import NoDraft
from lightning_upsa.tasks.correct import Correct
from lightning_upsa.text.corrections import apply_corrections, units
from lightning_upsa.text.english.mistakes import corrections_of, objection


def correct(text, **options):
    return lightning_upsa.load().correct(text, **options)


def accepting(**chances):
    """Return a critic's script that goes by the word that an edit brings in."""
    return lambda pair: max(chances.get(word, 0) for word in pair.output.rstrip(".").split())


def test_each_correction_stands_on_its_own_evidence(writer, critic):
    text = "She have went to Okafr's colourful ofice to rebase it."
    writer.drafts = {text: ["She has gone to Okafor's colorful office to refuse it."]}
    critic.otherwise = accepting(has=0.9, gone=0.8, office=0.99, colorful=1)
    [result] = correct(text)
    assert result == "She has gone to Okafr's colourful office to rebase it."
    assert [(text[e.start : e.stop], result[e.new_start : e.new_stop], e.type, e.confidence) for e in result.edits] == [
        ("have", "has", "form", 0.9),
        ("went", "gone", "form", 0.8),
        ("ofice", "office", "spelling", pytest.approx(0.99**0.5)),  # the dictionary suggests it too
    ]
    assert result.confidence == pytest.approx(0.9 * 0.8 * 0.99**0.5)
    assert {"changes a name", "changes the dialect"} <= {rival.reason for rival in result.rivals}
    assert correct(text, min_confidence=0.95) == [text.replace("ofice", "office")]
    assert correct(text, n=2)[1] == result.replace("gone", "went")
    assert correct(text, keep="ofice") == [result.replace("office", "ofice")]


def test_edits_that_fail_alone_are_weighed_together(writer, critic):
    writer.drafts = {"This bag is belonging to me.": ["This bag belongs to me."]}
    critic.scores, critic.otherwise = {"This bag belongs to me.": 0.9}, lambda pair: 0.1
    [result] = correct("This bag is belonging to me.")
    assert (result, result.confidence, len(result.edits)) == ("This bag belongs to me.", 0.9, 1)
    assert {pair.output for pair in critic.seen} > {result, "This bag is belongs to me."}


def test_an_edit_beside_a_made_one_is_weighed_again_in_the_mended_text(writer, critic):
    text, half, whole = "Come to morrow after noon.", "Come tomorrow after noon.", "Come tomorrow afternoon."
    writer.drafts = {text: [whole]}
    critic.otherwise = lambda pair: 0.9 if (pair.source, pair.output) in ((text, half), (half, whole)) else 0.1
    assert correct(text) == [whole]
    critic.otherwise = lambda pair: 0.9 if pair.output == half else 0.1
    assert correct(text) == [half]


def test_each_edit_needs_the_least_confidence(writer, critic):
    (sure, further), text = Correct.floors, "She have two cat."
    writer.drafts = {text: ["She has two cats."]}
    for has, cats, expected in ((sure, further, "She has two cats."), (0.99, further - 0.01, "She has two cat.")):
        critic.otherwise = accepting(has=has, cats=cats)
        assert correct(text) == [expected]
    critic.otherwise = accepting(has=sure - 0.01, cats=sure - 0.01)
    assert [(result, result.changed, result.skipped) for result in correct(text)] == [(text, False, None)]


def test_what_one_pass_changed_the_next_reads_again(writer):
    writer.drafts = {"She have two cat.": ["She has two cat."], "She has two cat.": ["She has two cats."]}
    assert correct("She have two cat.") == ["She has two cats."]
    assert correct("She have two cat.", effort="quick") == ["She has two cat."]


def test_a_slip_that_the_writer_reads_past_is_still_weighed_but_not_in_code(writer, critic):
    critic.otherwise = accepting(receive=0.9)
    assert correct("Call `recieve` to <b>now</b> recieve it.") == ["Call `recieve` to <b>now</b> receive it."]


def test_a_sentence_that_the_writer_did_not_read_is_marked_even_if_a_slip_is_mended(writer, critic):
    writer.says(NoDraft("the writer did not finish"))
    critic.otherwise = accepting(receive=0.9)
    [result] = correct("She have to recieve it.")
    assert (result, result.skipped) == ("She have to receive it.", "the writer did not finish")


def test_check_exits_with_0_for_clean_1_for_findings_and_2_for_not_checked(writer, critic, tmp_path, capsys):
    writer.drafts = {"She have a cat.": ["She has a cat."], "It is odd.": [NoDraft("the writer did not finish")]}

    def check(*lines):
        (tmp_path / "in.txt").write_text("\n\n".join(lines))
        return cli.run(["correct", str(tmp_path / "in.txt"), "--check"]), *capsys.readouterr()

    assert check("It is fine.") == (0, "", "")
    assert check("It is fine.", "She have a cat.") == (1, f"{tmp_path}/in.txt:3:5: form: 'have' -> 'has' (0.90)\n", "")
    for unread in ("It is odd.", "word " * 200, "Perdí las llaves de mi casa ayer por la tarde."):
        status, _, err = check("She have a cat.", unread)
        assert status == 2 and err.startswith("upsa: error: not checked") and err.count("\n") == 1
    critic.otherwise = lambda pair: 1 / 0
    assert check("I will recieve it.")[:2] == (2, "")
    assert cli.run(["correct", str(tmp_path / "absent.txt"), "--check"]) == 2


def test_a_dialect_is_kept_unless_one_is_asked_for(writer):
    text = "We organised a colourful tour of Pearl Harbor at the center."
    assert correct(text) == [text]
    assert correct(text, dialect="american") == [text.replace("ised", "ized").replace("lour", "lor")]
    assert correct(text, dialect="british") == [text.replace("center", "centre")]


@pytest.mark.parametrize(
    ("source", "rewrite", "reason"),
    [
        ("It cant wait.", "It can't wait.", None),
        ("Zoë is here.", "Zoe is here.", "changes a word with an accent"),
        ("It is the harbour's wall.", "It is the harbor's wall.", "changes the dialect"),
        ("We need 12 eggs.", "We need 13 eggs.", "touches code, a number or a kept term"),
        ("We need eggs.", "We need 12 eggs.", "adds code or a number"),
        ("We need nine eggs.", "We need twelve eggs.", "changes a number"),
        ("We met Okafr.", "We met Okafor.", "changes a name"),
    ],
)
def test_what_a_correction_may_not_do(source, rewrite, reason):
    assert [objection(source, correction, []) for correction in corrections_of(source, rewrite)] == [reason]


def test_any_rewrite_comes_apart_into_corrections_that_make_it():
    rng, words = random.Random(0), [*WORDS, "don't", "Ann's", "cards"]
    for _ in range(300):
        old = [rng.choice(words) for _ in range(rng.randint(1, 9))]
        new = [word for one in old for word in rng.choice([[one]] * 4 + [[], [one, rng.choice(words)], ["cook"]])]
        source, rewrite = (" ".join(["so", *side]).replace(" ,", ",") + "." for side in (old, new))
        corrections = corrections_of(source, rewrite)
        assert [unit.text for unit in units(apply_corrections(source, corrections))] == [
            unit.text for unit in units(rewrite)
        ]
        assert all(a.stop <= b.start for a, b in pairwise(corrections))


def test_a_colon_that_opens_a_list_stays(writer, critic):
    writer.says("These are good defaults.")
    critic.otherwise = lambda pair: 0.9
    assert lightning_upsa.load().correct("These is good defaults:") == ["These are good defaults:"]

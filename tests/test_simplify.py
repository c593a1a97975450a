"""Simplifying, with a scripted writer and critic."""

import pytest

import lightning_upsa

TEXT = "The committee subsequently purchased 12 additional computers for the library in Leeds."
PLAIN = "The group then bought 12 more computers for the library in Leeds."


def simplify(text=TEXT, **options):
    return lightning_upsa.load(config={"critic": {"steps": 0, "sure": 1}}).simplify(text, **options)


@pytest.mark.parametrize(
    ("draft", "reason", "even_with_omissions"),
    [
        (PLAIN.replace("12 ", ""), "loses 12", False),
        (PLAIN.replace(" in Leeds", ""), 'does not keep "Leeds"', False),
        (PLAIN.replace("Leeds", "York"), "adds York", True),
        (TEXT.replace("library", "municipal establishment"), "is no simpler", True),
    ],
)
def test_what_a_simplification_must_keep(writer, draft, reason, even_with_omissions):
    writer.says(draft)
    [result] = simplify()
    assert result == TEXT and result.skipped and {rival.reason for rival in result.rivals} == {reason}
    assert simplify(allow_omissions=True) == [TEXT if even_with_omissions else draft]


def test_of_two_that_are_as_safe_the_plainer_wins(writer):
    writer.says(TEXT.replace("purchased", "bought"), PLAIN)
    assert simplify() == [PLAIN]


def test_a_text_that_is_easy_enough_needs_no_change(writer):
    for text, options in (("The cat sat on the mat.", {}), (TEXT, {"grade": 18})):
        assert [(one, one.changed, one.skipped) for one in simplify(text, **options)] == [(text, False, None)]
    assert not writer.seen


def test_work_goes_on_until_the_grade_is_met(writer):
    easy = "The group then got 12 more. They are for Leeds."
    writer.says(PLAIN, easy)
    rewriter = lightning_upsa.load(config={"critic": {"steps": 0, "sure": 0.5}})
    assert [rewriter.simplify(TEXT, grade=grade)[0] for grade in (None, 2)] == [PLAIN, easy]


def test_a_search_over_words_cannot_aim_at_a_grade():
    with pytest.raises(lightning_upsa.UpsaError, match="needs a writer"):
        lightning_upsa.load(config={"method": "word-search"}).simplify(TEXT, grade=5)

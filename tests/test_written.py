"""Correcting, simplifying, summarizing and composing with a writer: the real constraints and critics, and a mock."""

import json
import math
import random

import pytest
import sacrebleu
from conftest import WORDS

import lightning_upsa
from lightning_upsa.config.efforts import NEW_WORK
from lightning_upsa.english.amounts import qualified_like
from lightning_upsa.english.keywords import Wanted
from lightning_upsa.english.languages import is_foreign
from lightning_upsa.english.mistakes import mends_of, objection
from lightning_upsa.metrics.bleu import corpus_bleu
from lightning_upsa.objective.constraints import Constraints
from lightning_upsa.objective.faithfulness import broken_simplification, broken_summary, dated_like, trimmed
from lightning_upsa.proposers.steering import Cover, Shorten
from lightning_upsa.runs.configuring import configure
from lightning_upsa.text.layout import split
from lightning_upsa.text.mends import mended, units

NOTICE = "Unless payment is received by 5 March, Acme will not renew the subscription for a period of 30 days."
NEWS = "Sales rose 5% and costs fell 3%, but the regulator said that it would not approve the merger before the summer."


@pytest.fixture
def given(shelf, endpoint):
    """A rewriter whose writer has just these drafts for each text."""

    def load(drafts, **settings):
        endpoint.drafts |= drafts
        mock = {"effort": "standard", "endpoint.url": endpoint.url, "writer.model": "mock", "critic.sure": 1}
        rewriter = lightning_upsa.load(config=[mock, settings])
        rewriter._shelf = shelf
        return rewriter

    return load


def test_each_correction_stands_on_its_own_evidence(given):
    text = "She have went to Okafr's colourful ofice to rebase it."
    [result] = given({text: ["She has gone to Okafor's colorful office to refuse it."]}).correct(text)
    assert result == "She has gone to Okafr's colourful office to rebase it."
    assert [(text[e.start : e.stop], result[e.new_start : e.new_stop], e.type) for e in result.edits] == [
        ("have", "has", "form"),
        ("went", "gone", "form"),
        ("ofice", "office", "spelling"),
    ]
    assert result.confidence == pytest.approx(math.prod(edit.confidence for edit in result.edits))
    assert {"changes a name", "changes the dialect"} <= {rival.reason for rival in result.rivals}
    assert given({}).correct(text, min_confidence=1) == [text]


@pytest.mark.parametrize(
    ("source", "rewrite", "reason"),
    [
        ("We will not go if they do not pay.", "We will go if they do not pay.", "changes a negation"),
        ("I do not know nothing.", "I do not know anything.", None),
        ("It can't wait.", "It cannot wait.", "is a matter of taste"),
        ("Zoë is here.", "Zoe is here.", "changes a word with an accent"),
        ("I wish for the health of my teacher.", "I wish for the health.", "leaves words out"),
        ("It is here!", "It is here.", "is a matter of taste"),
        ("It is the harbour's wall.", "It is the harbor's wall.", "changes the dialect"),
        ("It cant wait.", "It can't wait.", None),
    ],
)
def test_what_a_correction_may_not_do(source, rewrite, reason):
    assert [objection(source, mend, []) for mend in mends_of(source, rewrite)] == [reason]


def test_a_dialect_is_kept_unless_one_is_asked_for(given):
    text = "We organised a colourful tour of Pearl Harbor at the center."
    rewriter = given({})
    assert rewriter.correct(text) == [text]
    assert rewriter.correct(text, dialect="american") == [text.replace("ised", "ized").replace("lour", "lor")]
    assert rewriter.correct(text, dialect="british") == [text.replace("center", "centre")]


def test_a_degree_ends_no_sentence():
    text = "He holds a Ph.D. in finance."
    assert [piece.text for piece in split(text)] == [text]


def test_another_language_is_left_alone_with_a_warning(given, endpoint, caplog):
    text = "Perdí las llaves de mi casa ayer por la tarde."
    assert given({}).correct(text) == [text] and "another language" in caplog.text and not endpoint.seen
    assert not any(map(is_foreign, ["i recieved two leter from my freind", "Kubectl rollout undo", "Ana met José."]))


def test_any_rewrite_comes_apart_into_corrections_that_make_it():
    rng, words = random.Random(0), [*WORDS, "don't", "Ann's", "cards"]
    for _ in range(300):
        old = [rng.choice(words) for _ in range(rng.randint(1, 9))]
        new = [word for one in old for word in rng.choice([[one]] * 4 + [[], [one, rng.choice(words)], ["cook"]])]
        source, rewrite = (" ".join(["so", *side]).replace(" ,", ",") + "." for side in (old, new))
        mends = mends_of(source, rewrite)
        assert [unit.text for unit in units(mended(source, mends))] == [unit.text for unit in units(rewrite)]
        assert all(a.stop <= b.start for a, b in zip(mends, mends[1:], strict=False))  # noqa: RUF007


@pytest.mark.parametrize(
    ("text", "reason", "even_with_omissions"),
    [
        ("If you do not pay by 5 March, Acme will not renew it for 30 days.", None, False),
        ("If you do not pay soon, Acme will not renew it for 30 days.", "loses 5", False),
        ("If you do not pay by 5 April, Acme will not renew it for 30 days.", "adds the name April", True),
        ("If you do not pay by 5 March, Acme will not renew it for 30 weeks.", "changes the unit of 30", False),
        ("If you do not pay by 5 March, we will not renew it for 30 days.", 'does not keep "Acme"', False),
        ("Pay by 5 March. Acme will not renew it for 30 days.", "loses a condition", False),
        ("If you pay by 5 March, Acme will renew it for 30 days.", "loses a negation", True),
    ],
)
def test_what_a_simplification_must_keep(text, reason, even_with_omissions):
    assert broken_simplification(Constraints(NOTICE), text, omissions=False) == reason
    assert broken_simplification(Constraints(NOTICE), text, omissions=True) == (reason if even_with_omissions else None)


def test_simplifying_keeps_the_facts_and_aims_at_a_grade(given, endpoint):
    text = "The committee subsequently purchased 12 additional computers for the library in Leeds."
    kept = "The committee later bought 12 more computers for the library in Leeds."
    short = "The group later bought more computers."
    rewriter = given({text: [short, kept]})
    assert rewriter.simplify(text) == [kept] and short in rewriter.simplify(text, n=3, allow_omissions=True)
    endpoint.seen.clear()
    assert rewriter.simplify(text, grade=18) == [text] and not endpoint.seen
    with pytest.raises(lightning_upsa.UpsaError, match="needs a writer"):
        rewriter.simplify(text, grade=5, effort="quick")
    assert dated_like("Pay by 5 May or June 1.", "Pay by May 5th or 1 June.") == "Pay by 5 May or June 1."
    assert dated_like("From 1 May at 9.30.", "It starts from May at 9:30.") == "It starts from 1 May at 9.30."


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Sales rose 5%.", None),
        ("The regulator rejects the merger.", None),
        ("The regulator will approve the merger.", "loses a negation"),
        ("Sales rose 3%.", "moves the number 3%"),
        ("Sales rose 8%.", "adds 8%"),
        ("Sales at Acme rose.", "adds the name Acme"),
        ("Sales rose and costs fell, but the", "is broken off"),
        ("The regulator will not approve the merger before summer.", "has over 7 words"),
    ],
)
def test_what_a_summary_may_not_do(text, reason):
    assert broken_summary(Constraints(NEWS), text, 7) == reason


@pytest.mark.parametrize(
    ("source", "draft", "mended"),
    [
        ("Fast for a minimum of eight hours.", "Do not eat for eight hours.", "Do not eat for at least eight hours."),
        ("It costs approximately $1,200.", "You pay $1,200.", "You pay about $1,200."),
        ("It costs approximately $1,200.", "You pay some $1,200.", "You pay some $1,200."),
        ("You must be at least 18.", "You cannot be under 18.", "You cannot be under 18."),
    ],
)
def test_an_amount_gets_its_qualifier_back(source, draft, mended):
    assert qualified_like(source, draft) == mended


def test_a_limit_a_range_or_an_exception_is_not_lost():
    closed = Constraints("The road is closed to all vehicles other than the buses.")
    assert broken_simplification(closed, "The road is shut to all cars.", False) == "loses the exception for buses"
    assert not broken_simplification(closed, "The road is shut to all but buses.", False)
    source = Constraints("Claims in excess of $250 are paid between 3 and 5 days later.")
    assert "$250" in broken_simplification(source, "Claims of $250 are paid between 3 and 5 days later.", False)
    assert broken_simplification(source, "Claims over $250 are paid between 5 and 3 days later.", False)
    assert not broken_simplification(source, "Claims over $250 are paid between 3 and 5 days later.", False)


@pytest.mark.parametrize(
    ("source", "text", "reason"),
    [
        ("Take no more than 4 tablets.", "Take at least 4 tablets.", "turns the limit of 4 round"),
        ("Take no more than 4 tablets.", "Take more than 4 tablets.", "turns the limit of 4 round"),
        ("Take no more than 4 tablets.", "Take up to 4 tablets.", None),
        ("Do not exceed 4 tablets.", "Do not take more than 4 tablets.", None),
        ("Sales grew threefold.", "Sales grew three times.", None),
        ("Sales grew by sixteen points.", "Sales grew by sixteen or six points.", "adds six"),
        ("It provided for payment to a clerk.", "It let a clerk be paid.", None),
        ("If you are ill, you must notify us.", "You must tell us.", "loses a condition"),
        ("Unless you remit payment, we will end it.", "If you pay, we will end it.", "turns a condition round"),
        ("Unless you remit payment, we will end it.", "If you do not pay, we will end it.", None),
        ("It did not cure them, and it is not cheap.", "It cured them but is not cheap.", "loses a negation"),
    ],
)
def test_nothing_is_turned_round(source, text, reason):
    assert broken_simplification(Constraints(source), text, omissions=False) == reason


def test_a_summary_is_not_trimmed_to_a_fragment_or_to_half_a_contrast():
    for text in (
        "Flights to Paris, Beijing and Rome were cancelled.",
        "The vote, including abstentions, was held on Monday.",
        "The board approved the merger, but regulators blocked it.",
    ):
        assert trimmed(text, 6) == text


def test_a_long_summary_loses_whole_clauses_and_a_false_one_gives_way_to_the_source(given):
    text = "The bridge will close in May. Engineers found deep cracks in two of its old supports last winter."
    long = "The bridge will close in May, because engineers found deep cracks in two supports."
    assert given({text: [long]}).summarize(text, words=9) == ["The bridge will close in May."]
    [found] = given({text: ["The bridge will not close in June."]}).summarize(text, words=9)
    assert found == "The bridge will close in May." and found.edits[0].proposer == "excerpt"


def test_a_summary_is_a_sentence_or_a_headline(given):
    rewriter = given({NEWS: ["The regulator will approve the merger.", "the regulator will not approve the merger"]})
    assert rewriter.summarize(NEWS, words=7) == ["The regulator will not approve the merger."]
    assert rewriter.summarize(NEWS, words=7, style="headline") == ["The regulator will not approve the merger"]
    assert rewriter.summarize("It is short, he said.", words=7) == ["It is short, he said."]


def test_words_bound_the_summary_of_a_whole_document(given, endpoint):
    rng = random.Random(0)
    things, places = "library school bridge market clinic".split(), "river station park hill coast".split()  # noqa: SIM905
    lines = [f"The {rng.choice(things)} near the {rng.choice(places)} will close on day {day}." for day in range(150)]
    endpoint.otherwise = lambda text: text.partition(". ")[0]
    [summary] = given({}, writer={"drafts": 1}).summarize(" ".join(lines), words=70)
    places = [lines.index(line + ".") for line in summary.removesuffix(".").split(". ")]
    assert [place // 50 for place in places] == [0, 1, 2] and len(summary.split()) <= 70
    assert all(len(seen.body["messages"][-1]["content"].split()) < 160 for seen in endpoint.seen)


def test_a_composition_may_inflect_and_reorder_unless_it_is_told_not_to(given):
    free, ordered = "A farmer rode a horse.", "He rides a horse to the farmer."
    exact = "I ride a horse to the farmer."
    rewriter = given({"ride, horse, farmer": ["A farmer rode a bike.", free, ordered, exact]})
    assert free in rewriter.compose("ride horse farmer", n=3)
    assert {*rewriter.compose("ride horse farmer", n=3, ordered=True)} <= {ordered, exact}
    assert rewriter.compose("ride horse farmer", n=3, exact=True) == [exact]
    assert Wanted("New York, child, ground").missing("The children grind in new york") == ["ground"]


def test_the_search_over_words_is_the_last_resort(given):
    [found] = given({"card, Oslo": ["No such thing."]}, search={"steps": 6}).compose("card, Oslo")
    assert "card" in found.lower() and "Oslo" in found and found.changed


def test_steering_holds_a_summary_to_its_length_and_a_composition_to_its_keywords():
    shorten, cover = Shorten(Constraints(NEWS), 3), Cover(Wanted("ride horse"), 0)
    assert shorten.bias("Sales rose 5%", "Sales rose 5% and") < shorten.bias("Sales rose 5%", "Sales rose 5%.")
    assert shorten.bias("Sales", "Sales soared") < shorten.bias("Sales", "Sales rose") == 0
    assert cover.ending("I ride") == cover.bias("I ride", "I ride.") == -math.inf < cover.ending("I rode a horse.")
    assert cover.bias("I", "I rode") > cover.bias("I", "I saw") == 0
    assert len({Cover(Wanted("ride horse"), seed).bias("I", "I saw") for seed in range(4)}) == 4


def test_tuning_a_search_over_words_asks_for_that_search(monkeypatch):
    monkeypatch.setitem(NEW_WORK, "effort", "standard")
    tuned = {"search.rule": "sampling"}
    layers = ([], ["compose"], [{"compose.exact": True}], [tuned], [tuned | {"effort": "best"}])
    assert [configure(None, own, "compose").effort for own in layers] == [*["standard"] * 3, "quick", "best"]


def test_corpus_bleu_is_sacrebleus():
    rng = random.Random(0)
    outputs, *others = ([" ".join(rng.choices(WORDS[:4], k=rng.randint(2, 12))) for _ in range(30)] for _ in range(3))
    pooled = corpus_bleu(outputs, list(zip(*others, strict=True)))
    assert pooled.score(pooled.counts.mean(0)) == pytest.approx(sacrebleu.corpus_bleu(outputs, others).score)


def test_no_correct_case_is_damaged_by_the_dictionarys_suspects(given, shared):
    cases = [case for line in (shared / "cases.jsonl").open() if (case := json.loads(line)).get("same")]
    texts = [case["text"] for case in cases]
    assert len(texts) > 5 and given({}).correct(texts) == [[text] for text in texts]

"""The exact guards, and the stand-ins for what a model should not touch. The sentences are model-written."""

import json
import random

import pytest
import regex

from lightning_upsa.objective.guards import Guards
from lightning_upsa.text.english.protected import term_patterns
from lightning_upsa.text.english.stand_ins import StandIns
from lightning_upsa.text.tokens import is_word

SOUND = [
    ("How do I renew my passport in Oslo?", "What is the best way to get my passport renewed in Oslo?"),
    ("switch off the hall light", "could you turn the light in the hall off"),
    ("find me a table for six tonight", "I'd like a table for six this evening"),
    ("Can you send the file to Anna?", "Please forward the file to Anna."),
    ("We don't ship on Sundays.", "On Sundays we do not send anything out."),
    ("I can't open the app.", "I am unable to launch the application."),
    ("The seat is not available.", "The seat is unavailable."),
    ("Move $40 from checking to savings.", "Transfer $40 to savings from checking."),
    ("The trial lasts 30 days.", "It is a 30-day trial."),
    ("Storms delayed the ferry to Bergen by two hours.", "The Bergen ferry ran two hours late because of storms."),
    ("Marta thanked Jonas.", "Jonas was thanked by Marta."),
    ("Tea and coffee are served at noon.", "Coffee and tea are offered at midday."),
    ("Director Ana Ruiz made the film.", "The film was made by director Ana Ruiz."),
    ("play yellow by coldplay", "i want to hear yellow by coldplay"),
    ("my screen froze, what should i do", "how do i deal with my frozen screen"),
    ("when will i recieve my card", "how soon will i receive my card"),
    ("Click <b>Save</b> before you leave.", "Before leaving, click <b>Save</b>."),
    ("<p>The shop opens at 9.</p>", "<p>At 9, the store opens.</p>"),
    ("It needs the Senate and the House.", "Both the House and the Senate must agree."),
    ("Open Safari first.", "Start by launching Safari."),
    ("Dear Anna, we are late.", "Hi Anna, we're running behind."),
    ("Why is the fee so high?", "Can you tell me why the fee is so steep?"),
]
BROKEN = [
    ("Close the door.", " ", "is empty"),
    ("Close the door.", "Shut the door.\nOpen it.", "adds a line"),
    ("Close the door (gently).", "Shut the door (gently.", "leaves a bracket or quotation open"),
    ("Bring 12 eggs.", "Bring some eggs.", "loses 12"),
    ("Bring some eggs.", "Bring 12 eggs.", "adds 12"),
    ("It costs $5.", "It costs €5.", "adds €5"),
    ("Bring eleven eggs.", "Bring twelve eggs.", "adds twelve"),
    ("Wait ten more minutes.", "Wait ten more hours.", "changes the unit of ten"),
    ("Wait one hour.", "Wait one day.", "changes the unit of one"),
    ("It is 5 kilometres away.", "It is 5 miles off.", "changes the unit of 5"),
    ("Open src/main.py now.", "Open lib/main.py now.", "adds lib/main.py"),
    ("Greet {name} and thank {name}.", "Greet and thank {name}.", "loses {name}"),
    ("Greet and thank {name}.", "Greet {name} and thank {name}.", "repeats {name}"),
    ("Pass --force to it.", "Pass force to it.", "loses --force"),
    ("I am tired 😴", "I am sleepy", "loses 😴"),
    ("Run <code>make it so</code> now.", "Run <code>do it so</code> now.", "adds <code>do it so</code>"),
    ("Press <b>Go</b> or <i>Stop</i>.", "Press <i>Stop</i> or <b>Go</b>.", "reorders the tags"),
    ("The captain was hurt.", "Captain Duncan was hurt.", "adds Duncan"),
    ("Water is scarce.", "Kenya is dry.", "adds Kenya"),
    ("She joined the Bank of England.", "She joined England's Bank.", 'does not keep "Bank of England"'),
    ("I read Gone with the Wind.", "I read Gone in the Wind.", 'does not keep "Gone with the Wind"'),
    ("New York is large.", "York is big.", 'does not keep "New"'),
    ("find a job in portugal", "find work in spain", 'does not keep "portugal"'),
    ('He said "go home" twice.', 'He said "leave" two times.', 'does not keep "go home"'),
    ("Why is it not working?", "Why isn't it working?", 'does not keep "not"'),
    ("Convert euros to dollars.", "Change euros into dollars.", 'does not keep "euros to dollars"'),
]
DETAILS = ["Ana Ruiz", "Oslo", "3.9.18", "$1,250.50", "XK-77-b", "{name}", "%s", "https://example.com/a?b=1", "`ls -l`"]
DETAILS += ["東京", "🙂", "C:\\big\\start", "<b>Save</b>", "a@b.org", "--force", "nine", "45", "user_id"]
PLAIN = ["the", "red", "box", "went", "with", "our", "old", "van", "and", "then"]


def messy(rng):
    """Return words, markup, marks and any characters, with or without spaces between them."""
    noise = ["".join(chr(rng.randrange(rng.choice([128, 0x3000, 0xD000]))) for _ in range(3)) for _ in range(2)]
    noise = [regex.sub(r"\p{No}", "", one) for one in noise]  # `re` and `regex` differ on whether ½ is part of a word
    pieces = [*PLAIN, *rng.sample(DETAILS, 3) * 2, *noise, "X1", "x2", "X01", *rng.sample("\"'()<>{}`?._\n\t“”İß", 4)]
    return "".join(one + rng.choice([" ", " ", " ", "", "  "]) for one in rng.choices(pieces, k=rng.randrange(12)))


@pytest.mark.parametrize(("source", "candidate"), SOUND)
def test_a_sound_paraphrase_passes(source, candidate):
    assert Guards(source).paraphrase(candidate) is None


@pytest.mark.parametrize(("source", "candidate", "reason"), BROKEN)
def test_a_fault_is_named(source, candidate, reason):
    assert Guards(source).paraphrase(candidate) == reason


def test_terms_are_whole_words_in_any_case_and_stay_as_typed():
    guards = Guards("Gift card sales help the cart.", keep=["gift CARD", "art", ""])
    assert guards.terms == ["Gift card"]
    assert guards.paraphrase("Gift card purchases help the basket.") is None
    assert (
        guards.paraphrase("Gift cards help the cart.") == guards.partial("Sales help.") == 'does not keep "Gift card"'
    )


def test_any_source_passes_its_own_guards():
    rng = random.Random(0)
    for source in filter(is_word, (messy(rng) for _ in range(600))):
        guards = Guards(source, keep=source.split()[:1])
        assert guards.paraphrase(source) is guards.partial(source) is None, source


def test_a_detail_may_move_and_only_a_summary_may_lose_it_and_nothing_may_add_one():
    rng = random.Random(0)
    for _ in range(300):
        one, two, other = rng.sample(DETAILS, 3)

        def sentence(*details):
            return f"We sent {' '.join(f'{rng.choice(PLAIN)} {detail} box' for detail in details)} there."

        guards = Guards(source := sentence(one, two))
        assert guards.complete(sentence(two, one)) is guards.partial(sentence(one)) is None, source
        assert guards.complete(sentence(one)) and guards.paraphrase(sentence(one)), source
        added = sentence(one, two, other)
        assert guards.complete(added) and guards.partial(added), added
        assert Guards(source, keep=[two]).partial(sentence(one)), source


def test_the_hard_inputs_strings_cannot_be_lost(shared):
    for case in map(json.loads, (shared / "hard-inputs.jsonl").read_text("utf-8").splitlines()):
        for string in case["keep"] * (case["kind"] != "near word"):  # a sense is the critic's
            assert Guards(case["text"]).paraphrase(case["text"].replace(string, "thing")), string


@pytest.mark.parametrize("elements", [True, False])
def test_whatever_is_hidden_is_shown_as_it_was(elements):
    rng, changed = random.Random(elements), 0
    for source in (messy(rng) for _ in range(1500)):
        mask = StandIns(source, elements, term_patterns(rng.sample(PLAIN, rng.randrange(2))))
        hidden = mask.hide(source)
        assert mask.show(hidden) == source, hidden
        assert not regex.search(r"https|\{name\}|[東🙂]", hidden)
        changed += hidden != source
    assert changed > 900


def test_stand_ins_follow_a_draft_that_moves_them():
    mask = StandIns(source := "Mail {name} at a@b.org, then click <b>Save all</b> for {name}.")
    assert mask.hide(source) == "Mail X1 at X2, then click X3 for X1."
    assert mask.show("Click x3, and use X2 for X1 or X9.") == "Click <b>Save all</b>, and use a@b.org for {name} or X9."
    assert mask.hide("Use a@b.org, not c@d.org.") == "Use X2, not c@d.org."
    assert StandIns(source, elements=False).hide(source) == "Mail X1 at X2, then click X3 Save all X4 for X1."

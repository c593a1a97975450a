"""The hard constraints on free paraphrases. The sentences are model-written."""

import csv
import json
import random
import time

import pytest

from lightning_upsa.objective.constraints import Constraints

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
    ("Why is the fee so high?", "Can you tell me why the fee is so steep?"),
]
BROKEN = [
    ("Close the door.", " ", "is empty"),
    ("Close the door.", "Shut the door.\nOpen it.", "adds a line"),
    ("Close the door.", "Paraphrase: shut the door.", "adds a label"),
    ("Close the door and the gate.", "Shut the door and the", "is broken off"),
    ("We hope to leave soon.", "We are hoping to", "is broken off"),
    ("Close the door (gently).", "Shut the door (gently.", "leaves a bracket or quotation open"),
    ("Close the door.", "Close the door " + "and then close it again " * 3, "is far longer"),
    ("The old bridge over the river was closed for repairs last spring.", "It closed.", "is far shorter"),
    ("Bring 12 eggs.", "Bring some eggs.", "loses the number 12"),
    ("Bring some eggs.", "Bring 12 eggs.", "adds the number 12"),
    ("It costs $5.", "It costs €5.", "loses $5"),
    ("Bring eleven eggs.", "Bring twelve eggs.", "loses the number eleven"),
    ("Wait ten more minutes.", "Wait ten more hours.", "changes the unit of ten"),
    ("Wait one hour.", "Wait one day.", "changes the unit of one"),
    ("Open src/main.py now.", "Open lib/main.py now.", "loses src/main.py"),
    ("Greet {name} and thank {name}.", "Greet and thank {name}.", "loses {name}"),
    ("Pass --force to it.", "Pass force to it.", "loses --force"),
    ("I am tired 😴", "I am sleepy", "loses 😴"),
    ("Run <code>make it so</code> now.", "Run <code>do it so</code> now.", "loses <code>make it so</code>"),
    ("Press <b>Go</b> or <i>Stop</i>.", "Press <i>Stop</i> or <b>Go</b>.", "reorders the tags"),
    ("The captain was hurt.", "Captain Duncan was hurt.", "adds the name Duncan"),
    ("Water is scarce.", "Kenya is dry.", "adds the name Kenya"),
    ("She joined the Bank of England.", "She joined England's Bank.", 'does not keep "Bank of England"'),
    ("I read Gone with the Wind.", "I read Gone in the Wind.", 'does not keep "Gone with the Wind"'),
    ("New York is large.", "York is big.", 'does not keep "New"'),
    ("find a job in portugal", "find work in spain", 'does not keep "portugal"'),
    ("play hello by adele", "play hi by adele", 'does not keep "hello"'),
    ("play the song cold water", "play the song chilly water", 'does not keep "cold water"'),
    ("add big sky to my road trip playlist", "put big sky on my travel playlist", 'does not keep "road trip"'),
    ('He said "go home" twice.', 'He said "leave" two times.', 'does not keep "go home"'),
    ("The door is locked.", "The door isn't locked.", "adds a negation"),
    ("I was unable to pay.", "I was able to pay.", "loses a negation"),
    ("The card was declined.", "The card was not declined.", "adds a negation"),
    ("The road is unsafe.", "The street is safe.", "confuses safe with unsafe"),
    ("Why is it not working?", "Why isn't it working?", 'does not keep "not"'),
    ("Fly from Rome to Oslo.", "Fly to Rome from Oslo.", 'turns "from rome" into "to rome"'),
    ("Convert euros to dollars.", "Change euros into dollars.", 'does not keep "euros to dollars"'),
    ("Marta thanked Jonas.", "Jonas thanked Marta.", "swaps marta and jonas"),
    ("I paid you.", "You paid me.", "swaps I and you"),
    ("Cancel my order.", "Cancel your order.", 'loses "I"'),
    ("We moved the desk.", "I moved the desk.", 'loses "we"'),
    ("Can I get a refund?", "Can you get a refund?", 'turns "I" into "you"'),
    ("Set an alarm.", "Set your alarm.", 'brings in "you"'),
    ("The desk was moved.", "We moved the desk.", 'brings in "we"'),
    ("skip this song", "this song is skipped", "turns a request into a statement"),
    ("where is the station", "the station is nearby", "turns a question into a statement"),
    ("The shop is open.", "Is the shop open?", "turns a statement into a question"),
    ("How do I reset my password?", "Can you reset my password?", "turns a question into a request"),
    ("Why is ice slippery?", "Why is ice slick? It melts.", "answers the question"),
]


@pytest.mark.parametrize(("source", "candidate"), SOUND)
def test_a_sound_paraphrase_passes(source, candidate):
    assert Constraints(source).broken(candidate) is None


@pytest.mark.parametrize(("source", "candidate", "reason"), BROKEN)
def test_a_fault_is_named(source, candidate, reason):
    assert Constraints(source).broken(candidate) == reason


def test_terms_are_whole_words_in_any_case_and_stay_as_typed():
    constraints = Constraints("Gift card sales help the cart.", keep=["gift CARD", "art", ""])
    assert constraints.literals == ["Gift card"]
    assert constraints.broken("Gift card purchases help the basket.") is None
    assert constraints.broken("Gift cards help the cart.") == 'does not keep "Gift card"'


def test_literals_come_in_order_and_leave_out_what_may_change_case():
    assert Constraints("Two friends sent $5 to Ana Ruiz at a@b.org.").literals == ["$5", "Ana Ruiz", "a@b.org"]


def test_a_very_long_word_is_read_quickly():
    start = time.process_time()
    assert Constraints("x" * 4000).broken("x" * 3999)
    assert time.process_time() - start < 10


def test_the_source_passes_and_whatever_passes_holds_the_literals():
    rng = random.Random(0)
    pieces = [word for row in SOUND + BROKEN for word in row[0].split()] + list("\"'()<>{}`?.\n\t“”İß")
    for _ in range(600):
        noise = ["".join(chr(rng.randrange(rng.choice([128, 0x3000, 0x1FB00]))) for _ in range(3)) for _ in range(4)]
        words = rng.sample(rng.sample(pieces, 12) + noise, rng.randrange(10))
        source = rng.choice([" ", " ", ""]).join(words)
        constraints = Constraints(source, keep=words[:1])
        assert constraints.broken(source) is None, source
        candidate = " ".join(rng.choice([word] * 6 + [word.upper(), word.lower(), ""]) for word in words)
        assert constraints.broken(candidate) or all(string in candidate for string in constraints.literals), source


def test_the_hard_inputs_strings_are_literals(shared):
    lines = [
        line for name in ("hard-inputs", "cases") for line in (shared / f"{name}.jsonl").read_text("utf-8").splitlines()
    ]
    for case in map(json.loads, lines):
        if case.get("verb", "paraphrase") == "paraphrase" and case["kind"] != "near word":  # a sense is the critic's
            literals = Constraints(case["text"]).literals
            for string in case.get("keep", []) + case.get("has", []):
                assert any(string in literal for literal in literals), case


def test_few_good_paraphrases_are_refused_and_many_wrong_ones(shared):
    with (shared / "everyday" / "labels.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))

    def refused(label):
        reasons = [Constraints(row["source"]).broken(row["candidate"]) for row in rows if row["label"] == label]
        return sum(map(bool, reasons)) / len(reasons)

    assert refused("good") < 0.06 and refused("wrong") > 0.33

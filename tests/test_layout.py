import csv
import itertools
import random
import textwrap

import pytest

from lightning_upsa.text.english.protected import term_patterns
from lightning_upsa.text.layout import passages, split
from lightning_upsa.text.sentences import MAX_LINES

SENTENCES = [
    "The ferry to the island leaves from the north pier every morning at seven.",
    "Dr. Okafor, who runs the clinic there, usually takes it with her two dogs.",
    "If the wind is too strong, passengers are asked to wait in the old customs house.",
    "Nobody minds.",
]
PROSE = " ".join(SENTENCES)
WRAPPED = textwrap.fill(PROSE, 50)


def rewrite(text, change=str.upper, kept=()):
    for piece in reversed(split(text, kept)):
        text = text[: piece.start] + piece.fit(change(piece.text)) + text[piece.stop :]
    return text


def texts(text):
    """The pieces, which are the same whether the text comes whole or as a file's lines."""
    found = [piece.text for piece in split(text)]
    assert [piece.text for run in passages(text.split("\n")) for piece in split("\n".join(run))] == found
    return found


@pytest.mark.parametrize("width", [30, 40, 60, 72, 100])
@pytest.mark.parametrize(
    ("first", "margin", "end"),
    [("", "", "\n"), ("", "", " \r\n"), ("> > ", "> > ", "\n"), ("- ", "  ", "\n"), ("    ", "", "\n")],
)
def test_wrapped_sentences_are_whole_and_go_back_into_their_lines(width, first, margin, end):
    text = end.join(textwrap.wrap(PROSE, width, initial_indent=first, subsequent_indent=margin))
    assert texts(text) == SENTENCES
    new = rewrite(text, lambda sentence: sentence.replace(" the ", " that one "))
    assert new.replace(end + margin, " ") == first + PROSE.replace(" the ", " that one ")
    assert new.count(end + margin) == text.count("\n") and max(map(len, new.splitlines())) < 1.3 * width


@pytest.mark.parametrize(
    "text",
    [
        "turn off the lights in the hall\nplay something calm for dinner\nwhat is the weather in porto",
        "where is this parcel coming from\nwho should i send the invoice to\nis the shop open on sundays?",
        "Is there a charge for sending money\nwhy did you take two euros?",
        "My new card has still not arrived\nWhy was I charged twice for this?",
        "- bring a warm coat and a pair of boots\n- leave the keys with the neighbour.",
        "- Bring a warm coat and a pair of boots\nthen leave the keys next door.",
        "# What to bring along on the first day\nboots are a must.",
        "| Coat | keeps you warm on the |\n| boots | keep you dry. |",
        "Name\tthe thing that you bring\nboots\tkeep you dry.",
        "<li>Bring a warm coat and the</li>\n<li>boots too.</li>",
        "> Bring a warm coat and a pair of\nboots are no use.",
    ],
)
def test_lines_that_stand_alone(text):
    assert list(passages(text.split("\n"))) == [[line] for line in text.split("\n")]
    assert len(texts(text)) == text.count("\n") + 1


def test_a_plain_heading_is_not_joined_to_its_paragraph():
    assert texts(f"Getting there\n{WRAPPED}\n\n{WRAPPED}") == ["Getting there", *SENTENCES, *SENTENCES]


def test_real_utterances_are_never_joined(shared):
    for name, column in [("snips/test.tsv", 1), ("headlines/test.tsv", 1), ("everyday/sentences.tsv", 1)]:
        lines = [line.split("\t")[column] for line in (shared / name).read_text().splitlines()]
        assert max(map(len, passages(lines))) == 1
    with (shared / "banking77/test.csv").open() as file:
        assert max(map(len, passages(row[0].strip() for row in csv.reader(file)))) == 1


def test_a_break_inside_a_kept_term_or_code_stays_there_and_none_enters():
    kept = term_patterns(["gift card", "top up"])
    text = "You can always pay for it with a gift\ncard if you top up with <code>pay\n  now</code> first."
    (piece,) = split(text, kept)
    assert piece.text == "You can always pay for it with a gift card if you top up with <code>pay now</code> first."
    new = piece.fit("Run <code>pay now</code> to top up, and a gift card will do.")
    assert new == "Run <code>pay\n  now</code> to top up, and a gift\ncard will do."
    (piece,) = split("You can always pay for all of it\nwith the money that you top up.", kept)
    assert "top up" in piece.fit("You may just top up and pay so.")


def test_a_short_rewrite_still_fills_every_line():
    assert split(textwrap.fill(SENTENCES[0], 30))[0].fit("Seven.") == "Seven.\n\n"


@pytest.mark.parametrize(
    "code",
    [
        "```sh\nmake sure you buy it\n\nDo it now.\n```",
        "````\n```\nmake sure you buy it\n```\n````",
        "~~~\n```\nBuy it.\n~~~",
        "> ```\n> Buy it.\n> ```",
        '<script type="module">\n// Buy it now.\n\nif (a < b) buy();\n</script>',
        "<PRE><code>Buy it.\nDo it now.</code></PRE>",
        "<style>p { color: red }</style>",
        "\n    make sure you buy it\n\n    Then wait.",
        "\n\tcard = buy(cheap)\n\treturn card",
        "    total = price + tax",
    ],
)
def test_code_is_part_of_no_piece(code):
    assert texts(f"Try this:\n{code}\nIt works.") == ["Try this:", "It works."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello.\n\n    We will send a new card.", ["Hello.", "We will send a new card."]),
        ("- Cards\n\n    - order a new one", ["Cards", "order a new one"]),
        ("\n\thow do i get a card", ["how do i get a card"]),
        ("Run <code>Stop. Go.</code> twice. Done.", ["Run <code>Stop. Go.</code> twice.", "Done."]),
        ('A "b\n```\nx\n```\nc" d', ['A "b', 'c" d']),
    ],
)
def test_prose_beside_code(text, expected):
    assert texts(text) == expected


def test_a_tag_that_is_only_named_hides_nothing():
    lines = ["what does the <script> tag do", *["how are you"] * 10, "why is </script> needed"]
    assert texts("\n".join(lines)) == lines


@pytest.mark.parametrize("opener", ["```", "<script>"])
def test_unclosed_code_is_bounded_and_reported(opener, caplog):
    assert texts(f"{opener}\nbuy it\n\nIt works.") == ["It works."] and "not closed" in caplog.text
    runs = passages(itertools.chain([opener], itertools.repeat("buy it")))
    assert len(next(runs)) == MAX_LINES + 1 and next(runs) == ["buy it"]


def test_an_endless_paragraph_comes_in_parts():
    assert 1 < len(next(passages(itertools.repeat("And so it went on and on with the")))) <= 200


@pytest.mark.parametrize("by_sentence", [True, False])
@pytest.mark.parametrize(
    ("text", "new", "expected"),
    [
        ("How Do I Buy A Cheap Card", "How can I purchase A Cheap Card", "How Can I Purchase A Cheap Card"),
        ("How Do I Buy A Card?", "What's the way to buy A Card?", "What's The Way To Buy A Card?"),
        ("The Best Way to Buy a Card", "Cards: the way to go for The Best", "Cards: The Way to Go for the Best"),
        ("How To Fix An iPhone", "how to mend a low-end iPhone", "How To Mend A Low-End iPhone"),
        ("How To Run `git log`", "How To use `git log` in src/app", "How To Use `git log` In src/app"),
        ("How To Pay With npm", "How To buy With npm", None),
        ("Who is Ada King Lovelace?", "Who was Ada King Lovelace?", None),
        ("Call Maria Lopez", "Please call Maria Lopez", None),
        ("Fly to New York and Rome.", "Please fly to New York and Rome.", None),
        ("Oslo, Rome, Bern, Riga, Kyiv", "We saw Oslo, Rome, Bern, Riga and Kyiv.", None),
    ],
)
def test_title_case(text, new, expected, by_sentence):
    assert split(text, by_sentence=by_sentence)[0].fit(new) == (expected or new)


def test_a_text_taken_whole_is_as_typed():
    (piece,) = split(f" {WRAPPED}\n", by_sentence=False)
    assert piece.text == f" {WRAPPED}\n" and piece.fit("a b\nc") == "a b\nc"


def test_any_text_keeps_its_lines():
    rng = random.Random(0)
    parts = [
        *WRAPPED.split("\n"),
        *'\n\n\n\n\n\t "(.>|\r\x0c\0',
        "    ",
        "- ",
        "```",
        "<code>",
        "</code>",
        "How To Go",
        "ß",
    ]

    def shuffled(sentence):
        return " ".join(rng.choices(sentence.split(), k=rng.randrange(1, 20)))

    for _ in range(1500):
        text = "".join(rng.choice(parts) + rng.choice(["", "\n"]) for _ in range(rng.randrange(12)))
        assert list(itertools.chain(*passages(text.split("\n")))) == text.split("\n")
        assert rewrite(text, str) == text and all(len(piece.text.splitlines()) == 1 for piece in split(text))
        assert rewrite(text, shuffled, term_patterns(["the north"])).count("\n") == text.count("\n")

"""What the program knows of English. The sentences here are model-written."""

import random

import pytest
from conftest import WORDS
from nltk import edit_distance

from lightning_upsa.text.corrections import Correction
from lightning_upsa.text.english.languages import is_foreign
from lightning_upsa.text.english.mistakes import is_nearest_word
from lightning_upsa.text.english.protected import kept_spans
from lightning_upsa.text.english.readability import hard_words, syllables
from lightning_upsa.text.english.spelling import spellings
from lightning_upsa.text.english.wording import is_minor, is_trivial
from lightning_upsa.text.layout import split
from lightning_upsa.text.sentences import sentence_spans
from lightning_upsa.text.surface import match_typing
from lightning_upsa.text.tokens import tokenize


def test_kept_terms_are_whole_words_in_any_case():
    sentence = tokenize("Can I top up my Gift  Card, or a cardigan, in C++?")
    spans = kept_spans(sentence, ["gift card", "TOP UP", "card", "c++", " ", "absent"])
    assert [" ".join(sentence.words[a:b]) for a, b in spans] == ["gift card", "top up", "card", "c++"]


@pytest.mark.parametrize(
    "marked",
    [
        "<I lost it.>  <Can you help?>\r\n\r\n<Thanks>",
        "<Dr. Ito paid $3.50 in the U.S. today.> <Why?>",
        "<J. S. Bach wrote it.> <it is long!>",
        '<It says "Declined. Try again." every time.>',
        "- <First point.>\n2. <Second point>\n```\nx = a. b\n```\n---",
        '<```x``` is code.>\n<He said "Go.\nNow." twice.>\n~~~\nx\n~~~',
        "<你好。><再见。>",
    ],
)
def test_sentences(marked):
    text = marked.replace("<", "").replace(">", "")
    for start, stop in reversed(list(sentence_spans(text))):
        text = f"{text[:start]}<{text[start:stop]}>{text[stop:]}"
    assert text == marked


def test_a_degree_ends_no_sentence():
    text = "He holds a Ph.D. in finance."
    assert [piece.text for piece in split(text)] == [text]


@pytest.mark.parametrize(
    ("source", "text", "trivial"),
    [
        ("I don't like the colour.", "I do not like that shade", False),
        ("I don't like the colour.", "i do not like a color", True),
        ("Send it.", "Please just send it!", True),
        ("Why hasn't it come?", "Why has it not come?", True),
        ("It came on Monday.", "On Monday it came.", False),
    ],
)
def test_what_counts_as_no_real_change(source, text, trivial):
    assert is_trivial(source, text) == trivial


@pytest.mark.parametrize(
    ("source", "draft", "expected"),
    [
        ("will it rain in oslo", "Is it going to rain in Oslo?", "is it going to rain in oslo"),
        ("Can I go to oslo?", "May I travel to Oslo?", "May I travel to oslo?"),
        ("It’s late!", "It's overdue.", "It’s overdue!"),
        ("Tell me how.", "Can you explain how?", "Can you explain how?"),
        ("WHY IS IT LATE?", "Why is it delayed?", "WHY IS IT DELAYED?"),
        ("It is late.", "It is", "It is"),
        ('"It shuts on Monday," he said.', '"On Monday it shuts," he said.', '"On Monday it shuts," he said.'),
        ("iPhone sales fell.", "Sales of the iPhone fell.", "Sales of the iPhone fell."),
        ("Today it starts at 5 p.m.", "It begins at 5 p.m. today.", "It begins at 5 p.m. today."),
    ],
)
def test_a_draft_is_typed_like_its_source(source, draft, expected):
    assert match_typing(source, draft) == expected


def test_a_change_is_minor_under_three_words_and_under_a_third():
    rng, words, verdicts = random.Random(0), [*(word for word in WORDS if word != ","), "don't", "40"], []

    def typed(sentence):
        return " ".join(rng.choice([word, word.upper(), f"{word},", f"({word})"]) for word in sentence) + "?"

    for _ in range(1000):
        old = rng.choices(words, k=rng.randint(1, 14))
        new = [word for one in old for word in rng.choice([[one]] * 9 + [[], [one, "rice"], ["cook"]])]
        distance = edit_distance(old, new)
        verdicts.append(distance < 3 and 3 * distance < len(old))
        assert is_minor(typed(old), typed(new)) == verdicts[-1], (old, new)
    assert 300 < sum(verdicts) < 700


def test_slips_commands_and_names_are_no_other_language():
    assert is_foreign("Perdí las llaves de mi casa ayer por la tarde.") and is_foreign("Где моя карта?")
    assert not any(map(is_foreign, ["i recieved two leter from my freind", "Kubectl rollout undo", "Ana met José."]))


def test_spellings_syllables_and_hard_words():
    assert spellings("recieve")[0] == ("receive",) and spellings("doens't")[0] == ("doesn't",)
    assert spellings("house") == spellings("unmeaningful") == ()
    assert [*map(syllables, ["cat", "make", "table", "wanted", "radio", "beautiful"])] == [1, 1, 2, 2, 3, 3]
    assert hard_words("Subsequently we left Manchester in a gondola.") == ["subsequently", "gondola"]


@pytest.mark.parametrize("term", ["npm", "makefiles", "backslash", "predefined", "refetched", "lockfile"])
def test_a_term_is_not_taken_for_a_misspelling(term):
    assert not spellings(term)


@pytest.mark.parametrize(("word", "trusted"), [("cmake", False), ("stdout", False), ("adress", True), ("wrod", True)])
def test_the_dictionary_is_trusted_only_for_a_word_that_sounds_or_looks_alike(word, trusted):
    assert is_nearest_word(word, Correction(0, len(word), spellings(word)[0][0], "spelling")) == trusted


def test_common_misspellings_are_still_found():
    right = {"recieve": "receive", "seperate": "separate", "prefered": "preferred", "tommorow": "tomorrow"}
    right |= {"wwhat": "what", "infact": "in fact", "definately": "definitely", "reccomend": "recommend"}
    assert {word: " ".join(spellings(word)[0]) for word in right} == right

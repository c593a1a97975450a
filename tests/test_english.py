"""The tables and the rules that guard an edit. The sentences here are model-written."""

import random

import pytest

from lightning_upsa.config import resolve
from lightning_upsa.corpora.loading import load_corpus
from lightning_upsa.english.grammar import keeps_grammar
from lightning_upsa.english.meaning import is_safe, keeps_gist, loose_phrases, loose_synonyms
from lightning_upsa.english.protected import Verbatim, kept_spans, protected_spans
from lightning_upsa.english.rewrites import rewrites, rules_of
from lightning_upsa.english.synonyms import swaps
from lightning_upsa.english.words import is_negation, table_lines
from lightning_upsa.text.sentences import sentence_spans
from lightning_upsa.text.tokens import tokenize


def words(text):
    return tokenize(text).words


def listed(text):
    return {*rewrites(words(text)), *(new for _, new in swaps(words(text)))}


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        ("How do I bake bread?", "What is the best way to bake bread?"),
        ("How do I bake bread?", "How do I go about baking bread?"),
        ("What does serendipity mean?", "What is the meaning of serendipity?"),
        ("What is the best museum in Lisbon?", "What are the best museums in Lisbon?"),
        ("Why does the kettle whistle?", "How come the kettle whistles?"),
        ("How do elephants sleep?", "How does an elephant sleep?"),
        ("Will I be charged if I cancel?", "If I cancel, will I be charged?"),
        ("She bought a kite.", "She purchased a kite."),
        ("They have selected a date.", "They have chosen a date."),
        ("They selected a date.", "They chose a date."),
        ("That is a massive wave.", "That is an enormous wave."),
    ],
)
def test_the_tables_offer(text, offered):
    assert words(offered) in listed(text)


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("What is the best way to wash your hair?", "How do I wash your hair?"),
        ("How do I wash and dry wool?", "How do I go about washing and dry wool?"),
        ("How do I know if I passed?", "If I passed, how do I know?"),
        ("How do elephants clean their ears?", "How does an elephant clean their ears?"),
        ("They selected a date.", "They chosen a date."),
        ("I need to leave.", "I require to leave."),
        ("Where is my purchase?", "Where is my buy?"),
        ("Is big data useful?", "Is large data useful?"),
    ],
)
def test_the_tables_hold_back(text, wrong):
    assert words(wrong) not in listed(text)


@pytest.mark.parametrize("name", ["rewrites.txt", "loose-rewrites.txt"])
def test_every_line_of_the_table_gives_a_rule(name):
    assert [line for line in table_lines(name) if " = " not in line and not any(rules_of(line))] == []


def test_no_listed_edit_touches_a_negation_or_adds_a_filler():
    def marked(sentence):
        return sorted(word for word in sentence if is_negation(word))

    count = 0
    for text in random.Random(0).sample(load_corpus("sample", resolve().data), 600):
        for new in (*rewrites(old := words(text)), *loose_phrases(old), *loose_synonyms(old, old)):
            count += 1
            assert marked(new) == marked(old), new
            assert not {"really", "actually", "just", "basically"} & (set(new) - set(old)), new
    assert count > 1000


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("is this legal", "is this not legal"),
        ("how do i move to china", "how do i move to portugal"),
        ("why is my brother angry", "why is my sister angry"),
        ("why do dogs chase cats", "why do cats chase dogs"),
        ("is tea healthier than coffee", "is coffee healthier than tea"),
        ("can i pay by card", "should i pay by card"),
        ("who is the mayor", "who was the mayor"),
        ("how do i find my card", "how do you find my card"),
        ("how do i swim", "how do i actually swim"),
        ("i sent you the money today", "you sent me the money today"),
        ("how do i log in", "how do i log"),
    ],
)
def test_a_change_of_meaning_is_refused(old, new):
    assert not keeps_gist(words(old), words(new))
    assert not is_safe(words(old), words(new), words(old), written=[words(new)])


@pytest.mark.parametrize(
    ("old", "new", "holds"),
    [
        ("how do i start business", "how can i start a business", True),
        ("who posts in forums", "who posts on forums", True),
        ("how do i start business", "how do i start an business", False),
        ("how do i become a pilot", "how do i become pilot", False),
        ("why are there tides", "why is there tides", False),
        ("why does bread rise", "why does bread rises", False),
        ("should cats eat eggs", "should cats eat an eggs", False),
        ("what is a comet", "which is a comet", False),
        ("how do i swim", "how to swim", False),
    ],
)
def test_grammar(old, new, holds):
    assert keeps_gist(words(old), words(new))
    assert keeps_grammar(words(old), words(new)) == holds


@pytest.mark.parametrize(
    ("text", "broken"),
    [
        ("Who founded the Bank of England?", "Who founded England's Bank?"),
        ("Who wrote Pride and Prejudice?", "Who wrote Prejudice and Pride?"),
        ("Can I fly from the coast to Lima?", "Can I fly to Lima from the coast?"),
        ("Can I turn miles to points?", "Can I turn miles to the points?"),
        ("Is 5 km far?", "Is 5 of km far?"),
        ('Who sang "how do I live"?', 'Who sang "how can I live"?'),
        ("Can I open /usr/big/file?", "Can I open /usr/large/file?"),
        ("Why is plan A costly?", "How come plan is A costly?"),
        ("Why can't I sleep?", "Why can I not sleep?"),
    ],
)
def test_protected_spans(text, broken):
    verbatim = Verbatim(tokenize(text), protected_spans(tokenize(text)))
    assert verbatim.allows((*words(text), "now")) and not verbatim.allows(words(broken))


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

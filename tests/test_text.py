import gzip
import random

import numpy as np
import pytest

from lightning_upsa.config import resolve
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.loading.vectors import make_vectors
from lightning_upsa.text import vectors
from lightning_upsa.text.keywords import keywords
from lightning_upsa.text.surface import restore
from lightning_upsa.text.tokens import tokenize
from lightning_upsa.text.vocabulary import SPECIALS, UNKNOWN, Vocabulary

CORPUS = ["How can I visit India by train?", "So how do I get an iPhone, and what's a card?"]
VOCABULARY = Vocabulary.fit(map(tokenize, CORPUS), 100, 1)


def random_unicode(rng):
    pieces = [
        *" \t\n\u00a0\u200d\u0301\x00\x1c'’.?!-,$`*{[<",
        "don't",
        "'s",
        "http://a.b",
        "U.S.",
        "İ",
        "ß",
        "😴",
        "a",
        "9",
    ]
    return "".join(
        rng.choice(pieces) if rng.random() < 0.7 else chr(rng.randrange(0x110000)) for _ in range(rng.randrange(30))
    )


def test_any_string_survives_a_round_trip():
    rng = random.Random(0)
    for _ in range(3000):
        text = random_unicode(rng)
        sentence = tokenize(text)
        assert restore(sentence, sentence.words, range(len(sentence.words)), VOCABULARY) == text
        end = 0
        for token, word in zip(sentence.tokens, sentence.words, strict=True):
            assert token.start >= end and text[token.start : token.stop] == token.text and word
            assert not text[end : token.start].strip(), "only white space lies between tokens"
            end = token.stop
        assert not text[end:].translate(dict.fromkeys(map(ord, ".?!…。？！؟"))).strip()


def test_an_edit_leaves_the_rest_of_any_string_as_typed():
    rng = random.Random(1)
    for _ in range(1000):
        sentence = tokenize(random_unicode(rng))
        if sentence.tokens:
            end, size = sentence.tokens[-1].stop, len(sentence.tokens)
            text = restore(sentence, [*sentence.words, "card"], [*range(size), -1], VOCABULARY)
            assert text.startswith(sentence.text[:end]) and text.endswith(sentence.text[end:])
            assert text[end : end + len(text) - len(sentence.text)].strip().lower() == "card"


@pytest.mark.parametrize(
    "whole",
    ["$1,250.50", "03/04/2025", "AB-4471-X", "{amount}", "a@b.org", "https://a.org/x?y=1", "U.S.", "C++", "`a b`"],
)
def test_things_that_must_not_be_split(whole):
    assert [token.text for token in tokenize(f"Is {whole} fine?").tokens] == ["Is", whole, "fine"]


@pytest.mark.parametrize(
    "whole", ["<code>make sure you buy it</code>", '<a href="/edit?id=7">', "<input required value='a > b' />", "🇳🇴"]
)
def test_markup_is_one_token(whole):
    assert [token.text for token in tokenize(f"Is {whole}{whole} fine?").tokens] == ["Is", whole, whole, "fine"]


def test_comparisons_are_no_tag():
    assert tokenize("a <b and c> d").words == ("a", "<", "b", "and", "c", ">", "d")


def test_typed_and_tokenised_text_give_the_same_words():
    assert (
        tokenize("I’m sure Rubik's cube doesn't fit?").words == tokenize("i ' m sure rubik 's cube doesn 't fit").words
    )


@pytest.mark.parametrize(
    ("text", "words", "origin", "expected"),
    [
        ("How  do I pay?", "how can i pay", [0, -1, 2, 3], "How can I pay?"),
        ("How  do I pay?", "how do i pay india", [0, 1, 2, 3, -1], "How  do I pay India?"),
        ("how do i pay", "how do i pay india", [0, 1, 2, 3, -1], "how do i pay india"),
        ("How do I pay?", "so how do i pay", [-1, 0, 1, 2, 3], "So how do I pay?"),
        ("So how is it?", "how is it", [1, 2, 3], "How is it?"),
        ("Zorp is here.", "so zorp is here", [-1, 0, 1, 2], "So Zorp is here."),
        ("The iPhone broke!", "iphone broke", [1, 2], "iPhone broke!"),
        (
            "What is it (a fee), Jo?",
            "what 's it ( a card ) , jo",
            [0, -1, 2, 3, 4, -1, 6, 7, 8],
            "What's it (a card), Jo?",
        ),
        ('Is "tea" good?', 'is " card " good', [0, 1, -1, 3, 4], 'Is "card" good?'),
        ("HOW DO I PAY?", "how can i pay", [0, -1, 2, 3], "HOW CAN I PAY?"),
    ],
)
def test_new_words_take_fitting_case_and_spacing(text, words, origin, expected):
    assert restore(tokenize(text), words.split(), origin, VOCABULARY) == expected


def test_unknown_words_get_their_own_ids_and_special_ids_cannot_be_spelled():
    words = tokenize("zorp <unk> card zorp").words
    size = len(VOCABULARY)
    assert VOCABULARY.encode_against(words, words) == [size, size + 1, VOCABULARY.ids["card"], size]
    assert VOCABULARY.encode(["zorp", ""]) == [UNKNOWN, UNKNOWN]


def test_keywords():
    def of(text):
        return keywords(tokenize(text).words, 0.5)

    assert of("How do I cook brown basmati rice in a pan?") == ["cook", "brown", "basmati", "rice", "pan"]
    assert of("rice -- or ... beans") in (["rice", "beans"], ["beans", "rice"])
    assert of("What is it?") == ["what"]
    assert len(of("red green blue black white")) == 3


@pytest.mark.parametrize("header", ["", "3 2\n"])
@pytest.mark.parametrize("zipped", [False, True])
def test_vector_files(tmp_path, header, zipped):
    data = f"{header}India 1 2 \r\nzorp 3 4\n\nindia 9 9\ncard -0.5 1e-1\n".encode()
    (tmp_path / "v").write_bytes(gzip.compress(data) if zipped else data)
    table = vectors.from_file(tmp_path / "v", VOCABULARY)
    assert table[VOCABULARY.encode(["india", "card"])] == pytest.approx(np.array([[1, 2], [-0.5, 0.1]]))
    assert table.any(1).sum() == 2


@pytest.mark.parametrize("data", [b"", b"card one two\n", b"\xff\xfe\x00", b"zorp 1 2\n", b"india 1 2 3\ncard 1\n"])
def test_bad_vector_files(tmp_path, data):
    (tmp_path / "v").write_bytes(data)
    with pytest.raises(UpsaError):
        vectors.from_file(tmp_path / "v", VOCABULARY)


def test_fitted_vectors_join_words_that_share_contexts():
    rng = random.Random(0)
    groups = [[4, 5], [6, 7], [8, 9], [10, 11], [12, 13], [14, 15]]
    corpus = [[rng.choice(group) for group in rng.choice([groups[:3], groups[3:]])] for _ in range(2000)]
    table = vectors.fit_ppmi(corpus, 16, 6)
    assert not table[:SPECIALS].any()
    unit = table[SPECIALS:] / np.linalg.norm(table[SPECIALS:], axis=1, keepdims=True)
    assert (unit @ unit.T - 2 * np.eye(12)).argmax(1).tolist() == [index ^ 1 for index in range(12)]


def test_hub_vectors_are_the_models_own_embeddings():
    from transformers import AutoModel, AutoTokenizer

    name = "google/bert_uncased_L-2_H-128_A-2"
    expected = (
        AutoModel.from_pretrained(name).get_input_embeddings().weight[AutoTokenizer.from_pretrained(name).vocab["card"]]
    )
    assert make_vectors(resolve({"vectors.source": f"hub:{name}"}).vectors, VOCABULARY)[
        VOCABULARY.ids["card"]
    ] == pytest.approx(expected.detach().numpy())


def test_whitening():
    table = np.random.default_rng(0).normal(3, 1, (200, 4)) @ np.triu(np.ones((4, 4)))
    table[0] = 0
    white = vectors.whiten(table)
    assert not white[0].any()
    assert np.corrcoef(white[1:].T) == pytest.approx(np.eye(4), abs=1e-4)
    assert white[1:].std(0) == pytest.approx(white[1:].std(), rel=1e-3)

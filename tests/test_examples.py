"""The examples, each from its command on a tiny corpus, and the parts of the library that they rest on."""

import ast
import gzip
import random
import sys
from itertools import pairwise, product
from pathlib import Path

import pytest
import sacrebleu
from conftest import ROOT, toy_models

import lightning_upsa
from examples import common, dialogue, german, translation
from lightning_upsa import corpus_bleu, tokenize
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.sources import Sources
from lightning_upsa.states.states import States
from lightning_upsa.storage.runs.corpus import load_vocabulary
from lightning_upsa.storage.runs.run import Run
from lightning_upsa.text.keywords import keywords
from lightning_upsa.text.stopwords import commonest, seems_english
from lightning_upsa.text.styles import Started
from lightning_upsa.text.surface import restore
from lightning_upsa.text.vocabulary import Vocabulary

SMALL = ["lm.epochs=8", "lm.batch_size=8", "lm.hidden=32", "lm.dropout=0", "lm.learning_rate=0.02", "vectors.size=8"]
PEOPLE = {"Mann": "man", "Koch": "cook", "Maler": "painter", "Lehrer": "teacher", "Arzt": "doctor", "Pilot": "pilot"}
KINDS = {"alter": "old", "junger": "young", "müder": "tired", "großer": "tall", "kleiner": "small"}
WORDS = {"ein": "one", "sitzt": "sits", "geht": "goes", "auf": "on", "zu": "to", "der": "the", **PEOPLE, **KINDS}
WORD_LIST = [
    "german\tenglish",
    *(f"{word.lower()}\t{english}" for word, english in WORDS.items()),
    *("bank\tbench", "bank\tbank"),
]
PLACES = ["sitzt auf der Bank", "sitzt an der Straße", "geht zu der Bank", "steht an dem See", "steht auf dem Platz"]
GERMAN = [f"Ein {kind} {who} {where}." for kind, who, where in product(KINDS, PEOPLE, PLACES)]
CAPTIONS = [
    "source\treference",
    "Ein alter Mann sitzt auf der Bank.\tOne old man sits on the bench.",
    "Ein müder Koch geht zu der Bank.\tOne tired cook goes to the bank.",
    "Ein junger Arzt sitzt auf der Bank.\tOne young doctor sits on the bench.",
]


def write(path, rows):
    with (gzip.open if path.endswith(".gz") else open)(path, "wt", encoding="utf-8") as file:
        file.writelines(f"{row}\n" for row in rows)
    return str(Path(path).resolve())


def value(metric):
    return metric.score(metric.counts.mean(0))


def scored(term, start, source):
    """Return a term's score for a search's start."""
    sources = Sources.encode([Started(lambda _: start).read(source)], toy_models().vocabulary)
    term.prepare(sources)
    return term(Candidates.from_states(States.initial(sources))).item()


@pytest.fixture(autouse=True)
def _in_a_data_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command(upsa, monkeypatch):
    """Runs an example in this process, with a smaller model. Returns what its last use of `upsa` printed."""

    def run(example):
        printed = []

        def small(verb, *rest):
            settings = ["trainer.wandb=disabled", *SMALL * (verb == "fit")]
            printed.append(upsa(verb, *rest, *(f"--set={one}" for one in settings)))

        monkeypatch.setattr(example, "upsa", small)
        monkeypatch.setattr(sys, "argv", ["example", ".", "--run", "run"])
        example.main()
        return printed[-1]

    return run


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name)
def test_an_example_imports_only_public_names(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("lightning_upsa"):
            assert node.module == "lightning_upsa" and {one.name for one in node.names} <= {*lightning_upsa.__all__}
        assert not (isinstance(node, ast.Import) and "lightning_upsa" in ast.unparse(node))


def test_a_missing_file_or_a_failed_command_stops_an_example(monkeypatch):
    write("test.tsv", CAPTIONS)
    monkeypatch.setattr(sys, "argv", ["example", "."])
    with pytest.raises(SystemExit, match=r"has no train\.de\.txt\.gz"):
        german.main()
    monkeypatch.setattr(common.subprocess, "call", lambda words: 2)
    with pytest.raises(SystemExit, match="2"):
        common.upsa("fit")


def test_translation_chooses_a_word_by_its_context(command, upsa):
    places = ["sits on the bench", "goes to the bank", "walks to the bank", "runs to the bank"]
    write("train.en.txt.gz", (f"One {' '.join(one)}." for one in product(KINDS.values(), PEOPLE.values(), places)))
    write("de-en.words.tsv.gz", WORD_LIST)
    write("test.tsv", CAPTIONS)
    table = command(translation)

    references = [reference for _, reference in common.pairs("test.tsv")]
    assert all(f"-> {reference}\n" in table for reference in references)
    rough = [reference.replace("bench", "bank") for reference in references]
    assert f"over word-by-word: +{100 - sacrebleu.corpus_bleu(rough, [references]).score:.2f} [" in table

    own = ["--run", "run", "--set", "tasks=[examples.translation.Translate]"]
    assert (
        upsa("translate", "--text", "Ein alter Pilot sitzt auf der Bank!", *own) == "One old pilot sits on the bench!\n"
    )
    assert "No such option" in upsa("translate", "--text", "Hallo", "--corpus", "test.tsv", *own, fails=True)


def test_coverage_counts_each_german_word_once():
    words = translation.WordList(write("words.tsv", WORD_LIST), write("en.txt", ["the bank", "the bank bench"]))
    assert words.word_by_word("Der alte Mann, der Zorp.") == "The old man, the Zorp."
    for english, covered in {"the man the bench": 4, "the man bank": 3, "bank bench bank": 1, "how": 0}.items():
        assert scored(translation.Coverage(words), english, "der Mann der Bank") == covered


def test_a_reply_is_edited_from_the_retrieved_one(command, upsa):
    things, days = (
        ["tea", "soup", "rice", "cake", "fish", "milk"],
        ["Monday", "Tuesday", "Friday", "Sunday", "holidays"],
    )
    rows = [
        f"Does the {who} want {thing} on {day}?\tYes, the {who} would like some {thing} on {day}."
        for who, thing, day in product(PEOPLE.values(), things, days)
    ]
    weather = ["Is it raining?\tNo, the soup sun is out.", *["Is it raining?\tNo, the sun is out."] * 4]
    write("train.tsv.gz", ["source\treference", *rows, *weather, "Oh?\t..."])
    write("test.tsv", ["source\treference", *rows[:2]])
    table = command(dialogue)
    assert "| BLEU-2 " in table and "| distinct-2 " in table
    assert "over echo: +" in table and "over retrieval: +0.00" in table

    own = ["--run", "run", "--set", "tasks=[examples.dialogue.Reply]"]
    reply = upsa("reply", "--text", "Does the pilot want some soup on Friday?", *own)
    assert reply == "Yes, the pilot would like some soup on Friday.\n"
    # The first of the equally near replies is retrieved, and the others outvote its stray word.
    deleting = ["--set", "edits={insert: 0, replace: 0}", "--words", 6]
    assert upsa("reply", "--text", "Is it raining?", *deleting, *own) == "No, the sun is out.\n"


def test_relevance_is_the_mean_overlap_with_near_replies():
    known = dialogue.Exchanges(write("train.tsv", ["source\treference", "hello\thow is it", "hello\tit is zorp"]))
    # Both replies have "is" and "it", and one has each of "zorp" and "is zorp".
    assert scored(dialogue.Relevance(known), "is zorp it it", "hello") == pytest.approx(3)


@pytest.mark.parametrize("seed", range(5))
def test_the_dialogue_metrics_agree_with_plain_counts(seed):
    rng = random.Random(seed)
    outputs, references = ([" ".join(rng.choices("abcde", k=rng.randint(1, 9))) for _ in range(12)] for _ in range(2))
    bigrams = [bigram for text in outputs for bigram in pairwise(text.split())]
    assert value(dialogue.distinct_2(outputs)) == pytest.approx(100 * len(set(bigrams)) / len(bigrams))
    expected = sacrebleu.BLEU(max_ngram_order=2, smooth_method="none").corpus_score(outputs, [references]).score
    assert value(corpus_bleu(outputs, [[one] for one in references], order=2)) == pytest.approx(expected)


def test_german_is_paraphrased_with_nothing_english(command, capsys, caplog, monkeypatch):
    write("train.de.txt.gz", GERMAN)
    write("de-en.words.tsv.gz", WORD_LIST)
    write("test.tsv", [*CAPTIONS, "Ein großer Maler steht auf der Bank.\tOne tall painter stands on the bench."])
    monkeypatch.setattr("lightning_upsa.models.loading.models.Models.pretrained", lambda *_: pytest.fail("English"))
    command(german)
    assert "|English recall|" in capsys.readouterr().out and "English" not in caplog.text

    outputs, typed = common.lines("run/test.txt"), {word for text in GERMAN for word in text[4:-1].split()}
    assert outputs != [source for source, _ in common.pairs("test.tsv")]
    assert all(text[0].isupper() and {*text[:-1].split()[1:]} <= {*typed, "ein"} for text in outputs)
    stopwords = load_vocabulary(Run("run").lm).stopwords
    assert {"ein", "der"} <= stopwords and not {"the", "mann", "bank"} & stopwords


def test_english_recall_counts_the_translated_words():
    rows, words = [["Der Mann sitzt.", "The man sits down."]] * 2, common.pairs(write("words.tsv", WORD_LIST))
    found = german.scores(["Der Mann sitzt.", "Der Koch geht."], rows, words)
    assert found["English recall"].tolist() == [75, 25] and found["self-BLEU"][0] == pytest.approx(100)


def test_another_language_has_its_own_capitals_and_keywords():
    corpus = [*GERMAN, "Da steht ein kleiner Mann mit Will und i."]
    vocabulary, source = Vocabulary.fit(map(tokenize, corpus), 100, 1, english=False), tokenize("Kleiner Mann sitzt.")
    words = ["ein", "kleiner", "mann", "mit", "will", "und", "i"]
    assert restore(source, words, [-1, 0, 1, -1, -1, -1, -1], vocabulary) == "Ein kleiner Mann mit Will und i."

    stopwords = commonest(["", "der", "Mann", "mit", "singt"], [500, 300, 150, 46, 4])
    assert stopwords == {"der", "mit"}
    assert {*keywords(tokenize("Der Mann singt mit Will").words, 1, stopwords=stopwords)} == {"mann", "singt", "will"}
    assert keywords(["mann"], 1, stopwords=()) == ["mann"]


def test_a_foreign_corpus_is_pointed_to_the_setting(upsa, caplog, questions, writer):
    assert seems_english(questions) and not seems_english(GERMAN)
    upsa("fit", write("de.txt", GERMAN), "--run", "run", "--set", "task=correct")
    assert "add --set data.english=false" in caplog.text

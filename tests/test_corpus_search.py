"""The search over a corpus's phrases, which paraphrases with no writer: mining, its terms and its results."""

import csv
import pickle
import random

import pyarrow as pa
import pytest
import sacrebleu
import torch
from conftest import random_texts, states_of, toy_models
from datasets import Dataset
from datasets.fingerprint import Hasher

import lightning_upsa
from lightning_upsa.config import resolve
from lightning_upsa.models.mining.memory import Memory
from lightning_upsa.models.mining.neighbours import Index
from lightning_upsa.objective.terms.agreement import Agreement
from lightning_upsa.search.phrases import sentence_candidates
from lightning_upsa.storage.corpora.loading import load_corpus
from lightning_upsa.storage.runs.run import Run
from lightning_upsa.text.tokens import is_unchanged

LITERALS = [
    "Ada O’Neil",
    "3.9.18",
    "$1,250.50",
    "XK-77-b",
    "{name}",
    "https://example.com/a?b=1",
    "`ls -l`",
    "東京",
    "🙂",
]
LITERALS += [".NET", "C:\\big\\start"]
LITERALS += ["<unk>", "F#", "not", "yen to pesos", "the Isle of Man", "“how do I”", "2025-03-04", "US"]


@pytest.fixture(scope="module")
def rewriter(run):
    return lightning_upsa.load(run.path, ["paraphrase", {"method": "word-search"}])


def tuples(texts):
    return [tuple(text.split()) for text in texts]


def test_neighbours_match_a_dense_cosine():
    corpus, queries = ([sorted(set(words)) for words in tuples(random_texts(n, seed=n))] for n in (80, 70))
    names = sorted({name for row in corpus for name in row})

    def vectors(rows):
        return torch.tensor([[float(name in row) for name in names] for row in rows])

    idf = (81 / (vectors(corpus).sum(0) + 0.5)).log()
    cosines = torch.cosine_similarity((vectors(queries) * idf)[:, None], vectors(corpus) * idf, dim=2)
    index, own = (
        Index(pa.array(corpus)),
        torch.cosine_similarity((vectors(corpus) * idf)[:, None], vectors(corpus) * idf, dim=2),
    )
    for least in (0.31, 0.72):
        for expected, near in zip(own, index.partners(4, least), strict=True):
            best = expected.topk(4).values
            assert [cosine for _, cosine in near] == pytest.approx(best[best >= least].tolist(), abs=1e-5)
            assert all(expected[row] == pytest.approx(cosine, abs=1e-5) for row, cosine in near)
    for expected, near in zip(cosines, (index.nearest(query, 3) for query in queries), strict=True):
        assert [cosine for _, cosine in near] == pytest.approx(expected.topk(3).values[: len(near)].tolist(), abs=1e-5)
        assert all(expected[row] == pytest.approx(cosine, abs=1e-5) for row, cosine in near)


def test_mining_finds_the_shared_edit_and_not_the_changed_topic():
    topics = ["bake bread", "tune pianos", "grow basil", "fold paper"]
    corpus = tuples(f"{frame} {topic}" for topic in topics for frame in ("how do i", "what is the way to"))
    memory = Memory.fit([*corpus, *tuples(["how do i bake cakes"])])
    assert list(memory.variants(*tuples(["how do i catch trout"]))) == tuples(["what is the way to catch trout"])
    assert "cakes" not in str(memory.edits.to_pylist())
    assert list(memory.neighbours(corpus[0], 1)) == [corpus[1]]


def test_whole_sentences_become_span_rewrites_with_true_origins():
    models, texts = toy_models(), random_texts(40)
    states, rng = states_of(texts, models.vocabulary), random.Random(0)
    wanted = [
        [tuple(rng.sample([*old, "novel", "rice"], rng.randint(1, len(old) + 2))) for _ in range(rng.randrange(4))]
        for old in tuples(texts)
    ]
    candidates = sentence_candidates(states, torch.arange(40), wanted)
    assert candidates.valid.sum(1).tolist() == [*map(len, wanted)]
    for row, column in candidates.valid.nonzero().tolist():
        new, old = wanted[row][column], texts[row].split()
        assert states.sources.words(row, candidates.tokens[row, column].tolist()) == new
        kept = [(word, at) for word, at in zip(new, candidates.origin[row, column].tolist(), strict=False) if at >= 0]
        assert all(old[at] == word for word, at in kept) and len({at for _, at in kept}) == len(kept)
        assert {word for word, _ in kept} >= set(new) & set(old) - {"rice"}


def test_agreement_is_the_weighted_mean_of_sacrebleus():
    texts, rng = list(dict.fromkeys(random_texts(12))), random.Random(0)

    def near(words):
        return tuple(rng.choice([word, word, word, "rice", "novel"]) for word in words * rng.randint(1, 2))

    peers = {words: {near(words): rng.random() for _ in range(rng.randint(1, 4))} for words in tuples(texts)}
    wanted = [[near(words) for _ in range(3)] for words in tuples(texts)]
    states, term = states_of(texts, toy_models().vocabulary), Agreement(peers.__getitem__)
    term.prepare(states.sources)
    scores = term(sentence_candidates(states, torch.arange(len(texts)), wanted))
    oracle = sacrebleu.BLEU(tokenize="none", smooth_method="floor", smooth_value=0.1, effective_order=True)
    for own, news, found in zip(peers.values(), wanted, scores.tolist(), strict=True):
        totals = [
            sum(w * oracle.sentence_score(" ".join(n), [" ".join(p)]).score for p, w in own.items()) for n in news
        ]
        assert found == pytest.approx([total / 100 / sum(own.values()) for total in totals], abs=1e-5)


def test_no_result_loses_a_protected_string(rewriter):
    rng = random.Random(0)
    texts = [text for text in load_corpus("sample", resolve().data) if text.startswith(("How", "What", "Can"))]
    cases = []
    for text in rng.sample(texts, 150):
        parts, literal = text.split(), rng.choice(LITERALS)
        parts.insert(rng.randrange(3, len(parts)) if len(parts) > 3 else 1, literal)
        cases.append((" ".join(parts), literal))
    results = rewriter.paraphrase([text for text, _ in cases], n=4)
    assert sum(found[0].changed for found in results) > 60
    for (text, literal), found in zip(cases, results, strict=True):
        assert all(literal in result for result in found), text


def test_results_are_distinct_ranked_and_flagged(rewriter, questions):
    for text, found in zip(questions, rewriter.paraphrase(questions[:30], n=5), strict=False):
        assert [result.score for result in found] == sorted((result.score for result in found), reverse=True)
        if found[0].changed:
            assert not any(is_unchanged(a, b) for at, a in enumerate(found) for b in (text, *found[:at]))
        else:
            assert found == [text]
    assert len(rewriter.paraphrase("How do I buy a big kite?", n=5)) > 1
    assert [(result, result.changed) for result in rewriter.paraphrase("Kites?", n=5)] == [("Kites?", False)]


@pytest.mark.parametrize("method", ["word-search", "upsa"])
def test_kept_terms_stay(upsa, run, method):
    def kept(*flags):
        texts = [f"--text=How do I buy a {thing}?" for thing in ("kite", "card", "ticket", "house", "phone")]
        out = upsa("paraphrase", *texts, "--run", run.path, "--method", method, "-n", 3, *flags)
        assert any(line and f"--text={line}" not in texts for line in out.splitlines())
        return ["do i buy" in line.lower() for line in out.splitlines() if line]

    assert not all(kept())
    assert all(kept("--keep", "DO I BUY", "--text", "Where do I buy a big kite?"))


def test_a_kept_term_keeps_its_case_and_its_line_break(rewriter):
    for text, term in [("The Hague is nice if you have time.", "The Hague"), ("I want a big\nkite.", "big\nkite")]:
        assert all(term in result for result in rewriter.paraphrase(text, n=5, keep=term, variety=1))


def test_variety_trades_closeness(rewriter, questions):
    def closeness(variety):
        outputs = [found[0] for found in rewriter.paraphrase(questions[:40], variety=variety)]
        return sacrebleu.corpus_bleu(outputs, [questions[:40]]).score

    assert closeness(0) > closeness(5)


def test_text_keeps_its_layout(rewriter, caplog):
    first, second, long = "How do I buy a kite?", "Can I pay by card?", "Can I " + "walk " * 130 + "home?"
    layout = "  {}\t{}\r\n\r\n- {} {}\n"
    alone = [rewriter.paraphrase(text)[0] for text in (first, second)]
    assert all(result.changed for result in alone)
    assert rewriter.paraphrase(layout.format(first, second, long, first)) == [layout.format(*alone, long, alone[0])]
    assert "over 120 words" in caplog.text
    assert rewriter.paraphrase("Can I " + "walk " * 110 + "home?")[0].changed


def test_a_result_depends_on_neither_the_batch_nor_a_global_generator(rewriter, questions):
    state = torch.get_rng_state(), random.getstate()
    together = rewriter.paraphrase(questions[:20], n=3, seed=5)
    assert together[7] == rewriter.paraphrase(questions[7], n=3, seed=5)
    assert torch.equal(state[0], torch.get_rng_state()) and state[1] == random.getstate()


def test_dataset_map(rewriter, questions):
    def add(batch):
        return {"new": [found[0] for found in rewriter.paraphrase(batch["text"])]}

    texts, before = [*questions[:5], None], Hasher.hash(add)
    mapped = Dataset.from_dict({"text": texts}).map(add, batched=True, batch_size=4)
    assert list(mapped["new"]) == add({"text": texts})["new"] and Hasher.hash(add) == before
    assert pickle.loads(pickle.dumps(rewriter)).paraphrase(texts) == rewriter.paraphrase(texts)
    with pytest.raises(lightning_upsa.UpsaError, match="text 1 is a float"):
        rewriter.paraphrase(["Hello", 1.5])


def test_fit_defaults_to_the_writer_and_its_guides_work_with_this_search(upsa, tiny, small, tmp_path):
    with (tmp_path / "corpus.csv").open("w", newline="", encoding="utf-8") as file:
        rows = load_corpus("sample", resolve().data)
        csv.writer(file).writerows([["label", "text"], *(["x", text] for text in rows)])
    flags = ["--run", tmp_path / "run", "--set", "trainer.wandb=disabled"]
    upsa("fit", tmp_path / "corpus.csv", "--config", tiny, *flags)
    config = resolve(*Run(tmp_path / "run").settings)
    assert (config.method, config.models.fluency) == ("writer", resolve("pretrained").models.fluency)
    assert not list(tmp_path.glob("run/lm/*/*.safetensors"))
    upsa("report", *flags[:2])
    upsa("paraphrase", "--text", "Can I pay?", "--config", "upsa", "--set", "models.fluency=lstm", *flags)
    assert list(tmp_path.glob("run/lm/*/*.safetensors"))
    flags += ["--set", "method=word-search", "--set", "models.fluency=lstm"]
    upsa("collect", "--sentences", 100, *flags)
    for kind in ("value", "seq2seq"):
        text = upsa("paraphrase", "--text", "Can I pay 5 euros?", "--guide", kind, "--config", small, *flags)
        assert "pay 5 euros?" in text and Run(tmp_path / "run").current(kind).done


def test_compare(upsa, run, tmp_path):
    (tmp_path / "variants.yaml").write_text("full: {}\nsame: {search.batch_size: 7}\nbold: {paraphrase.variety: 1}")
    command = ["compare", "sample", tmp_path / "variants.yaml", "--run", run.path, "--config", "paraphrase"]
    command += ["--set", "method=word-search"]
    same, bold = upsa(*command, "--rows", 20, "--json")["variants"].values()
    assert same["difference"]["self_bleu"] == 0 > bold["difference"]["self_bleu"]
    assert "| full " in upsa(*command, "--rows", 20)
    (tmp_path / "variants.yaml").write_text("alone: {}")
    assert "two or more variants" in upsa(*command, fails=True)

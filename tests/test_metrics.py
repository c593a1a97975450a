import gzip
import json
import math
import random

import numpy as np
import pytest
import sacrebleu
from conftest import WORDS
from scipy import stats

from lightning_upsa.errors import UpsaError
from lightning_upsa.evaluation import evaluate as evaluation
from lightning_upsa.evaluation.evaluate import evaluate, read_outputs
from lightning_upsa.evaluation.report.tables import evaluation_table, markdown_table
from lightning_upsa.storage.tables import Benchmark, Reading, read_benchmark
from lightning_upsa.tasks.metrics import meaning
from lightning_upsa.tasks.metrics.bleu import corpus_bleu
from lightning_upsa.tasks.metrics.intervals import mean_interval
from lightning_upsa.tasks.metrics.paraphrase import score_rows
from lightning_upsa.tasks.metrics.rouge import rouge as rouge_recall
from lightning_upsa.text.bleu import ibleu, normalise, sentence_bleu
from lightning_upsa.text.tokens import is_unchanged

PETS = Benchmark(
    ["why do cats purr", "where do owls sleep", "can dogs swim far"],
    [["what makes felines rumble"], ["name their daytime roosts"], ["are hounds strong swimmers"]],
)
PERFECT = [references[0] for references in PETS.references]  # no word in common with the sources


def test_normalise():
    assert normalise("Isn’t “Wi-Fi” (5.0) free, and/or fast?") == "isn 't wi fi ( 5 . 0 ) free , and / or fast"
    assert normalise("it 's  done : ok") == normalise('It\'s "done": OK?')


@pytest.mark.parametrize(
    ("output", "references", "expected"),
    [
        ("a b c d e", ["a b c x e"], 100 * (4 / 5 * 2 / 4 * 1 / 3 * 0.1 / 2) ** 0.25),  # no 4-gram: the floor
        ("a b", ["a b c d"], 100 * math.exp(1 - 4 / 2)),  # two orders only, and the brevity penalty
        ("A b, c?", ["x y z", "a b , c"], 100),
        ("a b", ["x y"], 0),
        ("", ["x y"], 0),
    ],
)
def test_bleu_worked_by_hand(output, references, expected):
    assert sentence_bleu(output, references) == pytest.approx(expected)


def test_bleu_agrees_with_sacrebleu_and_is_quiet(caplog):
    rng = np.random.default_rng(0)
    for _ in range(100):
        output, *references = (" ".join(rng.choice(list("abc."), rng.integers(1, 9))) for _ in range(3))
        expected = sacrebleu.sentence_bleu(output, references, "floor", 0.1, tokenize="none").score
        assert sentence_bleu(output, references) == pytest.approx(expected)
    assert not caplog.records


def test_bleu_refuses_a_bare_string_of_references():
    with pytest.raises(TypeError):
        sentence_bleu("a b", "a b")


def test_ibleu():
    assert ibleu(20.0, 50.0) == pytest.approx(13)
    assert ibleu(np.array([20.0, 0.0]), np.array([50.0, 100.0]), alpha=0.8) == pytest.approx([6, -20])


def test_rouge_is_stemmed_recall():
    scores = rouge_recall(
        ["The cats were running home today!", "a b", ""],
        [["the cat runs home"], ["x y z", "a b c d"], ["a b"]],
    )
    assert scores["rouge1"] == pytest.approx([100, 50, 0])
    assert scores["rouge2"] == pytest.approx([200 / 3, 100 / 3, 0])


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("what 's an e mail", "What’s an e-mail?!", True),
        ("is it legal", "is it not legal", False),
        ("learn c++", "learn c", False),
        ("кто там", "кто здесь", False),
    ],
)
def test_unchanged_ignores_only_cosmetics(source, output, expected):
    assert is_unchanged(source, output) is expected


def test_score_rows():
    scores = score_rows(PETS.sources[:2], ["Why do cats purr?", PERFECT[1]], PETS.references[:2])
    expected = {
        "bleu": [0, 100],
        "self_bleu": [100, 0],
        "ibleu": [-10, 90],
        "ibleu_08": [-20, 80],
        "rouge1": [0, 100],
        "rouge2": [0, 100],
        "unchanged": [100, 0],
    }
    assert {metric: values.round(6).tolist() for metric, values in scores.items()} == expected


def test_interval_agrees_with_scipy():
    values = np.random.default_rng(1).exponential(size=(200, 2)) * [1, 2]
    expected = stats.bootstrap((values,), np.mean, method="percentile", random_state=2).confidence_interval
    assert mean_interval(values, resamples=10_000) == pytest.approx(np.transpose(expected), rel=0.01)


def test_interval_with_uneven_clusters_agrees_with_scipy():
    rng = np.random.default_rng(1)
    sizes, levels = rng.integers(1, 20, size=100), rng.exponential(size=100)
    expected = stats.bootstrap(
        (sizes * levels, sizes),
        lambda sums, counts, axis: sums.sum(axis) / counts.sum(axis),
        paired=True,
        method="percentile",
        random_state=2,
    ).confidence_interval
    clusters = rng.permutation(np.repeat(np.arange(100), sizes))
    assert mean_interval(levels[clusters], clusters, resamples=10_000) == pytest.approx(tuple(expected), rel=0.015)


def test_interval_is_seeded():
    values = np.random.default_rng(0).normal(size=30)
    assert mean_interval(values).tolist() == mean_interval(values).tolist() != mean_interval(values, seed=1).tolist()


@pytest.fixture
def asked(monkeypatch):
    """Installs a stand-in judge, and gives the pairs that it is shown."""
    seen = []

    def verdict(premise, hypothesis):
        if "not" in hypothesis.split():
            return "contradiction"
        return "entailment" if set(hypothesis.split()) <= set(premise.split()) else "neutral"

    def judge(pairs):
        seen.extend(pairs)
        return [verdict(*pair) for pair in pairs]

    monkeypatch.setattr("lightning_upsa.evaluation.evaluate.load_judge", lambda *_: judge)
    return seen


def test_meaning_looks_both_ways(asked):
    sources = ["a b", "a b", "a", "a", "not a", "not b", "a b"]
    outputs = ["b a", "a", "a b", "not a", "a", "not b", "b a"]
    scores = meaning.score_meaning(sources, outputs, evaluation.load_judge(None))
    assert scores["meaning_kept"].tolist() == [100, 0, 0, 0, 0, 100, 100]
    assert scores["contradicted"].tolist() == [0, 0, 0, 100, 100, 0, 0]
    assert len(asked) == 6  # nothing twice, and no text against itself


def test_copies_need_no_judge():
    assert meaning.score_meaning(["a"], ["a"], lambda _: pytest.fail("the judge was asked"))[
        "meaning_kept"
    ].tolist() == [100]


@pytest.fixture(scope="module")
def tiny_judge(tmp_path_factory):
    """The real judge's architecture, with a few random weights and one token a letter."""
    import torch
    from transformers import BartConfig, BartForSequenceClassification, RobertaTokenizer

    folder = tmp_path_factory.mktemp("judge")
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *"abcds</>"]
    RobertaTokenizer(vocab={token: index for index, token in enumerate(tokens)}, merges=[]).save_pretrained(folder)
    sizes = {"layers": 1, "attention_heads": 1, "ffn_dim": 16}
    config = BartConfig(
        vocab_size=len(tokens),
        d_model=16,
        max_position_embeddings=32,
        init_std=1.0,
        id2label=dict(enumerate(["CONTRADICTION", "NEUTRAL", "ENTAILMENT"])),
        **{f"{half}_{name}": size for half in ("encoder", "decoder") for name, size in sizes.items()},
    )
    torch.manual_seed(0)
    BartForSequenceClassification(config).save_pretrained(folder)
    return meaning.EntailmentJudge(str(folder), batch_size=4)


def test_judge_gives_each_pair_its_own_verdict_in_any_batch(tiny_judge):
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("abcd"), rng.integers(1, 12))) for _ in range(40)]
    pairs = [*zip(texts[::2], texts[1::2], strict=True), ("a</s>b", "c"), ("a", "")]
    labels = tiny_judge(pairs)
    tiny_judge.verdicts.clear()
    assert labels == [tiny_judge([pair])[0] for pair in pairs]
    assert len(set(labels)) > 1 and set(labels) <= {"contradiction", "neutral", "entailment"}


def test_judge_refuses_to_truncate(tiny_judge):
    with pytest.raises(UpsaError, match=r"44 tokens .* 32"):
        tiny_judge([("a" * 20, "b" * 20)])


def test_judge_that_cannot_load_says_so_in_one_line(tmp_path):
    with pytest.raises(UpsaError, match=r"\A[^\n]*--meaning[^\n]*\Z"):
        meaning.EntailmentJudge(str(tmp_path))


def test_evaluate_scores_outputs_copy_and_difference():
    outputs, against = [*PERFECT[:2], PETS.sources[2]], [PERFECT[0], "", ""]
    result = evaluate(PETS, outputs, against)
    assert json.loads(json.dumps(result, allow_nan=False)) == result
    assert (result["rows"], result["ibleu"], result["rouge2"]) == pytest.approx((3, 170 / 3, 200 / 3))
    assert (result["copy"]["ibleu"], result["copy"]["unchanged"]) == pytest.approx((-10, 100))
    assert (result["against"]["ibleu"], result["difference"]["ibleu"]) == pytest.approx((30, 80 / 3))
    assert result["intervals"].keys() == result["difference"].keys() - {"intervals"}
    assert f"sacrebleu:{sacrebleu.__version__}" in result["signature"]


def test_evaluate_leaves_out_what_was_not_asked_for():
    result = evaluate(PETS, PERFECT)
    assert not result.keys() & {"against", "difference", "meaning_kept", "meaning_rows"}
    assert "judge:none" in result["signature"].split("|")


def test_difference_is_paired():
    outputs = [PERFECT[0], "", ""]
    result = evaluate(PETS, outputs, against=outputs)
    assert result["intervals"]["bleu"][1] > 50
    assert result["difference"]["intervals"]["bleu"] == [0, 0]


def test_repeating_the_sources_does_not_narrow_the_interval():
    outputs = [PERFECT[0], "", ""]
    once = evaluate(PETS, outputs)
    repeated = evaluate(Benchmark(PETS.sources * 20, PETS.references * 20), outputs * 20)
    assert repeated["intervals"]["bleu"] == pytest.approx(once["intervals"]["bleu"])


def test_meaning_is_judged_on_the_same_random_rows(asked):
    benchmark = Benchmark([f"row {n}" for n in range(50)], [["x"]] * 50)
    kept, negated = [f"{n} row" for n in range(50)], [f"not {n}" for n in range(50)]
    evaluate(benchmark, negated, meaning=10)
    sample = {premise for premise, _ in asked} & set(benchmark.sources)
    assert len(sample) == 10 and sample != set(benchmark.sources[:10])

    result = evaluate(benchmark, kept, against=negated, meaning=10)
    assert {premise for premise, _ in asked} & set(benchmark.sources) == sample
    assert (result["meaning_rows"], result["meaning_kept"], result["copy"]["meaning_kept"]) == (10, 100, 100)
    assert result["difference"]["intervals"]["contradicted"] == [-100, -100]
    assert meaning.MODEL in result["signature"]
    assert evaluate(benchmark, kept, meaning=99)["meaning_rows"] == 50


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((PETS, PERFECT[:2]), "3 in the benchmark and 2 in --outputs.*--rows"),
        ((PETS, PERFECT, []), "3 in the benchmark and 0 in --against"),
        ((PETS, PERFECT, None, -1), "--meaning is -1"),
        ((Benchmark([], []), []), "no rows"),
    ],
)
def test_evaluate_names_bad_input(arguments, message):
    with pytest.raises(UpsaError, match=message):
        evaluate(*arguments)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("out.txt", "a, b\n\nNA\n"),
        ("out.txt.gz", "a, b\n\nNA"),
        ("out.csv", 'text,paraphrase\nx,"a, b"\ny,\nz,NA\n'),
        ("out.tsv.gz", "text\tparaphrase\nx\ta, b\ny\t\nz\tNA\n"),
        ("out.jsonl", '{"paraphrase": "a, b"}\n{"paraphrase": ""}\n{"paraphrase": "NA"}\n'),
    ],
)
def test_read_outputs_keeps_blank_rows(tmp_path, name, content):
    path = tmp_path / name
    path.write_bytes(gzip.compress(content.encode()) if name.endswith(".gz") else content.encode())
    assert read_outputs(path, Reading("paraphrase")) == ["a, b", "", "NA"]


def test_markdown_table():
    assert markdown_table(["name", "k"], [["a|b\nc", 0.126], [None, -0.001], ["d", 7]]).splitlines() == [
        "| name   | k    |",
        "| ------ | ---- |",
        r"| a\|b c | 0.13 |",
        "|        | 0.00 |",
        "| d      | 7    |",
    ]


def test_evaluation_table(asked):
    result = evaluate(PETS, PERFECT, against=["", "", ""], meaning=2)
    table, notes = evaluation_table(result).split("\n\n")
    lines = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()]
    rows = {label: cells for label, *cells in lines}
    assert rows["metric"] == ["outputs", "copy", "against", "difference"]
    assert rows["iBLEU 0.9"] == [
        "90.00 [90.00, 90.00]",
        "-10.00 [-10.00, -10.00]",
        "0.00 [0.00, 0.00]",
        "+90.00 [90.00, 90.00]",
    ]
    assert "meaning kept %" in rows and "SARI" not in rows
    assert "Rows: 3." in notes and "judged on 2 " in notes and notes.endswith(result["signature"])


def test_known_answers_on_quora(shared):
    benchmark = read_benchmark(shared / "quora" / "test.tsv.gz")
    outputs = read_outputs(shared / "quora" / "test.upsa-2020.txt.gz", Reading())
    whole = evaluate(benchmark, outputs)
    first = evaluate(benchmark.head(4000), outputs[:4000])
    for scores, expected in [
        (whole, [18.25, 43.65, 12.06, 5.87]),
        (whole["copy"], [24.52, 100, 12.07, -0.38]),
        (first, [17.99, 43.44, 11.85, 5.71]),
    ]:
        assert [scores[key] for key in ("bleu", "self_bleu", "ibleu", "ibleu_08")] == pytest.approx(expected, abs=0.02)
    assert [whole["rouge1"], whole["rouge2"]] == pytest.approx([59.8, 32.6], abs=0.3)


def test_corpus_bleu_is_sacrebleus():
    rng = random.Random(0)
    outputs, *others = ([" ".join(rng.choices(WORDS[:4], k=rng.randint(2, 12))) for _ in range(30)] for _ in range(3))
    pooled = corpus_bleu(outputs, list(zip(*others, strict=True)))
    assert pooled.score(pooled.counts.mean(0)) == pytest.approx(sacrebleu.corpus_bleu(outputs, others).score)

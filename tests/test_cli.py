import csv
import io
import json
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import yaml
from conftest import ROOT

import lightning_upsa
from lightning_upsa import cli
from lightning_upsa.evaluation import bench
from lightning_upsa.evaluation.report.tables import efforts_table
from lightning_upsa.search.statistics import Statistics
from lightning_upsa.storage.runs.corpus import load_vocabulary


def test_help_sets_research_apart(upsa):
    everyday, research = upsa("--help").split("Research verbs:")
    assert "  augment " in everyday and "  sweep " in research
    everyday, research = upsa("paraphrase", "--help").split("Options for research:")
    assert "--keep" in everyday and "--guide" not in everyday and "--guide" in research


def test_help_does_not_import_torch():
    code = "import sys; from lightning_upsa import cli; cli.run(['--help']); sys.exit('torch' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0 and "paraphrase" in done.stdout


def test_the_language_model_beats_word_frequencies(run):
    shares = torch.tensor(load_vocabulary(run.lm).counts[3:]) / sum(load_vocabulary(run.lm).counts[3:])
    unigram = (-(shares * shares.log()).sum()).exp()
    assert max(run.lm.summary["valid_perplexity"], run.lm.summary["valid_backward_perplexity"]) < 0.7 * unigram
    assert list(run.path.glob("wandb/offline-run-*/*.wandb"))


def test_a_search_stops_when_it_is_terminated(fresh, monkeypatch):
    original = Statistics.add
    monkeypatch.setattr(Statistics, "add", lambda *given: (signal.raise_signal(signal.SIGTERM), original(*given)))
    command = ["search", "sample", "--rows", "3", "--run", str(fresh.path), "--set", "search.batch_size=1"]
    assert cli.run(command) == 143


def test_one_line_out_for_each_line_in(upsa, run, questions, monkeypatch, caplog):
    lines = [questions[0], "", "?!", "word " * 200, *questions[1:8]]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\n".join(lines).encode())))
    out = upsa("paraphrase", "--run", run.path).splitlines()
    assert len(out) == len(lines) and out[1:4] == lines[1:4] and out[4:] != lines[4:]
    assert "over 120 words" in caplog.text
    assert upsa("paraphrase", "--run", run.path, "--text", questions[0]) == out[0] + "\n"


def test_structured_output_carries_the_other_columns(upsa, run, questions, tmp_path):
    with (tmp_path / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["score", "text"], *[[f"00{row}", text] for row, text in enumerate(questions[:5])]])
    assert upsa("paraphrase", tmp_path / "in.csv", "--run", run.path, "-n", 2, "--output", tmp_path / "out.jsonl") == ""
    records = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [(r["score"], r["text"]) for r in records if r["rank"] == 1] == [
        (f"00{i}", q) for i, q in enumerate(questions[:5])
    ]
    assert len(records) > 5 and all(
        r["changed"] == (r["paraphrase"] != r["text"]) and "upsa_score" in r for r in records
    )


def test_the_python_api_on_a_moved_run(run, questions, tmp_path):
    rewriter = lightning_upsa.load(shutil.copytree(run.path, tmp_path / "moved", symlinks=True))
    state = torch.get_rng_state()
    results = rewriter.paraphrase(questions[:6], n=3, seed=0)
    assert torch.equal(state, torch.get_rng_state())
    assert (
        results
        == lightning_upsa.load(run.path).paraphrase(questions[:6], n=3, seed=0)
        != rewriter.paraphrase(questions[:6], n=3, seed=1)
    )
    for found in results:
        assert 1 <= len(found) == len(set(found)) <= 3
        assert [result.score for result in found] == sorted((result.score for result in found), reverse=True)
    assert rewriter.paraphrase("") == [""]


def test_search_agrees_with_evaluate(upsa, run):
    searched = upsa("search", "sample", "--run", run.path, "--rows", 30, "--json")
    scored = upsa("evaluate", "sample", "--rows", 30, "--outputs", searched["outputs"], "--json")
    assert scored.items() <= searched.items() and scored["self_bleu"] < scored["copy"]["self_bleu"]
    assert {"acceptance", "acceptance_insert", "spearman_bleu", "spearman_ibleu"} <= searched["search"].keys()
    other = upsa("search", "sample", "--run", run.path, "--rows", 30, "--seed", 1, "--json")
    assert other["outputs"] != searched["outputs"] and Path(searched["outputs"]).exists()


def test_references_do_not_steer_the_search(upsa, run, questions, tmp_path):
    outputs = []
    for name, references in {"a.tsv": questions[:10], "b.tsv": questions[10:20]}.items():
        (tmp_path / name).write_text(
            "source\treference\n" + "".join(f"{s}\t{r}\n" for s, r in zip(questions, references, strict=False))
        )
        outputs.append(Path(upsa("search", tmp_path / name, "--run", run.path, "--json")["outputs"]).read_text())
    assert outputs[0] == outputs[1]


def test_bench(upsa, fresh, small, questions, monkeypatch):
    timed, scorers, timing = {}, {}, bench.timing

    def watched(name, pipeline, texts):
        speed, outputs = timing(name, pipeline, texts)
        timed[name] = sorted(outputs)
        scorers[name] = type(pipeline.models.scorer).__name__, pipeline.most, pipeline.words.pruning is not None
        return speed, outputs

    monkeypatch.setattr(bench, "timing", watched)
    result = upsa(
        "bench",
        "--run",
        fresh.path,
        "--config",
        small,
        "--benchmark",
        "sample",
        "--rows",
        4,
        "--set",
        "search.steps=10",
        "--set",
        "trainer.accelerator=cpu",
        "--json",
        "--devices",
        2,
        "--guide",
        "neighbours",
        "--set",
        "guide.k=1",
    )
    speeds = result["sentences_per_second"]
    assert (
        list(speeds)[:3] == ["plain", "exact", "default"] and result["speedup"] == speeds["default"] / speeds["plain"]
    )
    # Each mode is the search that it is named after: the baseline finds what exact search finds.
    assert timed["plain"] == timed["exact"] and timed["plain"] != sorted(questions[:4])
    assert scorers == {
        "plain": ("PlainScorer", 1, False),
        "exact": ("LstmScorer", 512, False),
        "default": ("LstmScorer", 512, True),
        "default, with neighbours": ("LstmScorer", 512, True),
    }
    assert timed["default, with neighbours"] != timed["default"]
    assert result["quality"]["against"]["self_bleu"] < 100 == result["quality"]["copy"]["self_bleu"]
    assert result["rows"]["default, as 2 processes"] == 8
    assert result["gflops"] > 0 and 0 < sum(result["profile"].values()) <= 1.001
    assert {"training_tokens_per_second", "cold_start_seconds", "peak_gflops"} <= result.keys()


def test_bench_times_a_rival_beside_a_search_or_an_effort(upsa, fresh, with_adapters, tmp_path, monkeypatch):
    monkeypatch.setattr("lightning_upsa.evaluation.probes.cold_start", lambda *_: 0)
    from transformers import ByT5Tokenizer, T5Config, T5ForConditionalGeneration

    sizes = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}
    T5ForConditionalGeneration(T5Config(vocab_size=384, **sizes)).save_pretrained(tmp_path / "rival")
    ByT5Tokenizer().save_pretrained(tmp_path / "rival")
    name = str(tmp_path / "rival")
    flags = ["--run", with_adapters(fresh.path), "--rows", 2, "--set", "search.steps=1", "--json"]
    assert list(upsa("bench", "--rival", name, *flags)["sentences_per_second"])[3:] == [name]
    result = upsa("bench", "--rival", name, "--effort", "quick", *flags)
    quick, rival = result["efforts"]["quick"], result["efforts"][name]
    assert quick["times_rival"] == pytest.approx(quick["seconds"] / rival["seconds"]) and result["texts"] == 2
    assert all(own["cold_start_seconds"] > 0 and own["peak_memory_gb"] > 0.1 for own in (quick, rival))
    assert rival["share_of_peak"] > 0 < quick["share_of_peak"] and "cold start" in efforts_table(result)


@pytest.fixture
def examples(tmp_path, monkeypatch):
    """The manual's code as a module, and its configs as files."""
    page = (ROOT / "docs" / "extending.md").read_text()
    (tmp_path / "my_terms.py").write_text("\n".join(re.findall(r"```python\n(.*?)```", page, re.S)))
    monkeypatch.syspath_prepend(tmp_path)
    return [*map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", page, re.S))]


def test_the_manuals_own_edit_and_recipe(run, examples):
    _, edit, recipe, _ = examples
    assert lightning_upsa.load(run.path, recipe).paraphrase("I just really lost my card.") == ["I lost my card."]
    alone = {"edits": {"insert": 0, "replace": 0, "delete": 0}, "search.temperature": 99}
    assert lightning_upsa.load(run.path, [edit, alone]).paraphrase("Can I just pay?") == ["Can I pay?"]


def test_the_manuals_own_term_steers_the_search(run, questions, examples):
    texts = [text for text in questions if text.startswith("How")][:10]

    def count(config):
        return sum(
            "how" in found[0].lower().split() for found in lightning_upsa.load(run.path, config).paraphrase(texts)
        )

    assert count(examples[0]) < count([]) - 2


def test_bad_input(upsa, run, tmp_path):
    (tmp_path / "empty.txt").write_text("")
    (tmp_path / "small.txt").write_text("How do I pay?\nWhere is it?\n")
    new = ["--run", tmp_path / "new"]
    assert "does not exist" in upsa("fit", tmp_path / "missing.txt", *new, fails=True)
    assert "is empty" in upsa("fit", tmp_path / "empty.txt", *new, fails=True)
    assert "too few to train on" in upsa("fit", tmp_path / "small.txt", *new, fails=True)
    assert "unknown config key lm.hiden" in upsa("fit", "sample", *new, "--set", "lm.hiden=3", fails=True)
    assert "no config named big" in upsa("fit", "sample", *new, "--config", "big", fails=True)
    assert "no vector file" in upsa("fit", "sample", *new, "--set", "vectors.source=nope.txt", fails=True)
    assert not (tmp_path / "new").exists()
    assert "upsa fit" in upsa("paraphrase", "--text", "Hi there", *new, fails=True)
    (tmp_path / "run.json").write_text('{"format": 1}')
    assert "upsa train-lm" in upsa("search", "sample", "--run", tmp_path, fails=True)
    (tmp_path / "run.json").write_text('{"format": 99}')
    assert "newer" in upsa("search", "sample", "--run", tmp_path, fails=True)
    assert "row counts differ" in upsa("evaluate", "sample", "--outputs", tmp_path / "small.txt", fails=True)
    assert "no use for" in upsa("paraphrase", "--run", run.path, "--text", "Hi", "--variety", 1, fails=True)
    assert "No such option" in upsa("paraphrase", "--run", run.path, "--tex", "Hi", fails=True)


def test_a_wrapped_paragraph_is_rewritten_whole_and_code_is_left(upsa, writer, tmp_path):
    writer.otherwise = lambda text: text.replace("How do I buy a big", "Where can I get a large")
    first = "How do I buy a big kite for the children who live in the old\nhouse at the end of our street?"
    text = f"{first}\n\n```\nhow do I buy a kite\n```\n\nCan I pay by card?"
    (tmp_path / "in.txt").write_text(text)
    out, whole = (
        upsa("paraphrase", tmp_path / "in.txt"),
        upsa("paraphrase", "--text", first.replace("\n", " ")),
    )
    assert out == upsa("paraphrase", "--text", text) and out.splitlines()[2:7] == text.splitlines()[2:7]
    assert " ".join(out.splitlines()[:2]) == whole.strip() != first.replace("\n", " ")


def test_the_flags_that_settle_a_file(upsa, run, writer, tmp_path):
    (path := tmp_path / "in.csv").write_bytes("привет;greeting\nHow do I pay?;billing\n".encode("cp1251"))
    flags = ["--encoding", "cp1251", "--delimiter", ";", "--no-header", "--column", "column_1"]
    assert upsa("paraphrase", path, "--run", run.path, "--config", "paraphrase", *flags).splitlines()[0] == "привет"
    path.write_text("card,Oslo\nbank,pay,late\n")
    short = ["--method", "word-search", "--set", "search.steps=5"]
    sentences = upsa("compose", path, "--run", run.path, "--no-header", *short).lower().splitlines()
    assert "oslo" in sentences[0] and "bank" in sentences[1] and "late" in sentences[1]

"""The small writer: its sampler, the `learned` recipe, and distillation."""

import json
import math
import string
from collections import Counter
from pathlib import Path
from random import Random

import plain
import pytest
import torch
import yaml
from conftest import WORDS, random_texts

import lightning_upsa
from lightning_upsa.config import resolve
from lightning_upsa.english.cues import cues, outline
from lightning_upsa.english.trust import trust
from lightning_upsa.models.small_writer import SmallWriter
from lightning_upsa.objective.consensus import consensus
from lightning_upsa.objective.constraints import Constraints
from lightning_upsa.reporting import panels
from lightning_upsa.reporting.series import training_rows
from lightning_upsa.runs.run import Run
from lightning_upsa.states.noise import Noise
from lightning_upsa.text.tokens import tokenize
from lightning_upsa.training.small_writer import WriterTraining
from lightning_upsa.writers import samples as sampling

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def t5(tmp_path_factory):
    """A folder with a tiny T5 of random weights."""
    from transformers import T5Config, T5ForConditionalGeneration, T5Tokenizer

    pieces = ["<pad>", "</s>", "<unk>", "▁", *(f"▁{word}" for word in WORDS), *string.ascii_letters, *"?'.:"]
    folder, sizes = tmp_path_factory.mktemp("t5"), {"d_model": 32, "d_kv": 8, "d_ff": 32, "num_heads": 2}
    T5Tokenizer(vocab=[(piece, -1.0) for piece in pieces], extra_ids=0).save_pretrained(folder)
    torch.manual_seed(0)
    config = T5Config(vocab_size=len(pieces), num_layers=1, num_decoder_layers=3, decoder_start_token_id=0, **sizes)
    T5ForConditionalGeneration(config).save_pretrained(folder)
    return str(folder)


@torch.inference_mode()
def test_samples_follow_the_plain_models_own_chances_whatever_the_batch(t5, monkeypatch):
    from transformers import T5ForConditionalGeneration

    monkeypatch.setattr(sampling, "RARE", 0)
    writer, whole = (
        SmallWriter.pretrained(t5, "x", None, 2, ["how how"]).eval(),
        T5ForConditionalGeneration.from_pretrained(t5),
    )
    inputs, hints = ["rice", "cook my new rice"], ["card", "i"]

    def drawn(rows):
        given, hinted = [inputs[row] for row in rows], [hints[row] for row in rows]
        return sampling.samples(writer, given, hinted, 200, Noise.seeded(0, given, 1, CPU), 1)

    def chance(text):
        pieces, given = writer.pieces([text])[0], writer.pieces(inputs[:1])
        allowed = writer.pieces(["rice card how"])[0]
        logs = whole(given, labels=pieces[None]).logits[0, :, allowed].log_softmax(1)
        return float(logs[pieces[:, None] == allowed].sum())

    found, alone = drawn([0, 1])[0], drawn([0])[0]
    assert [one[:2] for one in found] == [one[:2] for one in alone] and len(found) > 5
    assert {word for one in found for word in one.text.split()} == {"rice", "card", "how"}
    for one in found:
        assert one.log_chance == pytest.approx(chance(one.text), abs=1e-3)
        assert abs(one.times - 200 * math.exp(one.log_chance)) < 3  # chance alone would stray further


def test_consensus_is_the_weighted_bleu_of_sacrebleu():
    rng, texts = Random(0), [tuple(text.split()) for text in random_texts(60)]
    candidates = [rng.sample(texts, size) for size in (5, 1, 0, 3)]
    peers = [{words: rng.uniform(-1, 1) for words in rng.sample(texts, size)} for size in (9, 2, 1, 0)]
    for found, own, others in zip(consensus(candidates, peers), candidates, peers, strict=True):
        bleus = [
            {peer: plain.SMOOTHED.sentence_score(" ".join(a), [" ".join(peer)]).score for peer in others} for a in own
        ]
        assert found == pytest.approx([sum(b[peer] * others[peer] for peer in b) / 100 for b in bleus], abs=1e-4)


def test_cues_wear_the_wording_away_and_keep_the_negation():
    words = tokenize("Why don't the trains stop at Oslo?").words
    assert outline(words) == "why don't train stop oslo"
    found = [cues(words, Random(seed)).split() for seed in range(200)]
    assert all({"why", "don't"} <= set(one) and "trains" not in one for one in found)
    assert 20 < sum(one[0] != "why" for one in found) < 150 and 10 < sum("the" in one for one in found) < 100


def test_trust_orders_the_kinds_of_paraphrase():
    def of(text, attested=False):
        source = tokenize("Why do the trains stop at night?").words
        return trust(source, tokenize(text).words, attested, lambda phrase: 0.01 * ("reason" not in phrase))

    usual, stilted = "How come the trains stop at night", "For what reason do the trains stop at night"
    drifts, trivial = "Why do the buses stop at night", "Why do trains stop at night"
    assert of(usual, True) > of(usual) > of(stilted) > of(drifts) > of(trivial)


def test_fit_learned_resumes_and_its_results_keep_the_constraints(upsa, t5, questions, tmp_path, monkeypatch, caplog):
    learned = {"model": t5, "layers": 1, "examples": 600, "batch_size": 24, "learning_rate": 0.02}
    (tmp_path / "t5.yaml").write_text(yaml.safe_dump({"learned": learned, "trainer.checkpoint_seconds": 1e-3}))
    fit = ["fit", "sample", "--run", tmp_path / "run", "--config", "learned", "--config", tmp_path / "t5.yaml"]
    fit += ["--set", "trainer.wandb=disabled"]
    step, steps = WriterTraining.training_step, []
    seen = {}

    def dying(self, batch):
        steps.append(self.global_step)
        seen[self.global_step] = str(batch[0].tolist())
        if len(steps) == 12:
            raise OSError("the power is cut")
        return step(self, batch)

    monkeypatch.setattr(WriterTraining, "training_step", dying)
    with pytest.raises(AssertionError, match="power is cut"):
        upsa(*fit)
    upsa(*fit)
    assert 8 < steps[12] <= steps[11] and len(set(seen.values())) == len(seen) == 24
    run = Run(tmp_path / "run")
    stage = run.current("learned")
    assert stage.summary["valid_loss"] < 3.5 and not (run.lm.path / "model.json").exists()
    assert set(panels.FURTHER_TRAINING["learned"][0].lines.values()) <= {
        key for row in training_rows(stage) for key in row
    }

    texts = [*questions[:12], "Send 40 dollars to Oslo. Why was my card not sent?", "word " * 50, "?"]
    rewriter = lightning_upsa.load(run.path)
    found = rewriter.paraphrase(texts, n=2, keep=["card"])
    assert sum(own[0].changed for own in found) >= 11 and found[3] == rewriter.paraphrase(texts[3], n=2, keep=["card"])
    assert not any(
        Constraints(text, ["card"]).broken(one) for text, own in zip(texts, found, strict=True) for one in own
    )
    bold = lightning_upsa.load(run.path, "learned-bold").paraphrase(texts, n=50)
    proposers = Counter(
        by
        for own in bold
        for one in own
        for by in [*(e.proposer for e in one.edits), *(r.proposer for r in one.rivals)]
    )
    assert proposers.keys() == {"writer", "corpus", "edits"}

    flags = ["--run", run.path, "--set", "trainer.wandb=disabled"]
    assert upsa("search", "sample", "--rows", 5, "--json", *flags)["unchanged"] < 50
    assert "no search over words" in upsa("paraphrase", "--text", "Hi", "--k", 0.2, *flags, fails=True)
    assert "no critic" in upsa("distill", *flags, fails=True)
    assert "Learned writer" in Path(upsa("report", "--run", run.path).strip()).read_text()


def test_distill_teaches_what_the_critic_accepts_and_becomes_the_default(upsa, fresh, t5, endpoint, questions):
    fresh.remember(resolve(*fresh.settings, "paraphrase"))
    flags = ["--run", fresh.path, "--set", "trainer.wandb=disabled"]
    assert "upsa distill" in upsa("paraphrase", "--text", "Hi", "--effort", "distilled", *flags, fails=True)
    distill = ["distill", "--writer", "large", "--endpoint", endpoint.url, "--set", "search.shard=4", *flags]
    small = ["--set", f"distill.model={t5}", "--set", "distill.least_confidence=0.5"]
    assert "too few" in upsa(*distill, "--sentences", 4, "--set", "distill.least_confidence=1", fails=True)
    asked = {one.body["messages"][-1]["content"] for one in endpoint.seen}
    endpoint.seen.clear()
    upsa(*distill, *small, "--sentences", 8)
    assert asked and not asked & {one.body["messages"][-1]["content"] for one in endpoint.seen}  # it went on

    rows = [row for path in fresh.path.glob("lessons/*/shard*.json") for row in json.loads(path.read_text())]
    accepted = [min(sum(one["confidence"] >= 0.5 for one in row["candidates"]), 3) for row in rows]
    assert 0 < sum(fresh.current("distill").summary["examples"].values()) == sum(accepted)

    stored = resolve(*fresh.settings)
    assert (stored.effort, stored.search.shard) == ("distilled", None)
    endpoint.seen.clear()
    found = lightning_upsa.load(fresh.path).paraphrase(questions[:4])
    assert not endpoint.seen and any(own[0].confidence for own in found)
    assert "writer" in {rival.proposer for own in found for rival in own[0].rivals}
    assert "nothing to do" in upsa("paraphrase", "--text", "Hi", "--writer", "other", "--run", fresh.path, fails=True)

"""The `learned` recipe: its small writer, the sampler and the choice by consensus."""

import math
from collections import Counter
from pathlib import Path
from random import Random

import plain
import pytest
import torch
import yaml
from conftest import random_texts

import lightning_upsa
from lightning_upsa.evaluation.report import panels
from lightning_upsa.evaluation.report.series import training_rows
from lightning_upsa.models.drafting import samples as sampling
from lightning_upsa.models.small_writer import SmallWriter
from lightning_upsa.objective.consensus import consensus
from lightning_upsa.objective.guards import Guards
from lightning_upsa.states.noise import Noise
from lightning_upsa.storage.runs.run import Run
from lightning_upsa.text.english.cues import cues, outline
from lightning_upsa.text.tokens import tokenize
from lightning_upsa.training.small_writer import SmallWriterTraining

CPU = torch.device("cpu")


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
        return sampling.draw_samples(writer, given, hinted, 200, Noise.seeded(0, given, 1, CPU), 1)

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


def test_fit_learned_resumes_and_its_results_pass_the_guards(upsa, t5, critic, questions, tmp_path, monkeypatch):
    learned = {"model": t5, "layers": 1, "examples": 600, "batch_size": 24, "learning_rate": 0.02}
    (tmp_path / "t5.yaml").write_text(yaml.safe_dump({"learned": learned, "trainer.checkpoint_seconds": 1e-3}))
    fit = ["fit", "sample", "--run", tmp_path / "run", "--config", "learned", "--config", tmp_path / "t5.yaml"]
    fit += ["--set", "trainer.wandb=disabled"]
    step, steps = SmallWriterTraining.training_step, []
    seen = {}

    def dying(self, batch):
        steps.append(self.global_step)
        seen[self.global_step] = str(batch[0].tolist())
        if len(steps) == 12:
            raise OSError("the power is cut")
        return step(self, batch)

    monkeypatch.setattr(SmallWriterTraining, "training_step", dying)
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
    assert sum(own[0].changed for own in found) >= 8 and found[3] == rewriter.paraphrase(texts[3], n=2, keep=["card"])
    assert not any(
        Guards(text, ["card"]).paraphrase(one)
        for text, own in zip(texts, found, strict=True)
        for one in own
        if one.changed
    )
    bold = lightning_upsa.load(run.path, "learned-bold").paraphrase(texts, n=50)
    proposers = Counter(
        by
        for own in bold
        for one in own
        for by in [*(e.proposer for e in one.edits), *(r.proposer for r in one.rivals)]
    )
    assert proposers.keys() == {"writer", "corpus"} and critic.seen

    flags = ["--run", run.path, "--set", "trainer.wandb=disabled"]
    assert upsa("search", "sample", "--rows", 5, "--json", *flags)["unchanged"] < 50
    assert "takes no guide" in upsa("paraphrase", "--text", "Hi", "--k", 0.2, *flags, fails=True)
    assert "no critic" in upsa("distill", *flags, fails=True)
    assert "Learned writer" in Path(upsa("report", "--run", run.path).strip()).read_text()

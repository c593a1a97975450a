"""Local writers, with small random models behind a real tokenizer."""

import copy
import logging
import math
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
import transformers
from torch import nn

from lightning_upsa.config import resolve
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.hub import load_pretrained
from lightning_upsa.models.int8 import Int8Linear, has_int8, quantize
from lightning_upsa.objective.constraints import Constraints
from lightning_upsa.proposers.steering import Steer
from lightning_upsa.shelf import writers
from lightning_upsa.shelf.models import Models
from lightning_upsa.shelf.shelf import Shelf
from lightning_upsa.text.surface import typed_like
from lightning_upsa.writers.brief import brief
from lightning_upsa.writers.local import LocalWriter
from lightning_upsa.writers.plain import PlainReader, Seq2SeqReader
from lightning_upsa.writers.protocol import Request, Steering
from lightning_upsa.writers.tree import TreeReader

SIZES = {"hidden_size": 64, "num_hidden_layers": 2, "intermediate_size": 96, "initializer_range": 0.2}
KINDS = {
    "llama": (SIZES | {"num_attention_heads": 4, "num_key_value_heads": 2}, TreeReader),
    "gpt2": ({"n_embd": 32, "n_layer": 2, "n_head": 2, "initializer_range": 0.2}, TreeReader),
    "mistral": (SIZES | {"num_attention_heads": 2, "num_key_value_heads": 2, "sliding_window": 4}, PlainReader),
    "bloom": ({"hidden_size": 16, "n_layer": 1, "n_head": 2, "initializer_range": 0.2}, PlainReader),
    "t5": ({"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "decoder_start_token_id": 0}, Seq2SeqReader),
}
TEXTS = ["How do I pay?", "My new card has not come, and I need it by Friday.", "play some jazz", "Why is it late?"]
BRIEF = replace(brief("paraphrase"), instruction="Reword.", examples=brief("paraphrase").examples[:2])
int8 = pytest.mark.skipif(not has_int8(torch.device("cpu")), reason="this CPU has no 8-bit kernels")


@pytest.fixture(scope="module")
def gpt2():
    return load_pretrained("distilbert/distilgpt2", "generator", "writer.model")


def random_model(kind, **more):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, vocab_size=50257, **KINDS[kind][0], **more)
    auto = transformers.AutoModelForSeq2SeqLM if kind == "t5" else transformers.AutoModelForCausalLM
    return auto.from_config(config).eval().requires_grad_(False)


@pytest.mark.parametrize("kind", KINDS)
def test_every_reader_gives_the_models_own_logits(gpt2, kind):
    model = random_model(kind)
    plain, writer = copy.deepcopy(model), LocalWriter(model, gpt2[1])
    reader, prefix = writer.reader(BRIEF)[0], gpt2[1](BRIEF.prefix + "Original")["input_ids"][:-1]
    assert type(reader) is KINDS[kind][1]
    questions = [(5, 6, 7), (8, 9)]
    states = [*map(reader.open, questions)]
    for answers in ([()], [(3,), (4,)], [(3, 1), (4, 2, 2), (9,)]):  # later passes read on from earlier ones
        found = reader.read([(s, [q + a for a in answers]) for s, q in zip(states, questions, strict=True)])
        expected = [
            plain(torch.tensor([q]), decoder_input_ids=torch.tensor([[0, *a]]))
            if kind == "t5"
            else plain(torch.tensor([[*prefix, *q, *a]]))
            for q in questions
            for a in answers
        ]
        # A tree keeps its keys and values in 16 bits.
        assert (found - torch.stack([one.logits[0, -1] for one in expected])).abs().mean() < 0.02
        assert found.std(0).mean() > 0.2


def test_the_first_draft_is_transformers_own_greedy_one_and_no_draft_repeats(gpt2):
    model, tokenizer = gpt2
    sitting = LocalWriter(copy.deepcopy(model), tokenizer).open(BRIEF, [Request(text) for text in TEXTS[:2]], 0, 0.3)
    first, later = sitting.more([1, 1]), sitting.more([4, 0])
    for text, [draft] in zip(TEXTS, first, strict=False):
        asked = tokenizer(BRIEF.prefix + BRIEF.ask(text), return_tensors="pt")
        pieces = model.generate(**asked, max_new_tokens=24, do_sample=False)[0, asked["input_ids"].shape[1] :]
        assert (draft.text, draft.doubt) == (tokenizer.decode(pieces).partition("\n")[0].strip(), 0)
    assert later[1] == [] and all(draft.doubt > 0 for draft in later[0])
    assert len({draft.text for draft in first[0] + later[0]}) == 1 + len(later[0]) > 2


@int8
def test_drafts_depend_on_the_seed_and_not_on_the_batch(gpt2):
    quantize(model := copy.deepcopy(gpt2[0]))
    writer = LocalWriter(model, gpt2[1])

    def drafts(texts, seed=0):
        sitting = writer.open(BRIEF, [*map(Request, texts)], seed, 1.0)
        return [a + b for a, b in zip(sitting.more([1] * len(texts)), sitting.more([3] * len(texts)), strict=True)]

    together = drafts(TEXTS)
    assert all(together) and together == drafts(TEXTS[::-1])[::-1] == [drafts([text])[0] for text in TEXTS]
    assert together != drafts(TEXTS, seed=1)


def test_steering_is_obeyed_and_a_text_with_no_room_gets_no_draft(gpt2):
    class NoPerson(Steering):
        def bias(self, text, longer):
            return -math.inf if "I" in longer else 0

    requests = [Request(TEXTS[0]), Request(TEXTS[0], steering=NoPerson()), Request("so long " * 500)]
    free, steered, long = LocalWriter(copy.deepcopy(gpt2[0]), gpt2[1]).open(BRIEF, requests, 0, 0).more([3, 3, 3])
    assert "I" in free[0].text and steered and not any("I" in draft.text for draft in steered) and not long


@int8
def test_eight_bits_are_close_even_with_huge_features():
    torch.manual_seed(0)
    layer, rows = nn.Linear(192, 40).requires_grad_(False), torch.randn(2, 9, 192)
    rows[..., 7] *= 50
    quantize(small := nn.Sequential(copy.deepcopy(layer)))
    assert isinstance(small[0], Int8Linear)
    assert (small(rows) - layer(rows)).norm() < 0.02 * layer(rows).norm()


@pytest.mark.parametrize(
    ("source", "text", "longer", "bias"),
    [
        ("Send 40 euros to Ann.", "Transfer", "Transfer 5", -math.inf),
        ("Send 40 euros to Ann.", "Transfer", "Transfer four", -math.inf),
        ("Send 40 euros to Ann.", "Transfer 4", "Transfer 40", 2),
        ("Send 40 euros to Ann.", "Give money to", "Give money to Bob", -math.inf),
        ("Send 40 euros to Ann.", "Give money to", "Give money to Ann", 0),
        ("Send it to me.", "Do", "Do not", -math.inf),
        ("It never came.", "It did", "It did not", 0),
        ("It never came.", "It never", "It never came", -1),
    ],
)
def test_what_steering_forbids_and_favours(source, text, longer, bias):
    assert Steer(Constraints(source), push=1).bias(text, longer) == bias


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
    assert typed_like(source, draft) == expected


def test_a_writer_that_cannot_be_had_gives_way_to_the_next(gpt2, tmp_path, monkeypatch, caplog):
    for name, kind in (("large", "llama"), ("small", "gpt2")):
        random_model(kind).save_pretrained(tmp_path / name)
        gpt2[1].save_pretrained(tmp_path / name)
    (tmp_path / "empty").mkdir()
    monkeypatch.setattr(writers, "WRITERS", [str(tmp_path / "large"), str(tmp_path / "small")])

    def chosen(free, **settings):
        monkeypatch.setattr(writers.psutil, "virtual_memory", lambda: SimpleNamespace(available=free))
        caplog.clear()
        found = writers.writer(Models(Shelf(None), resolve({"trainer.accelerator": "cpu"}, settings)))
        warnings = [record.message for record in caplog.records if record.levelno == logging.WARNING]
        return found and found.model.config.model_type, " ".join(warnings)

    assert chosen(1e9) == ("llama", "")
    kind, warning = chosen(1e9, writer={"model": str(tmp_path / "empty")})
    assert kind == "llama" and "lacks a model's weights" in warning
    short = random_model("gpt2", n_positions=64)
    for part in (short, gpt2[1]):
        part.save_pretrained(tmp_path / "short")
    kind, warning = chosen(1e9, writer={"model": str(tmp_path / "short")})
    assert kind == "llama" and "too few pieces" in warning
    kind, warning = chosen(18e6)
    assert kind == "gpt2" and "of memory" in warning
    kind, warning = chosen(1)
    assert kind is None and "--effort quick" in warning
    with pytest.raises(UpsaError, match="add --writer"):
        chosen(1e9, endpoint={"url": "http://127.0.0.1:1"})

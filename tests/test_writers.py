"""Drafts from a local writer, with a tiny model of each kind."""

import pytest
import tiny_models
import torch
from conftest import WORDS

from lightning_upsa.models.drafting.local import LocalDrafter
from lightning_upsa.models.drafting.protocol import NoDraft, Request
from lightning_upsa.models.writer import SYSTEM, Writer

TEXTS = ["how do i cook", "my new card is the best way to learn chess", "you lost cheap rice fast", "what can old"]


@pytest.fixture(scope="module", params=["encoder-decoder", "causal", "chat"])
def model(request, tmp_path_factory):
    if request.param == "encoder-decoder":
        return Writer(request.getfixturevalue("talking_t5"), 0, "").merge_adapter()
    name = tiny_models.causal(tmp_path_factory.mktemp(request.param), chats=request.param == "chat")
    return Writer(tiny_models.talking(name), 0, "").merge_adapter()


def drafts(model, requests, seed=0, temperature=1.0):
    with torch.inference_mode():
        return LocalDrafter(model, seed, temperature)(requests)


def greedy(model, prompt):
    tokenizer = model.tokenizer
    if tokenizer.chat_template:
        prompt = tokenizer.apply_chat_template(
            [{"role": "user", "content": f"{SYSTEM}\n\n{prompt}"}], add_generation_prompt=True, tokenize=False
        )
    elif model.causal:
        prompt += "\nResult:"
    ids = tokenizer(prompt, split_special_tokens=False, return_tensors="pt").input_ids
    written = model.network.generate(ids, attention_mask=torch.ones_like(ids), do_sample=False, max_new_tokens=20)
    return tokenizer.decode(written[0, ids.shape[1] if model.causal else 0 :], skip_special_tokens=True).strip()


def test_the_first_draft_is_transformers_own_greedy_one(model):
    requests = [Request("Paraphrase", text) for text in TEXTS]
    assert drafts(model, requests) == [greedy(model, one.prompt) for one in requests]
    assert all(drafts(model, requests))


def test_drafts_depend_on_the_seed_and_not_on_the_batch(model):
    requests = [Request("Paraphrase", text, attempt, TEXTS[:attempt]) for text in TEXTS for attempt in range(4)]
    state, together = torch.get_rng_state(), drafts(model, requests)
    assert together == drafts(model, requests[::-1])[::-1] == [drafts(model, [one])[0] for one in requests]
    other = drafts(model, requests, seed=1)
    assert other != together and other[::4] == together[::4] and torch.equal(state, torch.get_rng_state())


def test_a_later_draft_moves_off_the_earlier_ones(model):
    [first] = drafts(model, [request := Request("Paraphrase", TEXTS[0])])
    same, other = drafts(model, [request._replace(attempt=1, earlier=own) for own in ([], [first] * 30)], temperature=0)
    assert same == first != other


def test_boldness_holds_back_only_the_pieces_that_go_on_copying(model):
    requests = [Request("Paraphrase", TEXTS[1], boldness=one) for one in (0, 1, 1, 1)]
    [[first, second, third, *_]] = model.output_pieces([TEXTS[1]])
    choose, rows = LocalDrafter(model, 0, 0)._variation(requests, torch.device("cpu")), torch.arange(4)
    logits = torch.full((4, len(model.tokenizer)), -9.0)
    logits[:, second], logits[:, third] = 0, torch.tensor([-0.5, -0.5, -1.5, -0.5])
    written = torch.tensor([[first], [first], [first], [third]])
    assert choose(rows, written, logits).tolist() == [second, third, second, second]


def test_no_piece_is_held_back_where_there_is_no_earlier_draft(model):
    requests = [Request("Paraphrase", TEXTS[0]), Request("Paraphrase", TEXTS[0], 1, TEXTS)]
    earlier = LocalDrafter(model, 0, 0)._variation(requests, torch.device("cpu")).earlier
    assert (earlier[0] < 0).all() and (earlier[1, :, 0] >= 0).all()


def test_a_text_with_no_room_or_no_end_gets_no_draft(model, monkeypatch):
    monkeypatch.setattr(model.tokenizer, "model_max_length", 400)
    long, short = drafts(model, [Request("Paraphrase", " ".join(WORDS * 20)), Request("Paraphrase", TEXTS[0])])
    assert long == NoDraft("it is too long for the writer") and short == greedy(model, f"Paraphrase: {TEXTS[0]}")
    monkeypatch.setattr("lightning_upsa.models.drafting.local._limit", lambda prompt: 1)
    assert drafts(model, [Request("Paraphrase", TEXTS[0])]) == [NoDraft("the writer did not finish")]


@pytest.mark.parametrize("chats", [False, True])
def test_a_text_that_spells_a_special_piece_stays_text(tmp_path, chats):
    model = Writer(tiny_models.causal(tmp_path, chats), 0, "")
    plain, spelled = model.pieces(["how do i", "how </s> do i"])
    assert spelled.count(model.ends[0]) == plain.count(model.ends[0])


def test_a_lessons_loss_is_the_models_own_on_the_output_alone(model):
    prompts, outputs = [f"Paraphrase: {text}" for text in TEXTS[:2]], ["my old card", "rice"]
    expected = 0
    for given, wanted in zip(model.pieces(prompts), model.output_pieces(outputs), strict=True):
        ids, labels = (given + wanted, [-100] * len(given) + wanted) if model.causal else (given, wanted)
        expected += len(wanted) * model.network(torch.tensor([ids]), labels=torch.tensor([labels])).loss.item()
    assert model(**model.encode(prompts, outputs)).sum().item() == pytest.approx(expected, rel=1e-4)

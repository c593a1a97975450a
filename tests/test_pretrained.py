"""Pretrained models behind the protocols. Most tests use real tokenizers with small random models."""

import json
import random
import subprocess
import sys

import pytest
import torch
import transformers
from conftest import states_of

from lightning_upsa.config import resolve
from lightning_upsa.models.causal import Reader
from lightning_upsa.models.hub import load_pretrained
from lightning_upsa.models.masked import MaskedLm
from lightning_upsa.models.regressor import Regressor
from lightning_upsa.models.scoring.causal import CausalScorer
from lightning_upsa.models.scoring.masked import MaskedProposer
from lightning_upsa.search.phrases import sentence_candidates
from lightning_upsa.text.english.frequencies import general_vocabulary
from lightning_upsa.text.surface import restore

DEFAULTS = resolve("pretrained").models
TEXTS = [
    "How do I connect my iPhone to a MacBook?",
    "Unbelievably, Ngũgĩ's café costs $1,250.50 (or more).",
    "the <|endoftext|> token means 生きがい",
    "Refund",
    "WHY IS IT SO LOUD?",
]
SMALL = {"hidden_size": 16, "num_hidden_layers": 2, "intermediate_size": 32, "initializer_range": 0.5}
ARCHITECTURES = {
    "gpt2": ({"n_embd": 16, "n_layer": 2, "n_head": 2, "initializer_range": 0.5}, True),
    "llama": (SMALL | {"num_attention_heads": 4, "num_key_value_heads": 2}, True),
    "bloom": ({"hidden_size": 16, "n_layer": 2, "n_head": 2, "initializer_range": 0.5}, True),
    "mistral": (SMALL | {"num_attention_heads": 2, "num_key_value_heads": 2, "sliding_window": 4}, False),
    "mamba": ({"hidden_size": 16, "num_hidden_layers": 1, "state_size": 2}, False),
}


@pytest.fixture(scope="module")
def causal():
    return load_pretrained(DEFAULTS.fluency, "AutoModelForCausalLM", "models.fluency")


def random_model(kind, **changes):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, vocab_size=50257, **ARCHITECTURES[kind][0] | changes)
    return transformers.AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)


def own_log_prob(model, tokenizer, text):
    """Minus the model's own loss on the sentence alone, summed."""
    ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer(text + "\n")["input_ids"]]])
    assert tokenizer.bos_token_id not in ids[0, 1:]
    return -model(ids, labels=ids).loss.item() * (ids.shape[1] - 1)


def edited(states, rng, count):
    """Random rewrites of each state, and their texts."""
    sources, wanted = states.sources, []
    for row, tokens in enumerate(states.tokens.tolist()):
        old, news = sources.words(row, tokens), []
        for _ in range(count):
            start, words = rng.randint(0, len(old)), rng.sample(["the", "antidisestablishment", "i", "zorp"], 2)
            news.append((*old[:start], *words[: rng.randint(0, 2)], *old[start + rng.randint(0, 2) :]) or old)
        wanted.append(news)
    candidates = sentence_candidates(states, torch.arange(len(wanted)), wanted)
    origins = candidates.origin.tolist()
    texts = [
        restore(sources.sentences[row], words, origin, sources.vocabulary)
        for row, news in enumerate(wanted)
        for words, origin in zip(news, origins[row], strict=True)
    ]
    return candidates, texts


@pytest.mark.parametrize("kind", [*ARCHITECTURES, "default"])
def test_batched_cached_scores_equal_the_models_own_loss_on_each_sentence_alone(causal, kind):
    model, tokenizer = causal[0] if kind == "default" else random_model(kind), causal[1]
    scorer, states, rng = (
        CausalScorer(Reader(model, tokenizer)),
        states_of(TEXTS, general_vocabulary(500)),
        random.Random(0),
    )
    assert scorer.reader.caches == (kind == "default" or ARCHITECTURES[kind][1])
    assert scorer.current(states).tolist() == pytest.approx(
        [own_log_prob(model, tokenizer, t) for t in TEXTS], abs=0.01
    )
    for _ in range(2 if kind == "default" else 3):  # the states move, so the cache has to follow
        candidates, texts = edited(states, rng, 3)
        scores = scorer.log_prob(candidates)
        assert scores.flatten().tolist() == pytest.approx([own_log_prob(model, tokenizer, t) for t in texts], abs=0.01)
        assert torch.equal(scorer.guess(candidates), scores)
        states = states.with_rows(candidates.rows, candidates.tokens[:, 0], candidates.origin[:, 0])
        assert torch.equal(scorer.current(states), scores[:, 0])


def test_only_what_follows_an_edit_is_read(causal):
    model, sizes = random_model("gpt2"), []
    scorer, states = (
        CausalScorer(Reader(model, causal[1])),
        states_of(["one two three four five six"], general_vocabulary(500)),
    )
    scorer.current(states)
    model.get_input_embeddings().register_forward_hook(lambda _, inputs, __: sizes.append(inputs[0].numel()))
    scorer.log_prob(sentence_candidates(states, torch.tensor([0]), [[("one", "two", "three", "four", "five", "ten")]]))
    assert sizes == [2]


def test_a_text_longer_than_the_window_is_scored_whole(causal):
    scorer = CausalScorer(Reader(random_model("gpt2", n_positions=8), causal[1]))
    states = states_of(["the " * 30 + "end", "the " * 30 + "start"], general_vocabulary(500))
    first, second = scorer.current(states).tolist()
    assert first != second and max(first, second) < -200
    assert scorer.guess(edited(states, random.Random(0), 5)[0]).isfinite().all()


def test_guesses_rank_a_wrong_word_below_a_right_one(causal):
    states = states_of(["She drank a cup of tea."], general_vocabulary(500))
    news = [(*states.sources.sentences[0].words[:-1], word) for word in ("coffee", "despite")]
    right, wrong = CausalScorer(Reader(*causal)).guess(sentence_candidates(states, torch.tensor([0]), [news]))[0]
    assert right > wrong + 5


@pytest.mark.parametrize("name", [DEFAULTS.proposals, "distilbert/distilbert-base-uncased"])
def test_proposals_are_the_masked_models_likeliest_whole_words(name):
    (model, tokenizer), vocabulary = load_pretrained(name, "AutoModelForMaskedLM", ""), general_vocabulary(5000)
    states = states_of(["She drank a cup of tea.", "Dogs bark at night, in Oslo or anywhere."], vocabulary)
    rows, start, stop = torch.tensor([[0, 0, 1], [5, 3, 0], [6, 3, 1]])
    extra = torch.full((3, 1), vocabulary.ids["water"])
    words, gains = MaskedProposer(MaskedLm(model, tokenizer, vocabulary)).shortlist(states, rows, start, stop, 4, extra)
    masked = ["She drank a cup of {}.", "She drank a {} cup of tea.", "{} bark at night, in Oslo or anywhere."]
    for text, found, gain in zip(masked, words.tolist(), gains, strict=True):
        inputs = tokenizer(text.format(tokenizer.mask_token), split_special_tokens=False, return_tensors="pt")
        logits = model(**inputs).logits[inputs["input_ids"] == tokenizer.mask_token_id][0]
        forms = [form[:1].upper() + form[1:] if text[0] == "{" else " " + form for form in vocabulary.forms]
        pieces = tokenizer(forms, add_special_tokens=False)["input_ids"]
        scores = {i: logits[p[0]].item() for i, p in enumerate(pieces) if len(p) == 1 and forms[i].strip().isalpha()}
        assert found == [*sorted(scores, key=scores.get, reverse=True)[:4], vocabulary.ids["water"]]
        assert (gain - gain[0]).tolist() == pytest.approx([scores[i] - scores[found[0]] for i in found], abs=1e-3)


def test_upsa_runs_on_pretrained_models_alone(upsa):
    text = "How do I learn to cook rice quickly?"
    out = upsa("paraphrase", "--text", text, "--config", "upsa", "--set", "search.steps=15").strip()
    assert out != text and "rice" in out


def test_bad_choices_of_model(upsa, writer, tmp_path):
    ask = ["paraphrase", "--text", "Hi there"]
    assert "check models.fluency" in upsa(*ask, "--config", "upsa", "--set", f"models.fluency={tmp_path}", fails=True)
    assert "pass --run" in upsa(*ask, "--config", "upsa", "--set", "models.fluency=lstm", fails=True)
    assert "pass --run" in upsa(*ask, "--guide", "value", fails=True)


def test_no_network_and_no_cache_is_one_line(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    command = [sys.executable, "-c", "from lightning_upsa.cli import main; main()", "paraphrase", "--text", "Hi there"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1) and "needs the network" in done.stderr


def test_a_models_config_cannot_name_a_kernel_on_the_hub(small):
    path = small.parent / "bert" / "config.json"
    settings = json.loads(path.read_text()) | {"attn_implementation": "kernels-community/example"}
    path.write_text(json.dumps(settings))
    model, tokenizer = load_pretrained(str(path.parent), "AutoModel", "")
    guide = Regressor("value", settings, tokenizer.backend_tokenizer.to_str(), 0, 1)
    assert model.config._attn_implementation == guide.encoder.config._attn_implementation == "sdpa"

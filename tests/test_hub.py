"""Loading against a mock hub, encoders' modules, and capped logits. The models are tiny and random."""

import hashlib
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers
from conftest import WORDS, random_texts, states_of
from datasets import Dataset
from huggingface_hub import constants
from safetensors.torch import load_file, save_file
from torch.nn.functional import normalize

from lightning_upsa import ValueRegressor
from lightning_upsa.config import resolve
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.causal import Reader
from lightning_upsa.models.encoder import Encoder
from lightning_upsa.models.hub import load_pretrained, parameter_count
from lightning_upsa.models.kernels.linear import speed_up
from lightning_upsa.models.loading.cache import ModelCache
from lightning_upsa.models.loading.models import Models
from lightning_upsa.models.scoring.similarity import SentenceEncoder
from lightning_upsa.search.phrases import sentence_candidates
from lightning_upsa.storage.revisions import cached_commit
from lightning_upsa.text.english.frequencies import general_vocabulary

NAME = "mock/tiny"
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
SIZES = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
SIZES |= {"vocab_size": len(PIECES), "initializer_range": 0.5}
DECODER = SIZES | {"num_key_value_heads": 2, "head_dim": 8, "bos_token_id": 2, "eos_token_id": 3, "pad_token_id": 0}
T5 = {"vocab_size": len(PIECES), "d_model": 8, "d_ff": 8, "d_kv": 4, "num_layers": 1, "num_heads": 2}


def build(kind, auto, **settings):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **settings)
    return getattr(transformers, auto).from_config(config, attn_implementation="eager").eval().requires_grad_(False)


def save(model, folder, **options):
    model.save_pretrained(folder, **options)
    vocab = {piece: index for index, piece in enumerate(PIECES)}
    transformers.BertTokenizer(vocab=vocab, do_lower_case=False).save_pretrained(folder)
    return str(folder)


def write(path, settings):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(settings))


def add_modules(folder, pooling, *rest):
    kinds = enumerate(["Transformer", "Pooling", *rest])
    modules = [
        {"name": str(at), "type": f"sentence_transformers.models.{kind}", "path": f"{at}_{kind}" if at else ""}
        for at, kind in kinds
    ]
    write(folder / "modules.json", modules)
    write(folder / "1_Pooling" / "config.json", {"word_embedding_dimension": 16} | pooling)


def add_dense(folder, store=save_file, file="model.safetensors", **settings):
    weights = {"linear.weight": torch.randn(5, 16), "linear.bias": torch.randn(5)}
    write(folder / "config.json", {"in_features": 16, "out_features": 5, "bias": True} | settings)
    store(weights, folder / file)
    return lambda x: weights["linear.weight"] @ x + weights["linear.bias"]


def load(name=NAME):
    return load_pretrained(str(name), "AutoModel", "models.mine")


def encoder_of(name):
    return Encoder(str(name), "models.mine")


@pytest.fixture
def folder(tmp_path):
    """What `hub` serves: a BERT with a head that `AutoModel` would report as unused."""
    save(build("bert", "AutoModelForMaskedLM", **SIZES), tmp_path / "model")
    return tmp_path / "model"


def fetched(hub):
    return [path.rpartition("/")[2] for method, path in hub.asked if method == "GET" and "/resolve/" in path]


def refusal(name=NAME):
    with pytest.raises(UpsaError) as caught:
        load(name)
    message = str(caught.value)
    assert "\n" not in message and f"cannot load {name}" in message and "check models.mine" in message
    return message


def test_only_safetensors_are_downloaded_and_only_once(hub, folder, monkeypatch):
    (folder / "pytorch_model.bin").write_text("the same weights again")
    expected = encoder_of(NAME).embed(["how do i"])
    assert "model.safetensors" in fetched(hub) and "pytorch_model.bin" not in fetched(hub)
    hub.asked.clear()
    assert torch.equal(encoder_of(NAME).embed(["how do i"]), expected) and not fetched(hub)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    hub.asked.clear()
    assert torch.equal(encoder_of(NAME).embed(["how do i"]), expected) and not hub.asked


@pytest.mark.parametrize("has_api", [True, False])
def test_a_model_whose_files_land_in_several_snapshots_loads(hub, folder, has_api):
    """A mirror may name another commit for each file."""
    add_modules(folder, {"pooling_mode": "cls"})
    hub.commit = lambda path: hashlib.sha1(path.split("/", 5)[-1].encode()).hexdigest()
    hub.refuse = lambda _, path: not has_api and path.startswith("/api/") and (404, "")
    expected = encoder_of(folder).embed(["How do i"])
    for _ in ("download", "cached"):
        assert torch.equal(encoder_of(NAME).embed(["How do i"]), expected)
    assert len({path.parent for path in hub.cache.glob("*/snapshots/*/*")}) > 2


def test_a_model_is_sized_without_its_weights(hub, folder):
    count = parameter_count(NAME, "AutoModel", "")
    assert fetched(hub) == ["config.json"] and count == load()[0].num_parameters()


def test_pickled_weights_are_refused_and_no_service_is_asked_to_convert_them(hub, folder):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    assert "safetensors" in refusal() and "safetensors" in refusal(folder)
    assert "pytorch_model.bin" not in fetched(hub) and not any("/commits/" in path for _, path in hub.asked)


def test_a_models_own_code_is_neither_fetched_nor_run(hub, folder):
    classes = {"AutoConfig": "mine.Config", "AutoModel": "mine.Model"}
    write(folder / "config.json", {"model_type": "mine", "auto_map": classes})
    (folder / "mine.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    assert "code of its own" in refusal() and "code of its own" in refusal(folder)
    assert "mine.py" not in fetched(hub) and not (folder / "ran").exists()


@pytest.mark.parametrize(("status", "code"), [(401, "RepoNotFound"), (403, "GatedRepo"), (503, "")])
def test_a_hub_that_refuses_gives_one_line(hub, folder, status, code):
    hub.refuse = lambda *_: (status, code)
    assert "hf auth login" in refusal()


def test_a_folder_that_lacks_a_part_gives_one_line(folder):
    weights = load_file(folder / "model.safetensors")
    save_file({key: one for key, one in weights.items() if "attention" not in key}, folder / "model.safetensors")
    assert "no weights for" in refusal(folder)
    (folder / "model.safetensors").write_text("cut short")
    refusal(folder)
    save_file(weights, folder / "model.safetensors")
    for path in folder.glob("tokenizer*"):
        path.unlink()
    assert "tokenizer" in refusal(folder)


CALLER = """
import logging, os, random, warnings
from concurrent.futures import ThreadPoolExecutor
import torch
from lightning_upsa.models.hub import load_pretrained

logging.getLogger("transformers").setLevel(logging.INFO)
def state():
    levels = [logging.getLogger(name).getEffectiveLevel() for name in ("", "transformers", "huggingface_hub")]
    return levels, logging.root.handlers[:], warnings.filters[:], dict(os.environ), random.getstate(), \
        torch.get_rng_state().tolist()
before = state()
with ThreadPoolExecutor(4) as pool:
    assert len([*pool.map(lambda _: load_pretrained("mock/tiny", "AutoModel", "x"), range(4))]) == 4
assert state() == before, [(a, b) for a, b in zip(before, state()) if a != b]
from transformers.utils import logging as theirs
assert theirs.is_progress_bar_enabled() and theirs.set_tqdm_hook(None) is None
"""


def test_threads_load_in_silence_and_leave_the_caller_as_it_was(hub, folder, monkeypatch):
    monkeypatch.delenv("TORCHINDUCTOR_CACHE_DIR", raising=False)
    monkeypatch.delenv("HF_HUB_DISABLE_PROGRESS_BARS", raising=False)
    done = subprocess.run([sys.executable, "-c", CALLER], capture_output=True, text=True)
    assert (done.stderr, done.returncode) == ("", 0)


@pytest.mark.parametrize(("kind", "auto"), [("t5", "AutoModelForSeq2SeqLM"), ("gemma2", "AutoModelForCausalLM")])
def test_a_generator_is_loaded_as_its_config_says(tmp_path, kind, auto):
    saved = build(kind, auto, **T5 if kind == "t5" else DECODER).bfloat16()
    model, _ = load_pretrained(save(saved, tmp_path), "generator", "", "auto")
    assert (type(model), model.dtype) == (type(saved), torch.bfloat16)


def test_half_a_t5_is_an_encoder(tmp_path):
    name = save(build("t5", "AutoModelForTextEncoding", **T5), tmp_path)
    assert encoder_of(name).embed(["how do i"]).shape == (1, 8)


def alone(folder, text):
    model, tokenizer = load(folder)
    return model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0]


@pytest.mark.parametrize(("mode", "pool"), [("mean", lambda x: x.mean(0)), ("cls", lambda x: x[0])])
def test_vectors_are_those_of_each_text_pooled_alone(folder, mode, pool):
    add_modules(folder, {"pooling_mode": mode}, "Normalize")
    encoder, texts = encoder_of(folder), ["", "[SEP] how", *random_texts(3)]
    speed_up(encoder, torch.device("cpu"), mixed=False)
    for text, vector in zip(texts, encoder.embed(texts), strict=True):
        assert torch.allclose(vector, normalize(pool(alone(folder, text)), dim=0), atol=1e-4)
    assert encoder.embed([]).shape == (0, 16)


def test_dense_layers_length_and_case_come_from_the_hub(hub, folder):
    add_modules(folder, {}, "Normalize", "Dense")
    dense = add_dense(folder / "3_Dense", activation_function="torch.nn.modules.activation.Sigmoid")
    write(folder / "sentence_bert_config.json", {"max_seq_length": 5, "do_lower_case": True})
    vector = encoder_of(NAME).embed(["How DO I cook rice"])[0]
    expected = dense(normalize(alone(folder, "how do i").mean(0), dim=0)).sigmoid()
    assert torch.allclose(vector, normalize(expected, dim=0), atol=1e-4)


def test_an_encoder_reads_no_pickle_and_runs_no_code_of_the_models(folder):
    def refused(cause):
        with pytest.raises(UpsaError, match=f"{cause}.*check models.mine"):
            encoder_of(folder)

    add_modules(folder, {}, "LSTM")
    refused("LSTM module")
    add_modules(folder, {}, "Dense")
    add_dense(folder / "2_Dense", torch.save, "pytorch_model.bin")
    refused("has no safetensors")
    write(folder / "modules.json", [{"name": "0", "type": "mine.Transformer", "path": ""}])
    (folder / "mine.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    refused("code of its own")
    assert not (folder / "ran").exists()


def test_an_encoder_in_a_folder_tells_the_hub_nothing(hub, folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    assert encoder_of(folder.name).embed(["how do i"]).shape == (1, 16) and not hub.asked


def test_threads_share_an_encoder(folder):
    encoder, batches = encoder_of(folder), [random_texts(9, seed) for seed in range(16)]
    expected = [*map(encoder.embed, batches)]
    with ThreadPoolExecutor(8) as pool:
        assert all(map(torch.allclose, pool.map(encoder.embed, batches), expected))


def test_a_pinned_revision_is_the_only_one_fetched_and_what_loads_is_noted(hub, folder):
    old, new = "0" * 40, "f" * 40
    hub.commit = lambda path: old if old in path else new

    def noted(*revisions):
        hub.asked.clear()
        models = Models(ModelCache(None), resolve({"augment.encoder": NAME, "revisions": [*revisions]}))
        assert models.encoder.embed(["how do i"]).shape == (1, 16)
        return models.parts["augment.encoder"]

    assert noted(f"{NAME}@{old}") == {"name": NAME, "revision": old}
    assert "model.safetensors" in fetched(hub) and all(old in path for _, path in hub.asked if "/resolve/" in path)
    assert noted(f"mock/other@{old}") == {"name": NAME, "revision": new}
    assert (cached_commit(NAME), cached_commit(f"{NAME}@{old}"), cached_commit(str(folder))) == (new, old, None)
    with pytest.raises(UpsaError, match="revisions"):
        resolve({"revisions": [NAME]})


def test_a_regressor_starts_from_the_pinned_revision(hub, folder):
    old = "0" * 40
    hub.commit = lambda path: old if old in path else "f" * 40
    rows = Dataset.from_dict({"target": [0.0, 1.0]})
    ValueRegressor(model=NAME).start(resolve({"revisions": [f"{NAME}@{old}"]}), None, rows)
    assert "model.safetensors" in fetched(hub) and all(old in path for _, path in hub.asked if "/resolve/" in path)


def test_similarity_is_the_cosine_of_each_sentence_encoded_alone(folder):
    encoder, texts = encoder_of(folder), ["how do i cook", "my card"]
    comparer, states = SentenceEncoder(encoder), states_of(texts, general_vocabulary(500))
    news = [["how can i cook", "how do i cook"], ["my old card", "my old card"]]
    comparer.prepare(states.sources)
    found = comparer.cosine(
        sentence_candidates(states, torch.arange(2), [[tuple(t.split()) for t in row] for row in news])
    )
    for text, row, cosines in zip(texts, news, found.tolist(), strict=True):
        expected = [torch.cosine_similarity(alone(folder, text).mean(0), alone(folder, t).mean(0), 0) for t in row]
        assert cosines == pytest.approx([*map(float, expected)], abs=1e-4)


CAPS = {"final_logit_softcapping": 3.0, "attn_logit_softcapping": 0.5, "query_pre_attn_scalar": 1}
HEADS = {"gemma2": CAPS, "vaultgemma": CAPS, "cohere": {"logit_scale": 0.25}, "granite": {"logits_scaling": 4.0}}


@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize("kind", [*HEADS, "phi"])
def test_capped_scaled_and_biased_logits_are_the_models_own(tmp_path, kind, mixed):
    plain = build(kind, "AutoModelForCausalLM", **DECODER | HEADS.get(kind, {}) | {"tie_word_embeddings": False})
    plain.lm_head.weight += torch.randn(16)  # trained logits share much
    if plain.lm_head.bias is not None:
        plain.lm_head.bias.normal_()
    reader = Reader(*load_pretrained(save(plain, tmp_path), "AutoModelForCausalLM", ""))
    speed_up(reader, torch.device("cpu"), mixed)
    line, others = torch.randint(1, len(PIECES), (2, 20))
    reading, error = reader.read([line.tolist()], [None], keep=True)[0], 0.2 if mixed else 1e-3
    own, pairs = plain(line[None]).logits[0, :-1].log_softmax(1), torch.stack([others, line], 1)[1:]
    first, second = own.gather(1, pairs).T
    assert torch.allclose(reading.scores, second, atol=error)
    assert torch.allclose(reader.log_odds(reading.hidden, pairs), first - second, atol=error)

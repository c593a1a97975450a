"""Loading against a mock hub, encoders' modules, and capped logits. The models are tiny and random."""

import hashlib
import json
import logging
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import torch
import transformers
from conftest import WORDS, random_texts, states_of
from huggingface_hub import constants
from safetensors.torch import save_file
from torch.nn.functional import normalize

from lightning_upsa.english.frequencies import general_vocabulary
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.causal import Reader
from lightning_upsa.models.encoder import Encoder
from lightning_upsa.models.hub import load_pretrained, weights_size
from lightning_upsa.models.kernels import speed_up
from lightning_upsa.scorers.similarity import SentenceEncoder
from lightning_upsa.search.phrases import rewriting

NAME, COMMIT = "mock/tiny", "a" * 40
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
    modules = [{"type": f"sentence_transformers.models.{k}", "path": f"{i}_{k}" if i else ""} for i, k in kinds]
    write(folder / "modules.json", modules)
    write(folder / "1_Pooling" / "config.json", pooling)


def add_dense(folder, store=save_file, file="model.safetensors", **settings):
    weights = {"linear.weight": torch.randn(5, 16), "linear.bias": torch.randn(5)}
    write(folder / "config.json", {"in_features": 16, "out_features": 5, "bias": True} | settings)
    store(weights, folder / file)
    return lambda x: weights["linear.weight"] @ x + weights["linear.bias"]


def load(name=NAME):
    return load_pretrained(str(name), "AutoModel", "models.mine")


@pytest.fixture
def folder(tmp_path):
    """A BERT in three shards, with a head that `AutoModel` would report as unused."""
    save(build("bert", "AutoModelForMaskedLM", **SIZES), tmp_path / "model", max_shard_size="33KB")
    return tmp_path / "model"


@pytest.fixture
def hub(folder, tmp_path, monkeypatch):
    """Serves `folder` to an empty cache. `refuse` maps a method and a path to a status and a code, or to None."""
    state = SimpleNamespace(asked=[], refuse=lambda *_: None, cut=None, cache=tmp_path / "cache")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append((self.command, self.path.split("/", 5)[-1]))
            file, status, code, body = folder / state.asked[-1][1], 200, "", b""
            if refusal := state.refuse(self.command, self.path):
                status, code = refusal
            elif self.path.startswith("/api/"):
                files = [{"rfilename": p.relative_to(folder).as_posix()} for p in folder.rglob("*.*")]
                body = json.dumps({"id": NAME, "sha": COMMIT, "siblings": files}).encode()
            elif file.is_file():
                body = file.read_bytes()
            else:
                status, code = 404, "EntryNotFound"
            self.send_response(status)
            headers = {"X-Repo-Commit": COMMIT, "X-Error-Code": code, "ETag": hashlib.sha1(body).hexdigest()}
            for key, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(key, value)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body[: len(body) // 2] if file.name == state.cut else body)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url, state.server = f"http://127.0.0.1:{server.server_port}", server
        for key, value in {"HF_ENDPOINT": url, "HF_HUB_CACHE": state.cache, "HF_HUB_OFFLINE": 0}.items():
            monkeypatch.setenv(key, str(value))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(state.cache))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", url)
        monkeypatch.setattr("time.sleep", lambda _: None)  # between retries
        yield state
        server.shutdown()


def fetched(hub):
    return [file for method, file in hub.asked if method == "GET" and "." in file]


def test_a_download_is_announced_first_and_happens_once(hub, folder, caplog):
    (folder / "notes.txt").write_bytes(bytes(3_000_000))
    (folder / "pytorch_model.bin").write_text("the same weights again")
    said = []
    hub.refuse = lambda method, path: said.append(caplog.text) if method == "GET" and "resolve" in path else None
    Encoder(*load())
    assert "Downloading mock/tiny (3 MB) for models.mine" in said[0] and "pytorch_model.bin" not in fetched(hub)
    hub.asked.clear()
    Encoder(*load())
    assert weights_size(NAME, "") and not hub.asked


def test_weights_are_sized_without_a_download(hub, folder, tmp_path):
    size = sum(path.stat().st_size for path in folder.glob("*.safetensors"))
    assert weights_size(NAME, "") == weights_size(str(folder), "") == size and not fetched(hub)
    with pytest.raises(UpsaError, match="lacks a model's weights"):
        weights_size(str(tmp_path), "")


@pytest.mark.parametrize("file", ["config.json", "tokenizer_config.json", "model-00002-of-00003.safetensors"])
def test_an_interrupted_download_goes_on(hub, folder, file):
    hub.cut = file
    with pytest.raises(UpsaError, match="run this again"):
        load()
    done, hub.cut, hub.asked = set(fetched(hub)) - {file}, None, []
    (model, tokenizer), (expected, _) = load(), load(folder)
    assert file in fetched(hub) and not done & set(fetched(hub))
    assert tokenizer.tokenize("How how") == ["[UNK]", "how"]
    assert torch.equal(model.encoder.layer[0].output.dense.weight, expected.encoder.layer[0].output.dense.weight)


def test_cached_weights_get_their_tokenizer(hub):
    load()
    for path in hub.cache.rglob("tokenizer*"):
        path.unlink()
    assert load()[1].tokenize("how") == ["how"]


@pytest.mark.parametrize(
    ("where", "status", "code", "advice"),
    [
        ("GET /api", 401, "RepoNotFound", "no such folder or model: correct models.mine"),
        ("/resolve", 401, "GatedRepo", "gated: accept its terms"),
        ("/resolve", 403, "GatedRepo", "gated: accept its terms"),
        ("GET /api", 403, "", "check HF_TOKEN"),
        ("GET /api", 503, "", "busy or down"),
        ("GET /api", 429, "", "busy or down"),
        ("GET /mock", 503, "", "busy or down"),
    ],
)
def test_each_refusal_has_its_advice(hub, where, status, code, advice):
    hub.refuse = lambda method, path: where in f"{method} {path}" and (status, code)
    with pytest.raises(UpsaError, match=advice) as caught:
        load()
    assert "\n" not in str(caught.value)


def test_other_failures_have_their_advice(hub, folder, monkeypatch):
    hub.cache.write_text("a file is in the way")
    with pytest.raises(UpsaError, match="cache cannot be written"):
        load()
    with pytest.raises(UpsaError, match="no such folder"):
        load(folder / "absent")
    next(folder.glob("*.safetensors")).write_text("cut short")
    with pytest.raises(UpsaError, match="damaged, copy it again"):
        load(folder)
    (folder / "config.json").unlink()
    with pytest.raises(UpsaError, match="no config and weights"):
        load()
    hub.server.shutdown()
    hub.server.server_close()
    with pytest.raises(UpsaError, match="cannot be reached"):
        load()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(UpsaError, match="HF_HUB_OFFLINE is set"):
        load()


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


def test_threads_load_in_silence_and_leave_the_caller_as_it_was(hub, monkeypatch):
    monkeypatch.delenv("TORCHINDUCTOR_CACHE_DIR", raising=False)
    monkeypatch.delenv("HF_HUB_DISABLE_PROGRESS_BARS", raising=False)
    done = subprocess.run([sys.executable, "-c", CALLER], capture_output=True, text=True)
    assert done.stderr == "Downloading mock/tiny (0 MB) for x. This happens once.\n" and not done.returncode


@pytest.mark.parametrize(("kind", "auto"), [("t5", "AutoModelForSeq2SeqLM"), ("gemma2", "AutoModelForCausalLM")])
def test_a_generator_is_loaded_as_its_config_says(tmp_path, kind, auto):
    saved = build(kind, auto, **T5 if kind == "t5" else DECODER).bfloat16()
    model, _ = load_pretrained(save(saved, tmp_path), "generator", "", "auto")
    assert (type(model), model.dtype) == (type(saved), torch.bfloat16)


def test_half_a_t5_is_an_encoder(tmp_path):
    name = save(build("t5", "AutoModelForTextEncoding", **T5), tmp_path)
    assert Encoder(*load(name)).embed(["how do i"]).shape == (1, 8)


def alone(encoder, text, **options):
    return encoder.model(**encoder.tokenizer(text, return_tensors="pt", **options)).last_hidden_state[0]


POOLINGS = [
    ({}, lambda x: x.mean(0)),
    ({"pooling_mode_cls_token": True}, lambda x: x[0]),
    ({"pooling_mode": "lasttoken"}, lambda x: x[-1]),
    ({"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": True}, lambda x: torch.cat([x.amax(0), x.mean(0)])),
    (
        {"pooling_mode": ["weightedmean", "mean_sqrt_len_tokens"]},
        lambda x: torch.cat(
            [sum(row * i for i, row in enumerate(x, 1)) / sum(range(len(x) + 1)), sum(x) / len(x) ** 0.5]
        ),
    ),
]


@pytest.mark.parametrize(("pooling", "pool"), POOLINGS)
def test_vectors_are_those_of_each_text_pooled_alone(folder, pooling, pool):
    add_modules(folder, pooling, "Normalize")
    encoder, texts = Encoder(*load(folder)), ["", "[SEP] how", *random_texts(12)]
    for text, vector, pieces in zip(texts, encoder.embed(texts), encoder.tokens(texts), strict=True):
        assert torch.allclose(vector, normalize(pool(alone(encoder, text)), dim=0), atol=1e-4)
        assert torch.allclose(pieces, normalize(alone(encoder, text)[1:-1]), atol=1e-4)
    assert encoder.embed([]).shape == (0, len(vector)) and encoder.tokens([]) == []


@pytest.mark.parametrize("stored", [(), (torch.save, "pytorch_model.bin")])
def test_dense_layers_length_and_case_come_from_the_hub(hub, folder, stored):
    add_modules(folder, {}, "Normalize", "Dense")
    dense = add_dense(folder / "3_Dense", *stored, activation_function="torch.nn.modules.activation.Sigmoid")
    write(folder / "sentence_bert_config.json", {"max_seq_length": 5, "do_lower_case": True})
    Encoder(*load())
    hub.asked.clear()
    encoder = Encoder(*load())
    with pytest.warns(UserWarning, match="too long"):
        vector = encoder.embed(["How DO I cook rice"])[0]
    expected = dense(normalize(alone(encoder, "how do i").mean(0), dim=0)).sigmoid()
    assert torch.allclose(vector, normalize(expected, dim=0), atol=1e-4) and not hub.asked


def test_a_mirrors_bare_404_means_that_there_are_no_modules(hub, caplog):
    hub.refuse = lambda _, path: path.endswith("modules.json") and (404, "")
    assert len(Encoder(*load()).head) == 0 and "Dense" not in caplog.text


def test_an_encoder_cached_without_its_modules_runs_offline_and_says_so(hub, monkeypatch, caplog):
    loaded = load()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert Encoder(*loaded).embed(["how"]).shape == (1, 16) and "without any Dense layers" in caplog.text


def test_what_an_encoder_cannot_run_is_refused(folder):
    def refused(cause):
        with pytest.raises(UpsaError, match=cause):
            Encoder(*loaded)

    loaded = load(folder)
    add_modules(folder, {}, "LSTM")
    refused("LSTM module")
    add_modules(folder, {"pooling_mode": "median"})
    refused("pools by median")
    add_modules(folder, {}, "Dense")
    refused("lacks 2_Dense/config.json")
    add_dense(folder / "2_Dense", activation_function="mine.Tanh")
    refused("torch's activations")
    shutil.rmtree(folder / "2_Dense")
    add_dense(folder / "2_Dense", lambda _, path: torch.save(logging.Filter(), path), "pytorch_model.bin")
    refused("Weights only load failed")


def test_threads_share_an_encoder_and_leave_its_tokenizer_alone(folder):
    encoder, batches = Encoder(*load(folder)), [random_texts(9, seed) for seed in range(16)]
    before, expected = encoder.tokenizer.backend_tokenizer.to_str(), [*map(encoder.embed, batches)]
    with ThreadPoolExecutor(8) as pool:
        assert all(map(torch.allclose, pool.map(encoder.embed, batches), expected))
    assert encoder.tokenizer.backend_tokenizer.to_str() == before


def test_similarity_is_the_cosine_of_each_sentence_encoded_alone(folder):
    encoder, texts = Encoder(*load(folder)), ["how do i cook", "my card"]
    comparer, states = SentenceEncoder(encoder), states_of(texts, general_vocabulary(500))
    news = [["how can i cook", "how do i cook"], ["my old card", "my old card"]]
    comparer.prepare(states.sources)
    found = comparer.cosine(rewriting(states, torch.arange(2), [[tuple(t.split()) for t in row] for row in news]))
    for text, row, cosines in zip(texts, news, found.tolist(), strict=True):
        expected = [torch.cosine_similarity(alone(encoder, text).mean(0), alone(encoder, t).mean(0), 0) for t in row]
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

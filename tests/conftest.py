import hashlib
import json
import os
import random
import shutil
import threading
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
import tiny_models
import torch
import yaml
from huggingface_hub import constants
from tiny_models import WORDS

from lightning_upsa import cli
from lightning_upsa.config import resolve
from lightning_upsa.models.critic import Critic
from lightning_upsa.models.embeddings import WordVectors
from lightning_upsa.models.kernels.lstm_steps import SteppedLm
from lightning_upsa.models.lm import BidirectionalLstm
from lightning_upsa.models.loading.cache import ModelCache
from lightning_upsa.models.loading.models import Models
from lightning_upsa.models.scoring.lstm import LstmScorer
from lightning_upsa.models.scoring.vectors import MeanVectors
from lightning_upsa.models.writer import Writer
from lightning_upsa.states.sources import Sources
from lightning_upsa.states.states import States
from lightning_upsa.storage.corpora.loading import load_benchmark, load_corpus
from lightning_upsa.storage.runs.default import CRITIC, QUICK_WRITER, WRITER
from lightning_upsa.storage.runs.run import Run
from lightning_upsa.text.tokens import tokenize
from lightning_upsa.text.vocabulary import SPECIALS, Vocabulary

ROOT = Path(__file__).parent.parent
TINY = {
    "lm": {"hidden": 48, "embedding": 32, "epochs": 3, "cutoffs": [200, 600]},
    "vectors": {"size": 32},
    "search": {"steps": 20},
}


@pytest.fixture(scope="session", autouse=True)
def _scratch_wandb(tmp_path_factory):
    for name in ("WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "WANDB_DATA_DIR"):
        os.environ[name] = str(tmp_path_factory.mktemp("wandb"))


@pytest.fixture(scope="session", autouse=True)
def _no_shipped_models(tmp_path_factory):
    """A test that needs the default takes `writer`, `critic` or `tiny_default`. A subprocess takes `with_adapters`."""
    empty = Run(tmp_path_factory.mktemp("tests-load-no-shipped-model"), create=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("lightning_upsa.storage.runs.default.SHIPPED", empty.path)
        yield


@pytest.fixture(autouse=True)
def _no_earlier_corrections(tmp_path_factory, monkeypatch):
    """Scripts differ from test to test under the same settings, so each has a cache of its own."""
    folder = cache(lambda: tmp_path_factory.mktemp("cache"))
    monkeypatch.setattr("lightning_upsa.cli.cache.location", lambda: folder() / "results.sqlite")


class ScriptedCritic:
    """Set `scores` by output, as the critic reads it, and `otherwise` for any other pair."""

    def __init__(self):
        self.scores, self.otherwise, self.seen = {}, lambda pair: 0.9, []

    def chances(self, pairs):
        self.seen += pairs
        return [self.scores[pair.output] if pair.output in self.scores else self.otherwise(pair) for pair in pairs]


class ScriptedWriter:
    """Set `drafts` by text, as the writer reads it: one for each attempt, in turn. Other texts go to `otherwise`."""

    def __init__(self):
        self.drafts, self.otherwise, self.seen = {}, lambda text: text, []

    def says(self, *drafts):
        """Whatever the text."""
        self.drafts = {None: drafts}

    def draft(self, text, attempt):
        drafts = self.drafts.get(text) or self.drafts.get(None) or [self.otherwise(text)]
        return drafts[attempt % len(drafts)]

    def __call__(self, requests):
        self.seen += requests
        return [self.draft(one.text, one.attempt) for one in requests]


@pytest.fixture
def critic(monkeypatch):
    """A script in the critic's place. With `endpoint`, no model is needed."""
    monkeypatch.setattr(Models, "critic", script := ScriptedCritic())
    return script


@pytest.fixture
def writer(critic, monkeypatch):
    """A script in the writer's place, and `critic` with it."""
    script = ScriptedWriter()
    monkeypatch.setattr("lightning_upsa.models.loading.writers.drafter", lambda models: script)
    return script


@pytest.fixture(scope="session")
def t5(tmp_path_factory):
    return tiny_models.t5(tmp_path_factory.mktemp("t5"), decoder_layers=3)


@pytest.fixture(scope="session")
def talking_t5(tmp_path_factory):
    return tiny_models.talking(tiny_models.t5(tmp_path_factory.mktemp("talking")))


@pytest.fixture(scope="session")
def entailment(tmp_path_factory):
    return tiny_models.entailment(tmp_path_factory.mktemp("entailment"))


@pytest.fixture(scope="session")
def adapters(tmp_path_factory, talking_t5, entailment):
    """A run like the shipped one, on tiny models."""
    run, writer = Run(tmp_path_factory.mktemp("adapters"), create=True), Writer(talking_t5, 2, "")
    for kind, model in {WRITER: writer, QUICK_WRITER: writer, CRITIC: Critic(entailment, 2, "")}.items():
        model.save((stage := run.stage(kind, tiny=kind)).path)
        stage.finish()
        stage.make_current()
    return run


@pytest.fixture
def tiny_default(adapters, monkeypatch):
    """`adapters` in the shipped run's place."""
    monkeypatch.setattr("lightning_upsa.storage.runs.default.SHIPPED", adapters.path)
    return adapters


@pytest.fixture
def with_adapters(adapters):
    """Gives a run `adapters` as its own, which holds in another process too."""

    def give(path):
        for kind in (WRITER, QUICK_WRITER, CRITIC):
            shutil.copytree(adapters.path / kind, path / kind)
        return path

    return give


@pytest.fixture(scope="session")
def shared():
    """The folder of real benchmarks, which is not part of the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the benchmark data is not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def model_cache():
    """So that the pretrained models are loaded once."""
    return ModelCache(None)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A config file with sizes that train in seconds."""
    path = tmp_path_factory.mktemp("conf") / "tiny.yaml"
    path.write_text(yaml.safe_dump(TINY))
    return path


@pytest.fixture(scope="session")
def run(tmp_path_factory, tiny):
    """A run with a language model of the bundled sample."""
    path = tmp_path_factory.mktemp("runs") / "sample"
    assert cli.run(["train-lm", "sample", "--run", str(path), "--config", str(tiny)]) == 0
    return Run(path)


@pytest.fixture(scope="session")
def questions():
    return load_benchmark("sample", resolve().data).sources


@pytest.fixture(scope="session")
def quora_stand_in(tmp_path_factory):
    """A local data set with the hub's Quora schema, and a config file that points at it."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    folder = tmp_path_factory.mktemp("quora")
    pairs, corpus = load_benchmark("sample", resolve().data), load_corpus("sample", resolve().data)[:600]
    duplicates = [(source, references[0]) for source, references in zip(pairs.sources, pairs.references, strict=True)]
    # As in the real set, a question recurs in several pairs, and in several spellings.
    rows = [(a, b, 1) for a, b in duplicates] + [(b.upper(), a, 1) for a, b in duplicates]
    rows += [(a.rstrip("?"), b, 0) for a, b in zip(pairs.sources + corpus[:300], corpus[200:], strict=True)]
    table = pa.table(list(zip(*rows, strict=True)), names=["sentence1", "sentence2", "label"])
    pq.write_table(table, folder / "train.parquet")
    (folder / "README.md").write_text("---\nconfigs:\n- config_name: pair-class\n  data_files: train.parquet\n---\n")
    path = folder.parent / "stand-in.yaml"
    path.write_text(yaml.safe_dump({"data": {"quora": str(folder), "quora_valid": 10, "quora_test": 20}} | TINY))
    return path


@pytest.fixture
def fresh(run, tmp_path):
    """A run with nothing but the language model, whatever other tests have added to the shared one."""
    others = {path.name for path in run.path.iterdir() if path.is_dir()} - {"lm", "vectors"}
    return Run(shutil.copytree(run.path, tmp_path / "my run", ignore=shutil.ignore_patterns(*others)))


@pytest.fixture
def small(tmp_path):
    """A config with guides that train in a moment, one of them on a BERT with random weights."""
    from transformers import BertConfig, BertModel, BertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(tmp_path / "bert")
    BertTokenizer(vocab={word: index for index, word in enumerate(words)}).save_pretrained(tmp_path / "bert")
    settings = {
        "search": {"steps": 8},
        "regressor": {"model": str(tmp_path / "bert"), "epochs": 2},
        "seq2seq": {"size": 16, "epochs": 2},
        "rounds": {"sentences": 40},
    }
    (tmp_path / "small.yaml").write_text(yaml.safe_dump(settings))
    return tmp_path / "small.yaml"


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    if not (program := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)):
        pytest.skip("it needs Chromium")
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"]).new_context(offline=True)
        yield context.new_page()


@pytest.fixture
def upsa(capsys):
    """Runs the command in this process. Returns standard output, or the message if `fails`."""

    def call(*arguments, fails=False):
        capsys.readouterr()
        status = cli.run([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert bool(status) == fails, err
        if fails:
            assert out == ""
            assert err.startswith("upsa: error: ") and err.count("\n") == 1, err
            return err
        return json.loads(out) if "--json" in arguments else out

    return call


def toy_models(layers=2, scorer=LstmScorer, common_words=None):
    """Random weights, sharp enough that context matters, over a vocabulary with three softmax clusters."""
    torch.manual_seed(0)
    vocabulary = Vocabulary([""] * SPECIALS + WORDS, [0, 5, 50, 50, *range(60, 60 - len(WORDS), -1)])
    lm = BidirectionalLstm(len(vocabulary), layers, 16, 8, 0.0, [10, 18]).eval().requires_grad_(False)
    for parameter in lm.parameters():
        parameter.mul_(4)
    table = torch.randn(len(vocabulary), 6) + 0.7
    table[:SPECIALS] = table[vocabulary.ids["chess"]] = 0
    lstm = scorer(steps := SteppedLm(lm, vocabulary), common_words)
    vectors = WordVectors(table, vocabulary)
    comparer = MeanVectors(vectors, idf=False)
    return SimpleNamespace(
        steps=steps, vocabulary=vocabulary, scorer=lstm, proposer=lstm, vectors=vectors, comparer=comparer, memory=None
    )


def recipe_for(models, config):
    """Return the recipe of a config's task and method, on `toy_models`."""
    models.config = config
    return config.task_class(models, 1).recipe()


def random_texts(count, seed=0, longest=9):
    rng = random.Random(seed)
    words = [word for word in WORDS if word != ","] + ["zorp", "quux"]
    return [" ".join(rng.choices(words, k=rng.randint(1, longest))) for _ in range(count)]


def states_of(texts, vocabulary):
    return States.initial(Sources.encode([tokenize(text) for text in texts], vocabulary))


@contextmanager
def listening(handler):
    """Yield a quiet server on loopback, with its `url`."""
    quiet = type("Quiet", (handler,), {"log_message": lambda *_: None})
    with ThreadingHTTPServer(("127.0.0.1", 0), quiet) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        server.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def mock_endpoint():
    """Yield an OpenAI-compatible server with a `ScriptedWriter`'s `drafts` and `otherwise`.

    Its `fault` is given each request's body, and may return a status, headers and a reply to send instead.
    """
    mock = ScriptedWriter()
    mock.fault = lambda body: None

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            instruction, _, text = body["messages"][-1]["content"].partition(": ")
            mock.seen.append(
                SimpleNamespace(path=self.path, headers=self.headers, body=body, instruction=instruction, text=text)
            )
            status, headers, reply = mock.fault(body) or completion(mock.draft(text, body.get("seed", 0) % 1000))
            with suppress(ConnectionError):  # the client has given up
                self.send_response(status)
                for name, value in ({"Content-Type": "application/json"} | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

    with listening(Handler) as server:
        mock.url = f"{server.url}/v1"
        yield mock


def completion(content, finish_reason="stop"):
    return 200, {}, {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]}


@pytest.fixture
def endpoint():
    with mock_endpoint() as mock:
        yield mock


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Serves its `folder` as mock/tiny, to an empty cache. `refuse` maps a method and a path to a status and a code."""
    state = SimpleNamespace(asked=[], refuse=lambda *_: None, commit=lambda path: "a" * 40)
    state.folder, state.cache = tmp_path / "model", tmp_path / "cache"

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append((self.command, path := self.path.partition("?")[0]))
            file, status, code, body = state.folder / path.split("/", 5)[-1], 200, "", b""
            if refusal := state.refuse(self.command, path):
                status, code = refusal
            elif "/mock/tiny/" not in f"{path}/":
                status, code = 404, "RepoNotFound"
            elif path.startswith("/api/models/mock/tiny/revision/") or path == "/api/models/mock/tiny":
                files = [{"rfilename": one.relative_to(state.folder).as_posix()} for one in state.folder.rglob("*.*")]
                body = json.dumps({"id": "mock/tiny", "sha": state.commit(path), "siblings": files}).encode()
            elif "/resolve/" in path and file.is_file():
                body = file.read_bytes()
            else:
                status, code = 404, "EntryNotFound"
            self.send_response(status)
            headers = {"X-Repo-Commit": state.commit(path), "X-Error-Code": code, "Content-Length": len(body)}
            for key, value in (headers | {"ETag": hashlib.sha1(body).hexdigest()}).items():
                self.send_header(key, value)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

    with listening(Handler) as server:
        url = server.url
        variables = {"HF_ENDPOINT": url, "HF_HUB_CACHE": state.cache, "HF_HUB_OFFLINE": 0, "NO_PROXY": "127.0.0.1"}
        for key, value in variables.items():
            monkeypatch.setenv(key, str(value))
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(state.cache))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", url)
        monkeypatch.setattr("transformers.utils.hub._hf_api", None, raising=False)  # it remembers its endpoint
        monkeypatch.setattr("time.sleep", lambda _: None)  # between retries
        yield state

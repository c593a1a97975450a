"""What was asked for runs, or fails in one line. Nothing else answers in its place."""

import shutil
from types import SimpleNamespace

import pytest
import tiny_models
import torch
from conftest import completion
from test_serving import serving

import lightning_upsa
from lightning_upsa import cli
from lightning_upsa.models.loading import writers

TEXT = "The committee subsequently purchased additional computers for the library near the old station."


@pytest.fixture
def failure(upsa, tmp_path, capsys):
    """Returns the message with which some settings fail in the command, in Python and in the server alike."""

    def call(settings, task="paraphrase"):
        flags = [f"--set={key}={value}" for key, value in settings.items()]
        message = upsa(task, "--text", TEXT, "--output", tmp_path / "out.csv", *flags, fails=True)
        assert not (tmp_path / "out.csv").exists()
        with pytest.raises(lightning_upsa.UpsaError) as caught:
            getattr(lightning_upsa.load(config=settings), task)(TEXT)
        assert message == f"upsa: error: {caught.value}\n"
        with serving(lightning_upsa.load(config=settings)) as server:
            answer = server.post(task, {"text": TEXT})
        assert (answer.status_code, answer.json()) == (503, {"error": " ".join(str(caught.value).split())})
        assert cli.run(["correct", "--text", TEXT, "--check", *flags]) == 2 and not capsys.readouterr().out
        return message

    return call


def test_a_mistyped_writer(upsa, failure, tiny_default, hub):
    message = failure({"writer.model": "mock/tinny"})
    assert "cannot load mock/tinny" in message and "check --writer" in message
    assert upsa("paraphrase", "--text", TEXT, "--writer", "mock/tinny", fails=True) == message


@pytest.mark.parametrize("part", ["writer", "critic"])
def test_a_base_that_cannot_load(failure, tiny_default, tmp_path, part):
    assert f"check {part}.base" in failure({f"{part}.base": str(tmp_path)})


@pytest.mark.parametrize("part", ["writer", "critic"])
def test_an_adapter_that_is_damaged_or_missing(failure, adapters, tmp_path, monkeypatch, part):
    monkeypatch.setattr(
        "lightning_upsa.storage.runs.default.SHIPPED", copy := shutil.copytree(adapters.path, tmp_path / "run")
    )
    next(copy.glob(f"{part}/*/model.safetensors")).write_text("cut short")
    assert "model.safetensors is missing or damaged" in failure({})
    shutil.rmtree(copy / part)
    assert f"lacks its {part}" in failure({})


def test_a_critic_that_is_no_entailment_model(failure, tiny_default, tmp_path):
    other = tiny_models.entailment(tmp_path / "other", ["sad", "glad"])
    assert "no entailment model" in failure({"critic.base": other})


def test_too_little_memory_names_the_effort_that_needs_less(failure, tiny_default, monkeypatch):
    monkeypatch.setattr(writers.psutil, "virtual_memory", lambda: SimpleNamespace(available=1000))
    assert "--effort quick" in failure({"trainer.accelerator": "cpu"})
    assert "free some memory" in failure({"trainer.accelerator": "cpu", "effort": "quick"})


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("DefaultCPUAllocator: can't allocate memory")])
def test_so_does_memory_that_runs_out_while_the_writer_loads(failure, tiny_default, monkeypatch, error):
    def load(*_, **__):
        raise error

    monkeypatch.setattr("transformers.AutoModelForSeq2SeqLM.from_pretrained", load)
    assert "--effort quick" in failure({})


def test_a_containers_limit_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(writers, "CONTAINER_LIMIT", limit := tmp_path / "memory.max")
    monkeypatch.setattr(writers.psutil, "virtual_memory", lambda: SimpleNamespace(available=10**12))
    for text, expected in (("max\n", 10**12), ("1000\n", 0)):
        limit.write_text(text)
        assert writers.free_memory(torch.device("cpu")) == expected


@pytest.mark.parametrize("task", ["paraphrase", "simplify", "summarize", "correct", "compose"])
def test_an_endpoint_that_refuses_everything(failure, endpoint, critic, task):
    settings = {"endpoint.url": endpoint.url, "writer.model": "mock"}
    for reply in ((400, {}, {"error": "no"}), completion("No", "content_filter")):
        endpoint.fault = lambda body, reply=reply: reply
        assert "no text got a draft" in failure(settings, task)


def test_a_text_that_an_endpoint_refuses_is_marked_and_the_others_go_on(endpoint, critic, caplog):
    endpoint.says("What is the way to pay?")
    endpoint.fault = lambda body: TEXT in str(body) and completion("The", "content_filter")
    rewriter = lightning_upsa.load(config={"endpoint.url": endpoint.url, "writer.model": "mock"})
    [refused], [done] = rewriter.paraphrase([TEXT, "How do I pay?"])
    assert refused == TEXT and "filtered" in refused.skipped and "filtered" in caplog.text
    assert (done, done.skipped) == ("What is the way to pay?", None)


def test_an_endpoint_with_no_model(failure, endpoint):
    assert "add --writer" in failure({"endpoint.url": endpoint.url}) and not endpoint.seen

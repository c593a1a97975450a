"""The writer behind an endpoint, against a mock on loopback."""

import time

import pytest
import yaml

from lightning_upsa.config.efforts import EndpointConfig
from lightning_upsa.errors import UpsaError
from lightning_upsa.runs.configuring import configure
from lightning_upsa.writers.brief import brief
from lightning_upsa.writers.endpoint import EndpointWriter
from lightning_upsa.writers.protocol import Draft, Request


def write(endpoint, count=1, **settings):
    writer = EndpointWriter(EndpointConfig(url=endpoint.url, **settings), "mine")
    return writer.open(brief("paraphrase"), [Request("Is it late?")], 0, 0).more([count])[0]


def test_the_request_follows_the_protocol_and_takes_only_its_own_key(endpoint, monkeypatch):
    endpoint.drafts["Is it late?"] = ["Reworded: Is it delayed?", "Is it overdue?"]
    monkeypatch.setenv("OPENAI_API_KEY", "another service's")
    assert write(endpoint, 2, concurrency=1) == [Draft("Is it delayed?"), Draft("Is it overdue?")]
    first, second = endpoint.seen
    assert (first.path, first.body["model"], first.headers["Authorization"]) == ("/v1/chat/completions", "mine", None)
    assert first.body["temperature"] == 0 < second.body["temperature"]
    monkeypatch.setenv("UPSA_API_KEY", "secret")
    write(endpoint)
    assert endpoint.seen[-1].headers["Authorization"] == "Bearer secret"


def test_it_waits_as_told_and_tries_again(endpoint):
    endpoint.faults = [lambda: (429, {"Retry-After": "1"}, {}), lambda: (503, {}, {})]
    assert write(endpoint) == [Draft("Is it late?")]
    assert len(endpoint.seen) == 3 and endpoint.seen[1].time - endpoint.seen[0].time >= 1


@pytest.mark.parametrize(
    ("fault", "tries", "message"),
    [
        (lambda: (401, {}, {"error": "secret is no key"}), 1, "set UPSA_API_KEY"),
        (lambda: (429, {}, {}), 2, "lower endpoint.concurrency"),
        (lambda: (307, {"Location": "/elsewhere"}, {}), 1, "HTTP 307"),
        (lambda: (200, {}, ["no", "choices"]), 1, "does not answer as an OpenAI"),
        (lambda: time.sleep(2) or (200, {}, {}), 2, "raise endpoint.timeout"),
    ],
)
def test_a_failure_names_its_fix_and_never_the_key(endpoint, monkeypatch, fault, tries, message):
    monkeypatch.setenv("UPSA_API_KEY", "secret")
    endpoint.faults = [fault] * 2
    with pytest.raises(UpsaError, match=message) as caught:
        write(endpoint, retries=1, timeout=1)
    assert len(endpoint.seen) == tries and "secret" not in str(caught.value)


def test_an_answer_that_is_cut_off_or_refused_costs_one_draft_and_a_warning(endpoint, caplog):
    cut = {"choices": [{"message": {"content": "Is it"}, "finish_reason": "length"}]}
    for fault, warning in (((200, {}, cut), "endpoint.spare_tokens"), ((400, {}, {"error": "filtered"}), "filtered")):
        endpoint.faults = [lambda fault=fault: fault]
        assert write(endpoint, 2, concurrency=1) == [Draft("Is it late?")]
        assert "Is it late?" in caplog.messages[-1] and warning in caplog.messages[-1]


@pytest.mark.parametrize("case", [None, "if_lstm"])
def test_a_run_can_neither_name_an_endpoint_nor_allow_code(fresh, endpoint, case):
    path, smuggled = fresh.path / "config.yaml", {"endpoint.url": endpoint.url, "allow": ["os.getcwd"]}
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | ({case: smuggled} if case else smuggled)))
    config = configure(fresh, [])
    assert config.endpoint.url is None and config.allow == []
    assert configure(fresh, [smuggled]).endpoint.url == endpoint.url

"""The writer behind an endpoint, against mocks on loopback."""

import base64
import json
import logging
import os
import subprocess
import sys
import threading

import pytest
import yaml
from conftest import completion, mock_endpoint

import lightning_upsa
from lightning_upsa.config.efforts import EndpointConfig
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.drafting.endpoint import EndpointDrafter
from lightning_upsa.models.drafting.protocol import NoDraft, Request
from lightning_upsa.storage.runs.configuring import configure

TEXT, DRAFT = "Is the parcel late?", "Has the parcel been held up?"
LOGIN = base64.b64encode(b"secret-user:secret-password").decode()


@pytest.fixture(autouse=True)
def _plain_environment(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy") or name == "UPSA_API_KEY"]:
        monkeypatch.delenv(name)


def write(url, attempts=1, **settings):
    drafter = EndpointDrafter(EndpointConfig(url=url, concurrency=1, **settings), "mine", 0)
    return drafter([Request("Paraphrase", TEXT, attempt) for attempt in range(attempts)])


def with_secrets(url):
    return url.replace("//", "//secret-user:secret-password@").replace("/v1", "/secret-path/v1?key=secret-query")


def test_the_request_follows_the_protocol(endpoint):
    endpoint.says(DRAFT, "Is it overdue?")
    assert write(endpoint.url, 2) == [DRAFT, "Is it overdue?"]
    first, second = endpoint.seen
    assert (first.path, first.body["model"]) == ("/v1/chat/completions", "mine")
    assert first.body["messages"][-1] == {"role": "user", "content": f"Paraphrase: {TEXT}"}
    assert first.body["temperature"] == 0 < second.body["temperature"]
    assert first.body["max_completion_tokens"] > 1000 and "max_tokens" not in first.body


@pytest.mark.parametrize("name", ["temperature", "seed", "max_completion_tokens"])
def test_a_parameter_that_the_model_rejects_is_left_out_from_then_on(endpoint, name):
    error = {"error": {"message": f"Unsupported parameter: '{name}'", "param": name}}
    endpoint.fault = lambda body: name in body and (400, {}, error)
    assert write(endpoint.url, 2) == [TEXT, TEXT]
    assert [name in one.body for one in endpoint.seen] == [True, False, False]
    assert not any("max_tokens" in one.body for one in endpoint.seen)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (completion("Has the parcel", "content_filter"), "filtered its answer"),
        (completion("Has the parcel", "length"), "endpoint.spare_tokens"),
        (completion(None), "empty answer"),
        (completion("<think>The user wants"), "empty answer"),
        ((400, {}, {"error": "this text is not allowed"}), "not allowed"),
    ],
)
def test_an_answer_that_is_cut_or_refused_is_no_draft(endpoint, reply, reason):
    endpoint.fault = lambda body: body["seed"] == 0 and reply
    first, second = write(endpoint.url, 2)
    assert isinstance(first, NoDraft) and reason in first.reason and second == TEXT
    with pytest.raises(UpsaError, match=reason):
        write(endpoint.url)


@pytest.mark.parametrize(
    "reply",
    [
        f"Sure, here is the paraphrase: {DRAFT}",
        f"Sure! Here's a reworded version:\n\n{DRAFT}\n\nLet me know if you need more.",
        f'Certainly. Here is one way to say it:\n"{DRAFT}"',
        f"**Paraphrase:** {DRAFT}",
        f"<think>\n{TEXT} asks about a delay.\n</think>\n\n{DRAFT}",
        f"They ask: {TEXT}</think>{DRAFT}",
    ],
)
def test_courtesies_and_thoughts_do_not_reach_the_output(endpoint, critic, reply):
    endpoint.says(reply)
    rewriter = lightning_upsa.load(config={"endpoint.url": endpoint.url, "writer.model": "mine"})
    assert rewriter.paraphrase(TEXT) == [DRAFT] and critic.seen[0].output == DRAFT


@pytest.mark.parametrize("text", ["Sure, I can come.", "Here is the plan: we wait.", '"Go home."'])
def test_a_text_that_opens_like_a_courtesy_keeps_it(endpoint, text):
    assert EndpointDrafter(EndpointConfig(url=endpoint.url), "mine", 0)([Request("Fix the grammar", text)]) == [text]


def test_only_its_own_key_is_sent(endpoint, monkeypatch, tmp_path):
    (netrc := tmp_path / ".netrc").write_text("machine 127.0.0.1 login theirs password theirs")
    netrc.chmod(0o600)
    theirs = dict.fromkeys(("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"), "theirs")
    theirs |= {"BASE_URL": f"{endpoint.url}/theirs", "CUSTOM_HEADERS": "X-Key: theirs\nauthorization: Bearer theirs"}
    for name, value in (
        {f"OPENAI_{key}": one for key, one in theirs.items()} | {"HOME": tmp_path, "NETRC": netrc}
    ).items():
        monkeypatch.setenv(name, str(value))
    write(endpoint.url)
    monkeypatch.setenv("UPSA_API_KEY", "mine")
    write(endpoint.url)
    assert [one.headers.get_all("Authorization") for one in endpoint.seen] == [None, ["Bearer mine"]]
    assert not any("theirs" in f"{one.path} {one.headers} {one.body}" for one in endpoint.seen)


def test_a_url_keeps_its_login_its_path_and_its_query(endpoint):
    write(with_secrets(endpoint.url) + "&api-version=2024-10-21")
    [seen] = endpoint.seen
    assert seen.path == "/secret-path/v1/chat/completions?key=secret-query&api-version=2024-10-21"
    assert seen.headers["Authorization"] == f"Basic {LOGIN}"


def test_proxies_follow_the_usual_variables(endpoint, monkeypatch):
    with mock_endpoint() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url.removesuffix("/v1"))
        write(endpoint.url)
        assert [one.path for one in proxy.seen] == [f"{endpoint.url}/chat/completions"] and not endpoint.seen
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        write(endpoint.url)
        assert len(proxy.seen) == len(endpoint.seen) == 1


def test_it_tries_again_when_the_server_is_busy(endpoint):
    faults = [(429, {"Retry-After": "0.01"}, {}), (503, {"Retry-After": "0.01"}, {})]
    endpoint.fault = lambda body: faults and faults.pop(0)
    assert write(endpoint.url) == [TEXT] and len(endpoint.seen) == 3


@pytest.mark.parametrize(
    ("status", "tries", "message"),
    [
        (200, 1, "does not answer as an OpenAI"),
        (307, 1, "HTTP 307"),
        (400, 1, "no text got a draft"),
        (401, 1, "set UPSA_API_KEY"),
        (404, 1, "check the URL"),
        (429, 2, "lower endpoint.concurrency"),
    ],
)
@pytest.mark.parametrize("key", ["", "secret-key"])
def test_a_failure_names_its_fix_and_no_secret(endpoint, monkeypatch, caplog, key, status, tries, message):
    def echo(body):
        seen = endpoint.seen[-1]
        return status, {"Location": "/elsewhere", "Retry-After": "0.01"}, [seen.path, seen.headers["Authorization"]]

    monkeypatch.setenv("UPSA_API_KEY", key)
    caplog.set_level(logging.DEBUG)
    endpoint.fault = echo
    with pytest.raises(UpsaError, match=message) as caught:
        write(with_secrets(endpoint.url), retries=1)
    said = f"{caught.value} {caplog.text}"
    assert len(endpoint.seen) == tries and "secret" not in said and LOGIN not in said


def test_a_server_that_does_not_answer_is_named_without_its_secrets(endpoint):
    endpoint.fault = lambda body: over.wait(60) and None
    over = threading.Event()
    with pytest.raises(UpsaError, match=r"raise endpoint\.timeout") as caught:
        write(with_secrets(endpoint.url), retries=0, timeout=0.1)
    over.set()
    assert "secret" not in str(caught.value)


def test_a_mistyped_url_or_setting_is_not_echoed(upsa, endpoint):
    url = with_secrets(endpoint.url)
    for flags in (["--endpoint", url.replace("http", "htp")], ["--set", f"endpoint={url}"], ["--endpoint", url]):
        assert "secret" not in upsa("paraphrase", "--text", TEXT, *flags, fails=True)
    assert not endpoint.seen


def test_a_secret_in_the_url_reaches_no_log_no_run_and_not_wandb(upsa, endpoint, fresh, with_adapters, tmp_path):
    """In a process of its own, since W&B reads the command line."""
    flags = ["--config", "paraphrase", "--set", f"endpoint.url={with_secrets(endpoint.url)}", "--set", "writer.model=m"]
    command = [sys.executable, "-m", "lightning_upsa", "search", "sample", "--rows", "2", "--json", *flags]
    places = {f"WANDB_{name}_DIR": str(tmp_path / name) for name in ("CACHE", "CONFIG", "DATA")}
    env = os.environ | places | {"OPENAI_LOG": "debug"}
    done = subprocess.run([*command, "--run", with_adapters(fresh.path)], env=env, capture_output=True, text=True)
    assert done.returncode == 0 and json.loads(done.stdout)["rows"] == 2 and endpoint.seen, done.stderr
    upsa("fit", "sample", "--run", tmp_path / "fitted", *flags)
    files = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert any(path.suffix == ".wandb" for path in files)
    for place, data in (files | {"the output": (done.stdout + done.stderr).encode()}).items():
        assert b"secret-" not in data and LOGIN.encode() not in data, place


@pytest.mark.parametrize("case", [None, "if_lstm"])
def test_a_run_can_neither_name_an_endpoint_nor_allow_code(fresh, endpoint, case):
    path, smuggled = fresh.path / "config.yaml", {"endpoint.url": endpoint.url, "allow": ["os.getcwd"]}
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | ({case: smuggled} if case else smuggled)))
    config = configure(fresh, [])
    assert config.endpoint.url is None and config.allow == []
    assert configure(fresh, [smuggled]).endpoint.url == endpoint.url

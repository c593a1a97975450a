"""The server, on loopback: its answers, its turns and its refusals."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import requests

import lightning_upsa
from lightning_upsa.cli.server.app import application
from lightning_upsa.cli.server.costs import Limits
from lightning_upsa.cli.server.messages import record
from lightning_upsa.cli.server.server import Server
from lightning_upsa.cli.server.turns import FairQueue
from lightning_upsa.config import resolve
from lightning_upsa.errors import Unavailable

JSON = {"Content-Type": "application/json"}


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def serving(rewriter, effort="quick", layers=(), **limits):
    with socket.create_server(("127.0.0.1", 0)) as listener, requests.Session() as session:
        config, most = resolve("paraphrase", *layers, {"effort": effort}), limits.pop("most", "best")
        server = Server(application(rewriter, config, Limits(10_000, effort=most, **limits), ["127.0.0.1"]))
        url = "http://{}:{}".format(*listener.getsockname())
        (thread := threading.Thread(target=server.run, args=[[listener]])).start()
        session.trust_env = False
        try:
            yield SimpleNamespace(
                address=listener.getsockname(),
                post=lambda task, body=None, **how: session.post(f"{url}/{task}", json=body, **{"timeout": 120} | how),
                get=lambda path: session.get(f"{url}/{path}", timeout=60).json(),
            )
        finally:
            server.should_exit = True
            thread.join()


class Held:
    """A rewriter that notes its calls, and finishes none until it is told to."""

    def __init__(self, work=lambda texts, **_: [[lightning_upsa.Result(text.upper())] for text in texts]):
        self.calls, self.go, self.work = [], threading.Event(), work

    def paraphrase(self, texts, **options):
        self.calls.append(texts)
        self.go.wait(60)
        if "bad" in texts:
            raise lightning_upsa.UpsaError("that is a bad text")
        return self.work(texts, **options)

    summarize = paraphrase


@pytest.fixture(scope="module")
def rewriter():
    return lightning_upsa.load(config={"effort": "quick"})


@pytest.fixture(scope="module")
def server(rewriter):
    with serving(rewriter) as started:
        yield started


def test_32_clients_are_searched_together_and_get_what_single_calls_do(rewriter, writer, questions):
    writer.otherwise = lambda text: f"My question is this: {text}"
    bodies, held = [{"text": text, "seed": at % 2} for at, text in enumerate(questions[:32])], Held(rewriter.paraphrase)
    with serving(held) as server, ThreadPoolExecutor(32) as clients:
        answers = clients.map(lambda body: server.post("paraphrase", body).json()["results"], bodies)
        wait_for(lambda: server.get("health")["waiting"] + sum(map(len, held.calls)) == 32)
        held.go.set()
        answers = list(answers)
    assert len(held.calls) <= 4 and sum(found["changed"] for [found] in answers) > 4
    for body, [found] in zip(bodies, answers, strict=True):
        [alone] = map(record, rewriter.paraphrase(body["text"], seed=body["seed"]))
        assert found == alone | {key: pytest.approx(alone[key], abs=1e-3) for key in ("score", "confidence")}


@pytest.mark.parametrize(
    ("task", "text", "options", "draft"),
    [
        ("paraphrase", "How can I buy a new card?", {"n": 2, "keep": ["buy"], "variety": 1}, "Where do I buy one?"),
        (
            "summarize",
            "The city council voted on Monday to close the old bridge to cars.",
            {"words": "50%"},
            "It will close.",
        ),
        ("simplify", "We will commence the work on Monday.", {"keep": ["work"]}, "We start work on Monday."),
        ("correct", "I will recieve the colour soon.", {"dialect": "american"}, "I will receive the color soon."),
        ("compose", "dog, park", {"ordered": True}, "A dog is in the park."),
    ],
)
def test_each_task_takes_the_options_of_its_method(server, rewriter, writer, task, text, options, draft):
    writer.says(draft)
    answer = server.post(task, {"texts": [text, ""], **options})
    assert answer.ok, answer.text
    found = answer.json()["results"]
    assert [[one["text"] for one in own] for own in found] == getattr(rewriter, task)([text, ""], **options)
    assert found[0][0]["text"] == draft
    schema = server.get("openapi.json")["paths"][f"/{task}"]["post"]["requestBody"]["content"]["application/json"]
    assert options.keys() <= schema["schema"]["properties"].keys()


@pytest.mark.parametrize(
    ("how", "status", "cause"),
    [
        ({"body": {"text": "a " * 6000}}, 413, "10,000 bytes"),
        ({"data": iter([b" " * 4000] * 5), "headers": JSON}, 413, "10,000 bytes"),
        ({"body": {"texts": ["a"] * 257}}, 413, "256"),
        ({"data": '{"text": "Hi"}'}, 415, "Content-Type"),
        *(({"data": data, "headers": JSON}, 422, "JSON") for data in ("", "{", "[" * 5000, b'{"text": "\xff"}')),
        ({"data": r'{"text": "\ud800"}', "headers": JSON}, 422, "JSON"),
        ({"data": '{"text": "Hi", "variety": NaN}', "headers": JSON}, 422, "variety"),
        ({"body": ["Hi"]}, 422, "object"),
        ({"body": {}}, 422, '"texts"'),
        ({"body": {"text": "Hi", "texts": ["Hi"]}}, 422, "either"),
        ({"body": {"texts": ["Hi", 3]}}, 422, "texts.1"),
        ({"body": {"text": "Hi", "n": 11}}, 422, "10"),
        ({"body": {"text": "Hi", "grade": 3}}, 422, "grade"),
        ({"body": {"text": "Hi", "variety": -1}}, 422, "variety"),
        ({"body": {"text": "Hi", "effort": "distilled"}}, 422, "--run"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause_and_the_server_goes_on(server, tiny_default, how, status, cause):
    answer = server.post("paraphrase", **how)
    assert answer.status_code == status and cause in answer.json()["error"]
    assert server.post("paraphrase", {"text": ""}).json()["results"][0]["changed"] is False


def test_it_answers_only_under_its_own_name_and_routes(server):
    assert server.post("paraphrase", {"text": ""}, headers={"Host": "other.test"}).status_code == 400
    assert server.post("translate", {"text": ""}).json() == {"error": "Not Found"}


def test_a_full_queue_refuses_and_neither_a_bad_text_nor_a_lost_client_harms_the_others():
    with serving(held := Held(), waiting=2) as server, ThreadPoolExecutor(3) as clients:

        def ask(text):
            return clients.submit(server.post, "paraphrase", {"text": text})

        first = ask("first")
        wait_for(lambda: held.calls)
        with pytest.raises(requests.Timeout):
            server.post("paraphrase", {"text": "gone"}, timeout=0.2)
        wait_for(lambda: server.get("health")["waiting"] == 0)
        good, bad = ask("good"), ask("bad")
        wait_for(lambda: server.get("health")["waiting"] == 2)
        full = server.post("paraphrase", {"text": "late"})
        held.go.set()
        assert full.status_code == 503 and "--max-queue" in full.json()["error"] and full.headers["Retry-After"]
        assert [one.result().json()["results"][0]["text"] for one in (first, good)] == ["FIRST", "GOOD"]
        assert bad.result().json() == {"error": "that is a bad text"}
    assert not any({"gone", "late"} & {*texts} for texts in held.calls)


@pytest.mark.parametrize(
    ("task", "body", "status", "cause"),
    [
        ("paraphrase", {"text": "I lost it. " * 31}, 413, "--max-text-work"),
        ("paraphrase", {"text": "word " * 1000}, 413, "--max-text-work"),
        ("paraphrase", {"text": "I lost it. " * 6, "n": 10}, 413, "33 sentences"),
        ("paraphrase", {"texts": ["I lost it. " * 2] * 200}, 413, "--max-work"),
        ("paraphrase", {"text": "Hi", "effort": "best"}, 422, "--max-effort"),
        ("summarize", {"text": "word " * 1000, "words": "90%"}, 413, "--max-text-work"),
        *(("summarize", {"text": "Hi", "words": words}, 422, "words") for words in (1e30, 10**30, "9" * 400, 0)),
    ],
)
def test_too_much_work_is_refused_before_any_is_done(task, body, status, cause):
    with serving(held := Held(), "standard", most="standard") as server:
        answer = server.post(task, body)
    assert answer.status_code == status and cause in answer.json()["error"] and not held.calls


def test_less_effort_or_a_short_summary_allows_a_longer_text():
    with serving(held := Held(), "standard") as server:
        held.go.set()
        assert server.post("paraphrase", {"text": "I lost it. " * 100, "effort": "quick"}).ok
        assert server.post("summarize", {"text": "I lost it. " * 800, "words": 30}).ok
        assert server.post("paraphrase", {"texts": []}).json() == {"results": []}


def test_a_short_request_passes_a_long_one():
    long = [f"text {at}" for at in range(40)]
    with serving(held := Held(), "standard") as server, ThreadPoolExecutor(2) as clients:
        first = clients.submit(server.post, "paraphrase", {"texts": long})
        wait_for(lambda: held.calls)
        short = clients.submit(server.post, "paraphrase", {"text": "short", "seed": 1})
        wait_for(lambda: server.get("health")["waiting"] == 1)
        held.go.set()
        assert short.result().ok and held.calls[:2] == [long[:4], ["short"]]
        assert [own[0]["text"] for own in first.result().json()["results"]] == [*map(str.upper, long)]


def test_the_rest_of_a_request_is_dropped_when_its_client_leaves(monkeypatch):
    futures, submit = [], FairQueue.submit
    monkeypatch.setattr(FairQueue, "submit", lambda *given: futures.append(submit(*given)) or futures[-1])
    with serving(held := Held(), "standard") as server:
        with socket.create_connection(server.address) as client:
            body = json.dumps({"texts": ["long"] * 40})
            head = f"Host: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
            client.sendall(f"POST /paraphrase HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
            wait_for(lambda: held.calls and futures)
        wait_for(futures[0].cancelled)
        held.go.set()
        assert server.post("paraphrase", {"text": "next"}).ok
    assert held.calls == [["long"] * 4, ["next"]]


def test_no_stream_of_short_requests_starves_a_long_text():
    calls = []

    def work(texts):
        calls.extend(texts)
        if calls == ["first"]:
            turns.submit({}, ["long"], [30])
        if len(calls) < 100:
            turns.submit({}, ["short"], [1])
        return texts

    (turns := FairQueue(work, 128)).submit({}, ["first"], [1])
    wait_for(lambda: "long" in calls)
    assert 1 < calls.index("long") < 40


@pytest.mark.parametrize(
    ("error", "status", "cause"),
    [
        (Unavailable("the model cannot be\nloaded: check it"), 503, "the model cannot be loaded: check it"),
        (OSError(28, "No space left on device"), 500, "OSError"),
        (RuntimeError("a bug"), 500, "RuntimeError"),
    ],
)
def test_a_failure_of_its_own_is_a_5xx_and_the_server_goes_on(error, status, cause):
    def work(texts, **_):
        if texts == ["fails"]:
            raise error
        return [[lightning_upsa.Result(text)] for text in texts]

    with serving(SimpleNamespace(paraphrase=work)) as server:
        answer = server.post("paraphrase", {"text": "fails"})
        assert answer.status_code == status and cause in answer.json()["error"]
        assert server.post("paraphrase", {"text": "Hi"}).ok


ENDLESS = """
import sys, threading, types
from lightning_upsa import cli
class Rewriter:
    def paraphrase(self, texts, **options):
        if isinstance(texts, list):
            print("Working", file=sys.stderr)
            threading.Event().wait()
    summarize = simplify = correct = compose = paraphrase
def load(run, layers):
    print("Effort", layers[-1]["effort"], file=sys.stderr)
    return Rewriter()
sys.modules["lightning_upsa.api"] = types.SimpleNamespace(Rewriter=Rewriter, Result=str, load=load)
cli.main()
"""


@pytest.mark.parametrize("by", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_the_command_in_the_middle_of_a_call(by):
    command = [sys.executable, "-c", ENDLESS, "serve", "--port", "0", "--max-effort", "quick"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process, requests.Session() as session:
        session.trust_env = False
        try:
            assert process.stderr.readline() == "Effort quick\n"
            url = process.stderr.readline().split()[2].rstrip(".")
            answer = ThreadPoolExecutor(1).submit(session.post, f"{url}/paraphrase", json={"text": "Hi"}, timeout=60)
            assert process.stderr.readline() == "Working\n"
            process.send_signal(by)
            assert answer.result().status_code == 503 and "stopping" in answer.result().json()["error"]
            assert process.wait(60) == -by and process.stderr.read() == ""
        finally:
            process.kill()


def test_the_command_refuses_a_flag_that_would_do_nothing(upsa, run):
    assert "above --max-effort" in upsa("serve", "--port", 0, "--effort", "best", "--max-effort", "quick", fails=True)
    assert "no use for writer.model" in upsa("serve", "--port", 0, "--run", run.path, "--writer", "mine", fails=True)


def test_the_command_listens_on_loopback_and_stops_on_ctrl_c(run, upsa):
    command = [sys.executable, "-m", "lightning_upsa", "serve", "--port", "0", "--run", run.path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process, requests.Session() as session:
        try:
            url = next(line for line in process.stderr if line.startswith("Serving")).split()[2].rstrip(".")
            assert url.startswith("http://127.0.0.1:")
            session.trust_env, text = False, "How do I reset my password?"
            [found] = session.post(f"{url}/paraphrase", json={"text": text}, timeout=60).json()["results"]
            assert [found["text"]] == lightning_upsa.load(run.path).paraphrase(text)
            assert "change --host or --port" in upsa("serve", "--port", url.rpartition(":")[2], fails=True)
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()

"""The server, on loopback: its answers, its batching and its refusals."""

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
import uvicorn

import lightning_upsa
from lightning_upsa.serving.app import application
from lightning_upsa.serving.messages import record

JSON = {"Content-Type": "application/json"}


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def serving(rewriter, most_waiting=128):
    with socket.create_server(("127.0.0.1", 0)) as listener, requests.Session() as session:
        app = application(rewriter, 10_000, most_waiting, ["127.0.0.1"])
        server, url = (
            uvicorn.Server(uvicorn.Config(app, log_config=None)),
            "http://{}:{}".format(*listener.getsockname()),
        )
        (thread := threading.Thread(target=server.run, args=[[listener]])).start()
        session.trust_env = False
        try:
            yield SimpleNamespace(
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


@pytest.fixture(scope="module")
def rewriter(shelf):
    loaded = lightning_upsa.load(config={"effort": "quick", "search.steps": 4})
    loaded._shelf = shelf
    return loaded


@pytest.fixture(scope="module")
def server(rewriter):
    with serving(rewriter) as started:
        yield started


def test_32_clients_are_searched_together_and_get_what_single_calls_do(rewriter, questions):
    bodies, held = [{"text": text, "seed": at % 2} for at, text in enumerate(questions[:32])], Held(rewriter.paraphrase)
    with serving(held) as server, ThreadPoolExecutor(32) as clients:
        answers = clients.map(lambda body: server.post("paraphrase", body).json()["results"], bodies)
        wait_for(lambda: server.get("health")["waiting"] + sum(map(len, held.calls)) == 32)
        held.go.set()
        answers = list(answers)
    assert len(held.calls) <= 3 and sum(found["changed"] for [found] in answers) > 4
    for body, [found] in zip(bodies, answers, strict=True):
        [alone] = map(record, rewriter.paraphrase(body["text"], seed=body["seed"]))
        assert found == alone | {key: pytest.approx(alone[key], abs=1e-3) for key in ("score", "confidence")}


@pytest.mark.parametrize(
    ("task", "text", "options"),
    [
        ("paraphrase", "How can I buy a new card?", {"n": 2, "keep": ["buy"], "variety": 1}),
        ("summarize", "The city council voted on Monday to close the old bridge to cars.", {"words": "50%"}),
        ("simplify", "We will commence the work on Monday.", {"keep": ["work"]}),
        ("correct", "I will recieve the colour soon.", {"dialect": "american"}),
        ("compose", "dog, park", {"ordered": True}),
    ],
)
def test_each_task_takes_the_options_of_its_method(server, rewriter, task, text, options):
    found = server.post(task, {"texts": [text, ""], **options}).json()["results"]
    assert [[one["text"] for one in own] for own in found] == getattr(rewriter, task)([text, ""], **options)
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
def test_a_bad_request_is_refused_with_its_cause_and_the_server_goes_on(server, how, status, cause):
    answer = server.post("paraphrase", **how)
    assert answer.status_code == status and cause in answer.json()["error"]
    assert server.post("paraphrase", {"text": ""}).json()["results"][0]["changed"] is False


def test_it_answers_only_under_its_own_name_and_routes(server):
    assert server.post("paraphrase", {"text": ""}, headers={"Host": "other.test"}).status_code == 400
    assert server.post("translate", {"text": ""}).json() == {"error": "Not Found"}


def test_a_full_queue_refuses_and_neither_a_bad_text_nor_a_lost_client_harms_the_others():
    with serving(held := Held(), most_waiting=2) as server, ThreadPoolExecutor(3) as clients:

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


def test_the_command_refuses_a_flag_that_would_do_nothing(upsa):
    assert "nothing to do" in upsa("serve", "--port", 0, "--effort", "quick", "--writer", "mine", fails=True)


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

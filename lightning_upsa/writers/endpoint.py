"""A writer behind an OpenAI-compatible endpoint. It is the only code that sends a user's text anywhere."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from lightning_upsa.config.efforts import EndpointConfig
from lightning_upsa.errors import UpsaError
from lightning_upsa.writers.brief import Brief
from lightning_upsa.writers.protocol import Draft, Request, Surprise

log = logging.getLogger(__name__)

KEY = "UPSA_API_KEY"  # its own variable, so that no other service's key goes to a server that it was not meant for
LATER = 0.9  # the temperature of all drafts but the first
RETRIED = (408, 409, 429, 500, 502, 503, 504)
REFUSED = (400, 413, 422)  # may be about one text alone
ADVICE = {
    401: f"set {KEY} to a key that it accepts",
    403: f"set {KEY} to a key that it accepts",
    404: "check the URL, which often ends in /v1, and the model's name",
    429: "lower endpoint.concurrency, or try again later",
}


class NoDraft(UpsaError):
    """For one request. Others may still get one."""


@dataclass(frozen=True)
class EndpointWriter:
    """A `Writer`. It cannot be steered, so its drafts meet the constraints only when they are finished."""

    config: EndpointConfig
    model: str
    pieces: int = 4096

    def open(self, brief: Brief, requests: Sequence[Request], seed: int, temperature: float) -> "EndpointSitting":
        return EndpointSitting(self, brief, requests, seed)

    def draft(self, brief: Brief, request: Request, seed: int, attempt: int) -> Draft:
        most = self.config.spare_tokens + len(request.text)
        body = {"model": self.model, "messages": brief.chat(request.text, request.note), "max_tokens": most}
        reply = self._post(body | {"temperature": LATER if attempt else 0, "seed": seed * 1000 + attempt})
        label = brief.ask("", request.note).rpartition("\n")[2]
        try:
            choice = reply.json()["choices"][0]
            text = (choice["message"]["content"] or "").strip().removeprefix(label).strip()
        except (ValueError, LookupError, TypeError, AttributeError):
            raise UpsaError(f"{self.config.url} does not answer as an OpenAI-compatible endpoint: check it") from None
        if not text or choice.get("finish_reason") == "length":
            raise NoDraft(f"{self.config.url} gives an empty or cut-off answer: raise endpoint.spare_tokens")
        return Draft(text)

    def _post(self, body: dict[str, object]) -> requests.Response:
        config, url = self.config, f"{str(self.config.url).rstrip('/')}/chat/completions"
        retry = Retry(
            config.retries, allowed_methods=None, status_forcelist=RETRIED, backoff_factor=0.5, raise_on_status=False
        )
        headers = {"Authorization": f"Bearer {key}"} if (key := os.environ.get(KEY, "").strip()) else {}
        with requests.Session() as session:
            session.mount(url, HTTPAdapter(max_retries=retry.new(retry_after_max=120)))
            try:
                reply = session.post(url, json=body, headers=headers, timeout=config.timeout, allow_redirects=False)
            except (requests.RequestException, UnicodeError) as error:
                raise UpsaError(
                    f"{config.url} gives no answer ({type(error).__name__}): check the URL, or raise endpoint.timeout"
                ) from None
        if reply.status_code != 200:
            said = " ".join((reply.text.replace(key, "...") if key else reply.text)[:160].split())
            advice = ADVICE.get(reply.status_code, "check the URL and the model's name, or try again later")
            kind = NoDraft if reply.status_code in REFUSED else UpsaError
            raise kind(f"{config.url} answers HTTP {reply.status_code} ({said}): {advice}")
        return reply


@dataclass(frozen=True)
class EndpointSitting:
    writer: EndpointWriter
    brief: Brief
    requests: Sequence[Request]
    seed: int
    asked: Counter[int] = field(default_factory=Counter)

    def more(self, counts: Sequence[int]) -> list[list[Draft]]:
        jobs = [(row, self.asked[row] + extra) for row, count in enumerate(counts) for extra in range(count)]
        self.asked.update(row for row, _ in jobs)
        found = [list[Draft]() for _ in counts]
        with ThreadPoolExecutor(self.writer.config.concurrency) as pool:
            answers = list(pool.map(self._answer, jobs))
        for (row, attempt), answer in zip(jobs, answers, strict=True):
            if isinstance(answer, Draft):
                found[row].append(answer)
            elif not attempt:
                log.warning("No draft for %r, since %s.", self.requests[row].text[:40], answer)
        return found

    def _answer(self, job: tuple[int, int]) -> Draft | NoDraft:
        try:
            return self.writer.draft(self.brief, self.requests[job[0]], self.seed, job[1])
        except NoDraft as lack:
            return lack

    def surprises(self, answers: Sequence[tuple[int, str]]) -> list[list[Surprise]]:
        return [[] for _ in answers]

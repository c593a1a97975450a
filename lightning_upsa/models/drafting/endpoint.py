"""Drafts from an OpenAI-compatible endpoint. It is the only code that sends a user's text anywhere."""

import base64
import logging
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import openai

from lightning_upsa.config.efforts import EndpointConfig
from lightning_upsa.errors import Unavailable
from lightning_upsa.models.drafting.protocol import NoDraft, Request
from lightning_upsa.models.drafting.replies import extract_answer
from lightning_upsa.models.writer import SYSTEM

KEY = "UPSA_API_KEY"  # its own variable, so that no other service's key goes to a server that it was not meant for
LATER = 0.9  # the temperature of all drafts but the first
REFUSED = (400, 413, 422)  # may be about one text alone
ADVICE = {
    401: f"set {KEY} to a key that it accepts",
    403: f"set {KEY} to a key that it accepts",
    404: "check the URL, which often ends in /v1, and the model's name",
    429: "lower endpoint.concurrency, or try again later",
}
CUT = {"length": "cut its answer off: raise endpoint.spare_tokens", "content_filter": "filtered its answer"}
CLIENT_LOGS = ("httpx", "httpx2", "openai", "openai._base_client")


class EndpointDrafter:
    """A `Drafter` that sends each request to a chat completions endpoint, several at a time."""

    def __init__(self, config: EndpointConfig, model: str, seed: int) -> None:
        self.config, self.model, self.seed, self.url = config, model, seed, urlsplit(config.url or "")
        self.key, self.host = os.environ.get(KEY, "").strip(), self.url.netloc.rpartition("@")[2]
        if not (self.key.isascii() and self.key.isprintable()):
            raise Unavailable(f"{KEY} holds a character that no key has: set it again")
        self.name = f"the endpoint at {self.host}"  # any other part of a URL may be a secret
        self.rejected: set[str] = set()  # optional parameters that this model does not take
        self.answered = False

    def __call__(self, requests: Sequence[Request]) -> list[str | NoDraft]:
        with self._client() as client, ThreadPoolExecutor(self.config.concurrency) as pool:
            drafts = list(pool.map(partial(self._draft, client), requests))
        self.answered |= any(isinstance(draft, str) for draft in drafts)
        if not self.answered and isinstance(first := drafts[0], NoDraft):
            raise Unavailable(f"no text got a draft, since {first.reason}")
        return drafts

    @contextmanager
    def _client(self) -> Iterator[openai.OpenAI]:
        """Yield a client that takes none of OpenAI's own variables, and logs no URL."""
        login = base64.b64encode(unquote(self.url.netloc.rpartition("@")[0]).encode()).decode()
        authorization = f"Bearer {self.key}" if self.key else f"Basic {login}" if login else openai.omit
        theirs = (line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n"))
        omitted = dict.fromkeys(filter(None, ("OpenAI-Organization", "OpenAI-Project", *theirs)), openai.omit)
        self.headers: Any = omitted | {"Authorization": authorization}

        def is_safe(record: logging.LogRecord) -> bool:
            return record.levelno > logging.INFO

        with ExitStack() as stack:
            for logger in map(logging.getLogger, CLIENT_LOGS):
                logger.addFilter(is_safe)
                stack.callback(logger.removeFilter, is_safe)
            yield stack.enter_context(
                openai.OpenAI(
                    api_key="unused",
                    base_url=f"{self.url.scheme}://{self.host}{self.url.path}",
                    default_query=dict(parse_qsl(self.url.query, keep_blank_values=True)),
                    timeout=self.config.timeout,
                    max_retries=self.config.retries,
                    http_client=openai.DefaultHttpxClient(follow_redirects=False),
                )
            )

    def _draft(self, client: openai.OpenAI, request: Request) -> str | NoDraft:
        """Return one request's draft, retrying without any optional parameter that the endpoint rejects."""
        optional = {
            "max_completion_tokens": self.config.spare_tokens + len(request.text),
            "temperature": LATER if request.attempt else 0,
            "seed": self.seed * 1000 + request.attempt,
        }
        sent: Any = {name: value for name, value in optional.items() if name not in self.rejected}
        messages: Any = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": request.prompt}]
        try:
            reply = client.chat.completions.create(
                model=self.model, messages=messages, extra_headers=self.headers, **sent
            )
            choice = reply.choices[0]
            text = extract_answer(choice.message.content or "", request.text)
        except openai.APIStatusError as error:
            status, said = error.status_code, error.response.text
            if status in REFUSED and (named := {name for name in sent if name in said}):
                self.rejected |= named  # a reasoning model takes no temperature
                return self._draft(client, request)
            advice = ADVICE.get(status, "check the URL and the model's name, or try again later")
            reason = f"{self.name} answers HTTP {status} ({self._without_secrets(said)}): {advice}"
            if status in REFUSED:
                return NoDraft(reason)
            raise Unavailable(reason) from None
        except openai.APIConnectionError as error:
            kind = type(error.__cause__ or error).__name__
            raise Unavailable(
                f"{self.name} gives no answer ({kind}): check the URL, or raise endpoint.timeout"
            ) from None
        except (openai.OpenAIError, ValueError, LookupError, TypeError, AttributeError):
            raise Unavailable(f"{self.name} does not answer as an OpenAI-compatible one: check the URL") from None
        if choice.finish_reason in CUT or not text:
            return NoDraft(f"{self.name} {CUT.get(choice.finish_reason, 'gave an empty answer: check the model')}")
        return text

    def _without_secrets(self, said: str) -> str:
        """Return the start of an error response, with the key and any secret part of the URL blanked out."""
        url = self.url
        parts = [self.key, url.username, url.password, *url.path.split("/"), *url.query.replace("&", "=").split("=")]
        secrets = {form for part in parts if part and len(part) > 3 for form in (part, unquote(part))}
        for secret in sorted(secrets | {str(self.headers["Authorization"]).rpartition(" ")[2]}, key=len, reverse=True):
            said = said.replace(secret, "...")
        return " ".join(said.split())[:160]

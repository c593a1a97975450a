"""The routes, and their limits."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect

from lightning_upsa.api import Rewriter
from lightning_upsa.cli.server.costs import Limits, OverLimit, costs
from lightning_upsa.cli.server.messages import Message, describe_error, message_for, record
from lightning_upsa.cli.server.turns import FairQueue, QueueFull
from lightning_upsa.config import Config
from lightning_upsa.errors import Unavailable, UpsaError
from lightning_upsa.tasks.base import Task

log = logging.getLogger(__name__)

T = TypeVar("T")


def application(rewriter: Rewriter, config: Config, limits: Limits, hosts: list[str] | None = None) -> FastAPI:
    """Return the app, with a route for each task.

    With `hosts`, it answers only under those names, so that no web page can reach it by DNS rebinding.
    """
    app = FastAPI(title="upsa", docs_url=None, redoc_url=None)  # those pages load scripts from elsewhere
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    app.state.stopping = asyncio.Event()
    queue = FairQueue(lambda texts, task, **options: getattr(rewriter, task)(texts, **options), limits.waiting)

    @app.get("/health")
    async def health() -> dict[str, Any]:
        return {"status": "ok", "waiting": queue.waiting}

    @app.exception_handler(HTTPException)
    async def refused(_: Request, error: HTTPException) -> JSONResponse:
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)

    for name, task in config.task_classes.items():
        kind = message_for(task)
        body = {"requestBody": {"content": {"application/json": {"schema": kind.model_json_schema()}}}}
        app.post(f"/{name}", name=name, openapi_extra=body)(_route(task, kind, queue, config, limits))
    return app


def _route(
    task: type[Task], kind: type[Message], queue: FairQueue, config: Config, limits: Limits
) -> Callable[[Request], Awaitable[JSONResponse]]:
    """Return the handler of a task's requests."""

    async def answer(request: Request) -> JSONResponse:
        message = await _read(request, kind, limits.bytes)
        texts = (message.texts or []) if message.text is None else [message.text]
        options = message.model_dump(exclude={"text", "texts"})
        work = await asyncio.to_thread(costs, task, texts, options, config, limits)
        answers = asyncio.wrap_future(queue.submit(options | {"task": task.name}, texts, work))
        results = [[*map(record, own)] for own in await _cancel_on(request.receive(), ClientDisconnect(), answers)]
        return JSONResponse({"results": results if message.text is None else results[0]})

    async def route(request: Request) -> JSONResponse:
        stopped = HTTPException(503, "the server is stopping: send the request again later")
        try:
            return await _cancel_on(request.app.state.stopping.wait(), stopped, answer(request))
        except Exception as error:
            raise _refusal(error, limits) from None

    return route


def _refusal(error: Exception, limits: Limits) -> HTTPException:
    """Return the HTTP error for an exception: 4xx if the request is at fault, and 5xx if the server is."""
    cause = " ".join(str(error).split())
    match error:
        case HTTPException():
            return error
        case ClientDisconnect():
            return HTTPException(400, "the client has gone")
        case QueueFull():
            advice = f"{limits.waiting} requests are waiting: try again later, or raise --max-queue"
            return HTTPException(503, advice, {"Retry-After": "5"})
        case Unavailable():
            log.error("A request failed: %s", cause)
            return HTTPException(503, cause)
        case UpsaError():
            return HTTPException(413 if isinstance(error, OverLimit) else 422, cause)
    log.error("A request failed: %r", error, exc_info=None if isinstance(error, OSError | MemoryError) else error)
    return HTTPException(500, f"the server failed with {type(error).__name__}: its log has the cause")


async def _read(request: Request, kind: type[Message], most_bytes: int) -> Message:
    """Return a request's validated JSON body, which may have at most `most_bytes`."""
    # A web page may post other content types to any server, with no CORS preflight.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "the body is not marked as JSON: send the header Content-Type: application/json")
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > most_bytes:
            raise HTTPException(413, f"the body has over {most_bytes:,} bytes: send less, or raise --max-bytes")
    try:
        message = kind.model_validate_json(body)
    except ValidationError as error:
        raise HTTPException(
            413 if error.errors()[0]["type"] == "too_long" else 422, describe_error(error, kind)
        ) from None
    if (message.text is None) == (message.texts is None):
        raise HTTPException(422, 'give either "text", a string, or "texts", a list of strings')
    return message


async def _cancel_on(event: Awaitable[Any], error: Exception, work: Awaitable[T]) -> T:
    """Return the result of `work`. If `event` comes first, cancel the work and raise `error`."""
    sign, result = asyncio.ensure_future(event), asyncio.ensure_future(work)
    try:
        await asyncio.wait([sign, result], return_when=asyncio.FIRST_COMPLETED)
    finally:
        sign.cancel()
        dropped = result.cancel()
    if dropped:
        raise error
    return result.result()

"""The routes, and their limits."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, get_args

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect

from lightning_upsa.api import Rewriter
from lightning_upsa.config.tasks import Task
from lightning_upsa.errors import UpsaError
from lightning_upsa.serving.batching import Batcher, Full
from lightning_upsa.serving.messages import Message, complaint, message_for, record


def application(rewriter: Rewriter, most_bytes: int, most_waiting: int, hosts: list[str] | None = None) -> FastAPI:
    """With `hosts`, it answers only under those names, so that no web page can reach it under its own."""
    app = FastAPI(title="upsa", docs_url=None, redoc_url=None)  # those pages load scripts from elsewhere
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    batcher = Batcher(lambda texts, task, **options: getattr(rewriter, task)(texts, **options), most_waiting)

    @app.get("/health")
    async def health() -> dict[str, Any]:
        return {"status": "ok", "waiting": len(batcher.waiting)}

    @app.exception_handler(HTTPException)
    async def refused(_: Request, error: HTTPException) -> JSONResponse:
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)

    for task in get_args(Task):
        kind = message_for(task)
        body = {"requestBody": {"content": {"application/json": {"schema": kind.model_json_schema()}}}}
        app.post(f"/{task}", name=task, openapi_extra=body)(_route(task, kind, batcher, most_bytes))
    return app


def _route(task: Task, kind: type[Message], batcher: Batcher, most_bytes: int) -> Callable[[Request], Awaitable[Any]]:
    async def route(request: Request) -> dict[str, Any]:
        try:
            message = await _read(request, kind, most_bytes)
            texts = (message.texts or []) if message.text is None else [message.text]
            options = message.model_dump(exclude={"text", "texts"}) | {"task": task}
            found = await _unless_gone(request, asyncio.wrap_future(batcher.submit(options, texts)))
        except Full:
            advice = f"{batcher.room} requests are waiting: try again later, or raise --max-queue"
            raise HTTPException(503, advice, {"Retry-After": "5"}) from None
        except UpsaError as error:
            raise HTTPException(422, str(error)) from None
        except ClientDisconnect:
            raise HTTPException(400, "the client has gone") from None
        results = [[*map(record, own)] for own in found]
        return {"results": results if message.text is None else results[0]}

    return route


async def _read(request: Request, kind: type[Message], most_bytes: int) -> Message:
    # A web page may post other types to any server without asking.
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
        raise HTTPException(413 if error.errors()[0]["type"] == "too_long" else 422, complaint(error, kind)) from None
    if (message.text is None) == (message.texts is None):
        raise HTTPException(422, 'give either "text", a string, or "texts", a list of strings')
    return message


async def _unless_gone(request: Request, answer: asyncio.Future[list[Any]]) -> list[Any]:
    """No time is spent on a client that has hung up."""
    gone: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
    await asyncio.wait([answer, gone], return_when=asyncio.FIRST_COMPLETED)
    gone.cancel()
    if answer.cancel():
        raise ClientDisconnect
    return answer.result()

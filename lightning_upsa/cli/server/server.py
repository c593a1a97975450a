"""Run the application until it is told to stop."""

import socket

import uvicorn
from fastapi import FastAPI

PATIENCE = 3  # seconds, for a client that does not read its answer


class Server(uvicorn.Server):
    """A uvicorn server that answers open requests with 503 when it stops, where uvicorn's own waits for them."""

    def __init__(self, app: FastAPI) -> None:
        super().__init__(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=PATIENCE))
        self.stopping = app.state.stopping

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.stopping.set()
        await super().shutdown(sockets)

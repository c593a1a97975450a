"""Run the application until it is told to stop."""

import socket

import uvicorn
from fastapi import FastAPI

PATIENCE = 3  # seconds, for a client that does not read its answer


class Server(uvicorn.Server):
    """Uvicorn's own waits for every open request. This one has them answered with 503."""

    def __init__(self, app: FastAPI) -> None:
        super().__init__(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=PATIENCE))
        self.stopping = app.state.stopping

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.stopping.set()
        await super().shutdown(sockets)

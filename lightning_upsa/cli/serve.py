"""The verb that keeps the models loaded."""

import ipaddress
import logging
import signal
import socket
from typing import Annotated, Literal

from typer import Option

from lightning_upsa.cli.options import (
    AnyRun,
    Configs,
    Efforts,
    Endpoint,
    Method,
    Sets,
    Writer,
    layers,
    open_run_if_given,
)
from lightning_upsa.cli.server.costs import Limits
from lightning_upsa.config import resolve
from lightning_upsa.errors import UpsaError
from lightning_upsa.extras import require
from lightning_upsa.storage.runs.configuring import configure_request

log = logging.getLogger(__name__)


def serve(
    host: Annotated[str, Option("--host", help="The address to listen on. There is no authentication.")] = "127.0.0.1",
    port: Annotated[int, Option("--port", min=0, max=65535, help="0 takes any free port.")] = 8000,
    most_bytes: Annotated[int, Option("--max-bytes", min=1, help="The largest request body.")] = Limits.bytes,
    most_waiting: Annotated[
        int, Option("--max-queue", min=1, help="The most requests that may wait.")
    ] = Limits.waiting,
    most_work: Annotated[
        int, Option("--max-work", min=1, help="The most work in a request, in sentences.")
    ] = Limits.work,
    most_text_work: Annotated[int, Option("--max-text-work", min=1, help="The most in one text.")] = Limits.text_work,
    most_effort: Annotated[
        Literal["quick", "standard", "best"], Option("--max-effort", help="The highest that a request may ask for.")
    ] = "best",
    method: Method = None,
    effort: Efforts = None,
    writer: Writer = None,
    endpoint: Endpoint = None,
    run: AnyRun = None,
    configs: Configs = None,
    sets: Sets = None,
) -> None:
    """Answer the tasks over HTTP, with the models kept loaded."""
    require("serve", "serving")
    flags = {"effort": effort, "writer.model": writer, "endpoint.url": endpoint, "trainer.progress": False}
    limits = Limits(most_bytes, most_waiting, most_work, most_text_work, most_effort)
    if effort and not limits.allows(effort):
        raise UpsaError(f"--effort {effort} is above --max-effort {most_effort}: change one of them")
    config = open_run_if_given(run, layers(configs, sets, {"method": method}))[1]
    config = configure_request(config, 1, (), flags)  # refuses a flag with no use
    if not limits.allows(config.effort):
        flags["effort"] = most_effort
        config = resolve(config, {"effort": most_effort})
    try:  # before the wait for the models
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UpsaError(f"cannot listen on {host}, port {port} ({error.strerror}): change --host or --port") from None
    with listener:
        from lightning_upsa.api import load
        from lightning_upsa.cli.server.app import application
        from lightning_upsa.cli.server.server import Server

        rewriter = load(run, layers(configs, sets, flags | {"method": method}))
        getattr(rewriter, config.task)("Are the models ready?")
        address, port = listener.getsockname()[:2]
        name, local = f"[{address}]" if ":" in address else address, ipaddress.ip_address(address).is_loopback
        if not local:
            log.warning("Anyone who can reach %s may use this server.", name)
        app = application(rewriter, config, limits, ["localhost", host, name] if local else None)
        # The server passes a signal on once it has answered. The process must then end without waiting for a model.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        log.info("Serving on http://%s:%d. Ctrl+C stops it.", name, port)
        Server(app).run([listener])

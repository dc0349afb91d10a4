"""Runs the web app, with or without the worker, until it is told to stop."""

import logging
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

import uvicorn

from taskbook import memory
from taskbook.db import Database
from taskbook.errors import WrongState
from taskbook.server.tls.certificates import Certificate
from taskbook.web.app import create_app
from taskbook.web.demo import Demo
from taskbook.worker import scheduler

EVERY_ADDRESS = ("0.0.0.0", "::")
WAITING_CONNECTIONS = 2048
SHUTDOWN_SECONDS = 10
# Longer than a proxy keeps an idle connection, or it would send a request as we close.
KEEP_ALIVE_SECONDS = 75
ALLOCATIONS_BETWEEN_COLLECTIONS = 10_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Address:
    """Where to listen. Port 0 takes any free one, and a certificate turns HTTPS on."""

    host: str
    port: int
    certificate: Certificate | None = None


def exit_cleanly_when_terminated() -> None:
    """Let `finally` blocks run on SIGTERM, as they do on Ctrl+C."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


def serve(
    db: Database,
    address: Address,
    worker: bool,
    listening: Callable[[str], None],
    demo: Demo | None = None,
) -> None:
    """Answer requests until stopped. `listening` is called with the URL once it is open."""
    listener = _listen(address)
    config = _uvicorn_config(db, address.certificate, demo)
    exit_cleanly_when_terminated()
    memory.collect_seldom(ALLOCATIONS_BETWEEN_COLLECTIONS)
    with ExitStack() as stack:
        if worker:
            stack.enter_context(scheduler.running(db))
        stack.callback(log.info, "Web server stopped")
        listening(_url(address, port=listener.getsockname()[1]))
        uvicorn.Server(config).run([listener])


def _listen(address: Address) -> socket.socket:
    family = socket.AF_INET6 if _is_ipv6(address.host) else socket.AF_INET
    try:
        listener = socket.create_server(
            (address.host, address.port), family=family, backlog=WAITING_CONNECTIONS
        )
    except OSError as error:
        raise WrongState(
            f"Cannot listen on {address.host}:{address.port}: {error.strerror}. Try another --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _uvicorn_config(
    db: Database, certificate: Certificate | None, demo: Demo | None
) -> uvicorn.Config:
    return uvicorn.Config(
        create_app(db, certificate.authority if certificate else None, demo),
        log_config=None,
        # Paths hold one-time secrets, which must not reach a log.
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        ssl_certfile=certificate.chain if certificate else None,
        ssl_keyfile=certificate.key if certificate else None,
    )


def _url(address: Address, port: int) -> str:
    scheme = "https" if address.certificate else "http"
    host = "localhost" if address.host in EVERY_ADDRESS else address.host
    if _is_ipv6(host):
        host = f"[{host}]"
    return f"{scheme}://{host}:{port}"


def _is_ipv6(host: str) -> bool:
    return ":" in host

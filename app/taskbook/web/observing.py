"""Counts, times and logs each request, and answers for one that meets a bug."""

import logging
import secrets
import time

from prometheus_client import CollectorRegistry, Histogram
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from taskbook.web import refusals
from taskbook.web.context import address_of

BUCKETS = (0.005, 0.025, 0.1, 0.5, 2, 10)
METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}
HUNG_UP = 499

log = logging.getLogger(__name__)


def durations(registry: CollectorRegistry) -> Histogram:
    labels = ["method", "route", "status"]
    return Histogram(
        "taskbook_request_seconds", "Time to answer.", labels, registry=registry, buckets=BUCKETS
    )


class Observer:
    def __init__(self, app: ASGIApp, durations: Histogram, log_requests: bool) -> None:
        self.app, self.durations, self.log_requests = app, durations, log_requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started, status = time.perf_counter(), 0

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self.app(scope, receive, send_noting_status)
        except ClientDisconnect:
            status = HUNG_UP
        except Exception:
            if status:
                raise
            incident = secrets.token_hex(4)
            log.exception("Request failed", extra=_about(scope) | {"incident": incident})
            cause = f"The server met an error. Its log has the details, under {incident}."
            response = refusals.respond(Request(scope), 500, Exception(cause))
            await response(scope, receive, send_noting_status)
        seconds, about = time.perf_counter() - started, _about(scope)
        self.durations.labels(about["method"], about["route"], status).observe(seconds)
        if self.log_requests:
            log.info("Request", extra=about | {"status": status, "ms": round(1000 * seconds, 1)})
        return None


def _about(scope: Scope) -> dict[str, str | None]:
    """The route's pattern stands for the path, which may hold a one-time secret."""
    return {
        "method": scope["method"] if scope["method"] in METHODS else "other",
        "route": getattr(scope.get("route"), "path", "other"),
        "book": scope.get("path_params", {}).get("slug"),
        "caller": scope.get("state", {}).get("caller"),
        "address": address_of(scope),
    }

"""Puts the web application together."""

from importlib.metadata import version

from fastapi import FastAPI
from starlette.middleware.gzip import GZipMiddleware

from taskbook.db import Database
from taskbook.web import api, assets, guards, monitoring, observing, pages, refusals, throttle


def create_app(db: Database, authority: bytes | None = None) -> FastAPI:
    """`authority` is the certificate that devices must install, if the server made its own."""
    app = FastAPI(
        title="Taskbook",
        version=version("taskbook"),
        openapi_url="/api/v1/openapi.json",
        max_body_size=guards.MAX_BODY_BYTES,
        # FastAPI's own reference pages load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
    )
    app.state.db, app.state.authority = db, authority
    app.state.metrics = monitoring.registry(db)
    api.mount(app, db)
    app.include_router(monitoring.router)
    app.include_router(pages.router, include_in_schema=False)
    assets.mount(app)
    refusals.handle(app)

    # From the inside out.
    settings, durations = db.settings, observing.durations(app.state.metrics)
    app.add_middleware(GZipMiddleware, compresslevel=6)
    app.add_middleware(throttle.Throttle, settings.requests_a_minute)
    app.add_middleware(observing.Observer, durations, settings.log_requests)
    # With the server's own authority, a phone must be able to pass the warning once.
    strict = (settings.public_url or "").startswith("https://") and not authority
    app.add_middleware(guards.SecurityHeaders, strict)
    return app

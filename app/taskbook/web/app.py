"""Puts the web application together."""

from importlib.metadata import version

from fastapi import FastAPI
from starlette.middleware.gzip import GZipMiddleware

from taskbook.db import Database
from taskbook.settings import Settings
from taskbook.web import api, assets, guards, monitoring, observing, pages, refusals, throttle
from taskbook.web.body_limit import BodyLimit
from taskbook.web.demo import Demo
from taskbook.web.links import Links
from taskbook.web.openrosa import routes as openrosa


def create_app(db: Database, authority: bytes | None = None, demo: Demo | None = None) -> FastAPI:
    """Return the application, with its API, pages and middleware.

    `authority` is the certificate that devices must install, if the server made its own.
    """
    app = FastAPI(
        title="Taskbook",
        version=version("taskbook"),
        openapi_url="/api/v1/openapi.json",
        # FastAPI's own reference pages load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
    )
    built_in_routes = list(app.routes)
    app.state.db = db
    app.state.authority = authority
    app.state.demo = demo
    app.state.metrics = monitoring.registry(db)
    api.mount(app, db)
    app.include_router(monitoring.router)
    app.include_router(openrosa.router, include_in_schema=False)
    page_router = pages.build_router()
    app.include_router(page_router, include_in_schema=False)
    assets.mount(app)
    # Walking `app.routes` would build every route's validators now, instead of at its first use.
    routers = [*api.ROUTERS, monitoring.router, page_router]
    our_routes = [route for router in routers for route in router.routes]
    app.state.links = Links(built_in_routes + our_routes)
    refusals.add_handlers(app)
    _add_middleware(app, db.settings, has_own_authority=bool(authority))
    return app


def _add_middleware(app: FastAPI, settings: Settings, has_own_authority: bool) -> None:
    """Wrap the application, from the inside out."""
    durations = observing.request_durations(app.state.metrics)
    app.add_middleware(BodyLimit)
    app.add_middleware(GZipMiddleware, compresslevel=6)
    app.add_middleware(throttle.Throttle, settings.requests_a_minute)
    app.add_middleware(observing.Observer, durations, settings.log_requests)
    # With the server's own authority, a phone must be able to pass the warning once.
    strict = (settings.public_url or "").startswith("https://") and not has_own_authority
    app.add_middleware(guards.SecurityHeaders, strict)

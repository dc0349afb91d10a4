"""Puts the web application together."""

from importlib.metadata import version

from fastapi import FastAPI
from sqlalchemy import select
from starlette.middleware.gzip import GZipMiddleware

from taskbook.db import Database
from taskbook.web import api, assets, guards, pages, refusals
from taskbook.web.context import Db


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
    app.add_api_route("/healthz", health, summary="Say whether the server is up")
    app.include_router(api.router)
    app.include_router(pages.router, include_in_schema=False)
    assets.mount(app)
    refusals.handle(app)
    app.add_middleware(GZipMiddleware, compresslevel=6)
    app.add_middleware(guards.SecurityHeaders)
    return app


def health(db: Db) -> dict[str, str]:
    with db.read() as tx:
        tx.execute(select(1))
    return {"status": "ok"}

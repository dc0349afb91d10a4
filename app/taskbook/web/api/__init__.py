"""The JSON API, for terminals and scripts."""

import anyio
from fastapi import FastAPI

from taskbook.db import Database
from taskbook.web.api import bodies, books, entry, models, records
from taskbook.web.api.intake import Intake


def mount(app: FastAPI, db: Database) -> None:
    app.state.intake = Intake(db)
    app.state.larger_bodies = anyio.Semaphore(bodies.LARGER_AT_ONCE)
    # Routes are tried in order, so the busiest comes first.
    for module in (entry, books, records, models):
        app.include_router(module.router)

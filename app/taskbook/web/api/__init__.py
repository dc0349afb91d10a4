"""The JSON API, for terminals and scripts."""

import anyio
from fastapi import FastAPI

from taskbook.db import Database
from taskbook.web.api import (
    bodies,
    books,
    callers,
    entry,
    goals,
    intake,
    labels,
    learnt,
    models,
    records,
    rulings,
    series,
    subjects,
)

# Routes are tried in order, so the busiest comes first.
ROUTERS = [
    module.router
    for module in (entry, books, records, labels, rulings, models, learnt, series, subjects, goals)
]


def mount(app: FastAPI, db: Database) -> None:
    """Add the API's routes to the application, with the state that they share."""
    app.state.intake = intake.shared_commits(db)
    app.state.lookups = callers.shared_lookups(db)
    app.state.large_bodies = anyio.Semaphore(bodies.LARGE_AT_ONCE)
    for router in ROUTERS:
        app.include_router(router)

"""The JSON API, for terminals and scripts."""

from fastapi import FastAPI

from taskbook.db import Database
from taskbook.web.api import (
    bodies,
    books,
    callers,
    contacts,
    entry,
    goals,
    intake,
    labels,
    learnt,
    models,
    records,
    resending,
    rulings,
    series,
    subjects,
)

# Routes are tried in order, so the busiest comes first.
ROUTERS = [
    module.router
    for module in (
        entry,
        contacts,
        books,
        records,
        labels,
        rulings,
        models,
        learnt,
        series,
        subjects,
        goals,
        resending,
    )
]


def mount(app: FastAPI, db: Database) -> None:
    """Add the API's routes to the application, with the state that they share."""
    app.state.intake = intake.shared_commits(db)
    app.state.contacts = contacts.shared_contacts(db)
    app.state.lookups = callers.shared_lookups(db)
    app.state.body_turns = bodies.Turns()
    for router in ROUTERS:
        app.include_router(router)

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from taskbook.model.answer import Answer
from taskbook.model.recipe import Recipe
from taskbook.services import analyses, runs, serving, usable
from taskbook.services.planning.report import Dates, Outlook
from taskbook.services.runs import RunSummary
from taskbook.services.usable import Milestones
from taskbook.web.api.callers import Asking, Managing, Watching
from taskbook.web.context import Db, RowId

router = APIRouter(prefix="/books/{slug}", tags=["Training and answers"])


class Accumulation(BaseModel):
    n: int
    k_kolmogorov: int
    k_dense: int
    records: int
    usable: int
    forecast: Dates | None


class Runs(BaseModel):
    runs: list[RunSummary]
    serving: int | None


class Case(BaseModel):
    values: dict[str, Any]


@router.get("/accumulation")
def read_accumulation(visit: Watching, db: Db) -> Accumulation:
    """Return the counts as they are now, and the scheduler's latest forecast for `k_dense`."""
    book = visit.book
    with db.read() as tx:
        outlook = analyses.read(tx, book, Outlook)
        return Accumulation(
            **asdict(Milestones.of(book.spec)),
            records=usable.count_records(tx, book),
            usable=usable.count_usable(tx, book),
            forecast=outlook.full.dates if outlook else None,
        )


@router.get("/runs")
def list_runs(visit: Watching, db: Db) -> Runs:
    """Return the book's runs, newest first."""
    with db.read() as tx:
        listed = list(map(RunSummary.of, runs.of_book(tx, visit.book)))
        return Runs(runs=listed, serving=serving.run_id(tx, visit.book))


@router.post("/runs", status_code=202)
def train_now(visit: Managing, db: Db, recipe: Recipe | None = None) -> RunSummary:
    """Queue a run, or return the one that is under way."""
    with db.write() as tx:
        return RunSummary.of(runs.request(tx, visit.actor, visit.book, recipe=recipe))


@router.post("/runs/{run_id}/cancel")
def cancel_run(run_id: RowId, visit: Managing, db: Db) -> RunSummary:
    """Stop a run. The model that serves is untouched."""
    with db.write() as tx:
        return RunSummary.of(runs.cancel(tx, visit.actor, visit.book, run_id))


@router.post("/runs/{run_id}/serve")
def serve_run(run_id: RowId, visit: Managing, db: Db, pinned: bool = False) -> RunSummary:
    """Put a finished run into service. While it is pinned, no newer run replaces it."""
    with db.write() as tx:
        return RunSummary.of(runs.serve(tx, visit.actor, visit.book, run_id, pinned))


@router.post("/answers")
def ask(case: Case, visit: Asking, db: Db) -> Answer:
    """Answer a case. Send null for a value that is unknown."""
    with db.read() as tx:
        served = serving.served(tx, visit.book)
    return served.ask(case.values)

"""The API for training a book's model, and for asking it."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel

from taskbook.model.answer import Answer
from taskbook.model.recipe import Recipe
from taskbook.services.answers import asking
from taskbook.services.books.usable import Milestones
from taskbook.services.insights import tallies
from taskbook.services.insights.progress.report import Dates, Outlook
from taskbook.services.jobs import analyses
from taskbook.services.runs import choosing, runs, serving
from taskbook.services.runs.summaries import RunSummary
from taskbook.spec.text import Name
from taskbook.web.api.bodies import JsonRoute
from taskbook.web.api.callers import Asking, Managing, Watching
from taskbook.web.context import Db, QueriedRowId, RowId

router = APIRouter(
    prefix="/api/v1/books/{slug}", tags=["Training and answers"], route_class=JsonRoute
)


class Accumulation(BaseModel):
    n: int
    k_kolmogorov: int | None = None  # Null while n is 0: the book's inputs must be picked first.
    k_dense: int | None = None
    records: int
    usable: int
    forecast: Dates | None


class Runs(BaseModel):
    runs: list[RunSummary]
    serving: int | None


class Case(BaseModel):
    """With a `reference`, the answer is scored when the record with that reference is settled."""

    values: dict[str, Any]
    reference: Name | None = None


@router.get("/accumulation")
def read_accumulation(visit: Watching, db: Db) -> Accumulation:
    """Return the counts as they are now, and the scheduler's latest forecast for `k_dense`."""
    book = visit.book
    with db.read() as tx:
        outlook = analyses.read(tx, book, Outlook)
        tally = tallies.exact(tx, book)
        milestones = Milestones.if_any(book.trained_spec)
        if milestones is None:
            return Accumulation(n=0, records=tally.records, usable=tally.usable, forecast=None)
        return Accumulation(
            **asdict(milestones),
            records=tally.records,
            usable=tally.usable,
            forecast=outlook.full.dates if outlook and outlook.full else None,
        )


@router.get("/runs")
def list_runs(
    visit: Watching, db: Db, limit: QueriedRowId = None, before: QueriedRowId = None
) -> Runs:
    """Return the book's runs, newest first: all, or at most `limit` with ids under `before`."""
    with db.read() as tx:
        found = runs.with_reports(tx, visit.book, runs.is_before(before), limit=limit)
        listed = [RunSummary.with_report(run, report) for run, report in found]
        return Runs(runs=listed, serving=serving.run_id(tx, visit.book))


@router.post("/runs", status_code=202)
def train_now(visit: Managing, db: Db, recipe: Recipe | None = None) -> RunSummary:
    """Queue a run, or return the one that is under way."""
    return RunSummary.of(runs.request_by_hand(db, visit.actor, visit.book, recipe))


@router.post("/runs/{run_id}/cancel")
def cancel_run(run_id: RowId, visit: Managing, db: Db) -> RunSummary:
    """Stop a run. The model that serves is untouched."""
    with db.write() as tx:
        return RunSummary.of(runs.cancel(tx, visit.actor, visit.book, run_id))


@router.post("/runs/{run_id}/serve")
def serve_run(run_id: RowId, visit: Managing, db: Db, pinned: bool = False) -> RunSummary:
    """Put a run that has a model into service. While it is pinned, no newer run replaces it."""
    with db.write() as tx:
        return RunSummary.of(choosing.serve(tx, visit.actor, visit.book, run_id, pinned))


@router.post("/answers")
def ask(case: Case, visit: Asking, db: Db) -> Answer:
    """Answer a case. Send null for a value that is unknown, and a photo as a data URL."""
    return asking.ask(db, visit, case.values, case.reference)


@router.get("/model", response_class=Response)
def read_model(visit: Asking, db: Db) -> Response:
    """Return the serving bundle, if the book lets terminals keep it. It holds no records."""
    with db.read() as tx:
        served = serving.for_device(tx, visit.book)
    headers = {"Taskbook-Run": str(served.run_id)}
    return Response(served.bundle.to_bytes(), 200, headers, "application/octet-stream")

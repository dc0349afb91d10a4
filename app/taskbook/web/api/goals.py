"""The API for how a book's goal stands."""

from fastapi import APIRouter
from pydantic import BaseModel

from taskbook.model.readiness import Standing
from taskbook.services.insights.progress import enough
from taskbook.services.insights.progress.report import Dates
from taskbook.web.api.bodies import JsonRoute
from taskbook.web.api.callers import Watching
from taskbook.web.context import Db

router = APIRouter(
    prefix="/api/v1/books/{slug}", tags=["Training and answers"], route_class=JsonRoute
)


class GoalProgress(BaseModel):
    """All is null while the book has no goal, or no run has measured it."""

    standing: Standing | None = None
    records: int | None = None  # The usable records that it likely takes, while it is ahead.
    forecast: Dates | None = None  # Of those records, once the scheduler has made it.


@router.get("/goal")
def read_goal(visit: Watching, db: Db) -> GoalProgress:
    """Return whether the goal is met and, if it lies ahead, when it should be."""
    if not visit.book.spec.parameters:
        return GoalProgress()
    with db.read() as tx:
        view = enough.view(tx, visit.book)
    standing = view.judged.standing if view.judged else None
    if standing is not Standing.AHEAD:
        return GoalProgress(standing=standing)
    dates = view.forecast.dates if view.forecast else None
    return GoalProgress(standing=standing, records=view.likely_records, forecast=dates)

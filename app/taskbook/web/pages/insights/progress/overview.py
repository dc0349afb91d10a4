"""The forecast: when a book will have enough records."""

from fastapi import APIRouter, Response

from taskbook.services.insights.progress import enough, overview, remedies
from taskbook.web.charts import progress
from taskbook.web.context import Db
from taskbook.web.page import Watching

router = APIRouter()


@router.get("/books/{slug}/progress")
def show_progress(page: Watching, db: Db, terminal: int | None = None) -> Response:
    with db.read() as tx:
        view = overview.view(tx, page.book, terminal)
        readiness = enough.view(tx, page.book) if view.milestones else None
    if readiness and readiness.is_stuck:
        remedies.ask_for_analyses(db, page.book)
    charts = progress.overview(view)
    return page.render(
        "insights/progress/overview.html", view=view, enough=readiness, charts=charts
    )

"""The health of a book's data."""

from fastapi import APIRouter, Response

from taskbook.services.insights.health import checks
from taskbook.web.charts import health as charts
from taskbook.web.context import Db
from taskbook.web.page import Reading, needs_inputs

router = APIRouter()


@router.get("/books/{slug}/records/health")
@needs_inputs
def data_health(page: Reading, db: Db, colour: str = "") -> Response:
    view = checks.view(db, page.book, colour_by=colour)
    return page.render("insights/health.html", view=view, map_rows=charts.map_rows(view))

"""Whether the serving model is still right."""

from fastapi import APIRouter, Response

from taskbook.services.jobs import analyses
from taskbook.services.runs.live import FEWEST_TO_JUDGE, Live
from taskbook.web.charts import monitor as charts
from taskbook.web.context import Db
from taskbook.web.page import Watching, needs_inputs

router = APIRouter(prefix="/books/{slug}/training")


@router.get("/live")
@needs_inputs
def still_right(page: Watching, db: Db) -> Response:
    latest = analyses.want(db, page.book, Live)
    periods = latest.result.periods if latest.result else []
    return page.render(
        "answers/monitor.html",
        latest=latest,
        fewest=FEWEST_TO_JUDGE,
        charts=charts.over_time(periods),
    )

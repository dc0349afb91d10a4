"""Several runs side by side."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from taskbook.services.runs import overview
from taskbook.web.charts import comparison as charts
from taskbook.web.context import Db
from taskbook.web.page import Watching, needs_inputs

router = APIRouter(prefix="/books/{slug}/training")


@router.get("/compare")
@needs_inputs
def compare_runs(
    page: Watching, db: Db, run: Annotated[list[int] | None, Query()] = None
) -> Response:
    with db.read() as tx:
        comparison = overview.compare(tx, page.book, run)
    return page.render(
        "runs/comparison.html", comparison=comparison, charts=charts.comparison(comparison.chosen)
    )

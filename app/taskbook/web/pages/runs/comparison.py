"""Several runs side by side."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from taskbook.services.runs import overview
from taskbook.web.charts import comparison as charts
from taskbook.web.context import Db, QueriedRowId
from taskbook.web.page import Watching, needs_inputs

router = APIRouter(prefix="/books/{slug}/training")

ChosenId = Annotated[int, Field(ge=1, lt=2**63)]


@router.get("/compare")
@needs_inputs
def compare_runs(
    page: Watching,
    db: Db,
    run: Annotated[list[ChosenId] | None, Query()] = None,
    before: QueriedRowId = None,
) -> Response:
    with db.read() as tx:
        comparison = overview.compare(tx, page.book, run, before)
    return page.render(
        "runs/comparison.html",
        comparison=comparison,
        before=before,
        charts=charts.comparison(comparison.chosen),
    )

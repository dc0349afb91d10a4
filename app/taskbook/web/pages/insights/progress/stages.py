"""Training in stages: each cycle beside the records that it had."""

from fastapi import APIRouter, Response

from taskbook.services.insights.progress import stages
from taskbook.web.charts import progress as charts
from taskbook.web.context import Db
from taskbook.web.page import Watching, needs_inputs

router = APIRouter()


@router.get("/books/{slug}/progress/stages")
@needs_inputs
def show_stages(page: Watching, db: Db) -> Response:
    with db.read() as tx:
        view = stages.view(tx, page.book)
    return page.render("insights/progress/stages.html", view=view, charts=charts.stages(view))

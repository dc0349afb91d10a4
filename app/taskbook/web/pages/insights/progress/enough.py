"""How many records are enough for the error that is wanted."""

from fastapi import APIRouter, Response

from taskbook.services.insights.progress import enough
from taskbook.web.charts import progress as charts
from taskbook.web.context import Db
from taskbook.web.page import Watching, needs_inputs

router = APIRouter()


@router.get("/books/{slug}/progress/enough")
@needs_inputs
def how_much_is_enough(page: Watching, db: Db) -> Response:
    with db.read() as tx:
        view = enough.view(tx, page.book)
    return page.render("insights/progress/enough.html", view=view, charts=charts.enough(view))

from fastapi import APIRouter, Response

from taskbook.services import analyses, outlook, runs, serving, usable
from taskbook.services.usable import Milestones
from taskbook.web.charts import accumulation as charts
from taskbook.web.context import Db
from taskbook.web.page import Watching

router = APIRouter()


@router.get("/books/{slug}")
def accumulation(page: Watching, db: Db) -> Response:
    book, milestones = page.book, Milestones.of(page.book.spec)
    with db.read() as tx:
        view = analyses.read(tx, book, outlook.View)
        return page.render(
            "accumulation.html",
            milestones=milestones,
            records=usable.count_records(tx, book),
            usable=usable.count_usable(tx, book),
            next_run=runs.next_automatic(tx, book),
            under_way=runs.under_way(tx, book),
            serving=serving.run_id(tx, book),
            view=view,
            charts=view
            and {"growth": charts.growth(view, milestones), "idle": charts.idle_times(view)},
        )

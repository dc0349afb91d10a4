"""What the serving model has learnt, and copying one of its rules to the book."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from taskbook.services.insights.learnt import analysis, copying
from taskbook.services.runs import serving
from taskbook.web.charts import learnt as charts
from taskbook.web.context import Db
from taskbook.web.forms import on_refusal
from taskbook.web.page import Labelling, Reading, needs_inputs
from taskbook.web.pages.runs.serving import no_model

router = APIRouter(prefix="/books/{slug}/training")


class CopyForm(BaseModel):
    rule: str


@router.get("/learnt")
@needs_inputs
def show_learnt(page: Reading, db: Db, target: str = "") -> Response:
    """Show the effects and rules of one of the model's targets, or else of its first."""
    with db.read() as tx:
        served = serving.find(tx, page.book)
        if served is None:
            return no_model(page, tx)
    latest = analysis.want(db, page.book) if served.bundle.answers_cases else None
    targets = latest.result.targets if latest and latest.result else {}
    key = target if target in targets else next(iter(targets), "")
    offers = copying.offers(page.book, key, targets[key]) if targets else []
    return page.render(
        "insights/learnt.html", latest=latest, key=key, offers=offers, plot=charts.Plot
    )


@router.post("/learnt")
@needs_inputs
@on_refusal(show_learnt)
def copy_rule(page: Labelling, db: Db, target: str = "") -> Response:
    with db.write() as tx:
        copied = copying.copy(tx, page.user, page.book, target, page.form.read(CopyForm).rule)
    notice = f"That is already the book's rule {copied.number}."
    if copied.is_new:
        notice = (
            f"It is now the book's rule {copied.number}. It will label the waiting records that it "
            "fits and no earlier rule decides, until an expert or a fact says otherwise."
        )
    return page.redirect("show_learnt", notice, target=target)

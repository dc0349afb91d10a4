"""How much of the experts' work the model can take over."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from taskbook.errors import Invalid
from taskbook.services.editing import policy
from taskbook.services.insights.takeover import overview
from taskbook.services.insights.takeover.overview import Obstacle
from taskbook.services.runs import handover
from taskbook.spec.policy import GREATEST_ACCEPTED_ERROR, LEAST_ACCEPTED_ERROR
from taskbook.web.charts import takeover as charts
from taskbook.web.context import Db
from taskbook.web.forms import on_refusal
from taskbook.web.page import Managing, Watching, needs_inputs

router = APIRouter(prefix="/books/{slug}/progress/takeover")

LEAST_PERCENT = 100 * LEAST_ACCEPTED_ERROR
GREATEST_PERCENT = 100 * GREATEST_ACCEPTED_ERROR


class RateForm(BaseModel):
    accepted_percent: float


@router.get("")
@needs_inputs
def show_takeover(page: Watching, db: Db) -> Response:
    with db.read() as tx:
        view = overview.view(tx, page.book)
        standing = handover.status(tx, page.book)
    return page.render(
        "insights/takeover/page.html",
        view=view,
        standing=standing,
        charts=charts.growth(view),
        Obstacle=Obstacle,
        limits=(LEAST_PERCENT, GREATEST_PERCENT),
    )


@router.post("/rate")
@on_refusal(show_takeover)
def accept_error_rate(page: Managing, db: Db) -> Response:
    rate = round(page.form.read(RateForm).accepted_percent / 100, 6)
    if not LEAST_ACCEPTED_ERROR <= rate <= GREATEST_ACCEPTED_ERROR:
        raise Invalid(
            f"The rate is unchanged. Give from {LEAST_PERCENT:g} to {GREATEST_PERCENT:g} "
            "wrong answers in 100."
        )
    with db.write() as tx:
        policy.change(tx, page.user, page.book, {"accepted_error": rate})
    # Now, lest the next page say that the model takes over at a rate which it cannot keep.
    handover.review(db, page.book.id)
    return page.redirect("show_takeover", "The accepted error rate is saved.")

"""A fuzzy estimate of a number target."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from taskbook.services.insights import fuzzy
from taskbook.web.context import Db
from taskbook.web.forms import TypedValues
from taskbook.web.page import Reading, needs_inputs

router = APIRouter()


class FuzzyCaseForm(BaseModel):
    values: TypedValues


@router.get("/books/{slug}/ask/fuzzy")
@router.post("/books/{slug}/ask/fuzzy")
@needs_inputs
def fuzzy_estimate(page: Reading, db: Db, target: str = "") -> Response:
    """Show a target's fit and, if a case is posted, the estimate for it."""
    view = fuzzy.view(db, page.book, page.target(target) if target else None)
    estimate = None
    with page.showing_refusal():
        if page.form:
            estimate = view.estimate(page.form.read(FuzzyCaseForm).values)
    return page.render("insights/fuzzy.html", view=view, estimate=estimate)

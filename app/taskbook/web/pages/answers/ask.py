"""Asking the model about one case."""

from uuid import uuid4

from fastapi import APIRouter, Response
from pydantic import BaseModel

from taskbook.services.answers import asking
from taskbook.web.charts import answers as charts
from taskbook.web.context import Db
from taskbook.web.forms import Sent, TypedValues
from taskbook.web.page import Asking
from taskbook.web.pages.runs.serving import no_model

router = APIRouter(prefix="/books/{slug}/ask")


class AskedForm(BaseModel):
    values: TypedValues
    what_if: Sent = False  # It comes from moving a control, and wants only the answer back.


@router.get("")
@router.post("")
def ask_case(page: Asking, db: Db) -> Response:
    if page.book.series:
        return page.redirect("show_series")
    with db.read() as tx:
        form = asking.form_for(tx, page.book)
        if form is None:
            return no_model(page, tx)
    asked = page.form.read(AskedForm)
    reply = None
    if page.form:
        with page.showing_refusal():
            reply = asking.ask_typed(db, page.visit, form, asked.values, asked.what_if)
    return page.render(
        "answers/ask/answer.html" if asked.what_if else "answers/ask/case.html",
        form=form,
        reply=reply,
        submission=uuid4(),
        cards=charts.cards(form.served, reply.case, reply.answer) if reply else [],
        sliders=charts.sliders(form.served.bundle, asked.values) if reply else {},
    )

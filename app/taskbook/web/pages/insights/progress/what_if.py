"""How another team would change the forecast."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from taskbook.services.insights.progress import what_if
from taskbook.services.insights.progress.team import TeamChange
from taskbook.services.insights.progress.what_if import Scenario
from taskbook.web.context import Db
from taskbook.web.forms import EmptyIsNone, Form
from taskbook.web.page import Watching, needs_inputs

router = APIRouter()

MoreOrFewer = Annotated[int, Field(ge=-1000, le=1000)]


class WhatIfForm(BaseModel):
    terminals: MoreOrFewer = 0
    experts: MoreOrFewer = 0
    parameters: MoreOrFewer = 0
    by: Annotated[date | None, EmptyIsNone] = None


@router.get("/books/{slug}/progress/what-if")
@needs_inputs
def show_what_if(page: Watching, db: Db) -> Response:
    page.form = Form.of_query(page.request)
    form = WhatIfForm()
    with page.showing_refusal():
        form = page.form.read(WhatIfForm)
    change = TeamChange(form.terminals, form.experts, form.parameters)
    with db.read() as tx:
        view = what_if.view(tx, page.book, change, form.by)
    return page.render("insights/progress/what_if.html", view=view, asked=form, Scenario=Scenario)

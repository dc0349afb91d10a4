"""Asking the model about one case."""

from typing import Annotated
from uuid import uuid4

from fastapi import APIRouter, Response
from pydantic import BaseModel

from taskbook.db import Database
from taskbook.services.answers import asking, held_photos
from taskbook.services.books.access import Visit
from taskbook.spec import Spec
from taskbook.web.charts import answers as charts
from taskbook.web.charts import heat
from taskbook.web.context import Db
from taskbook.web.forms import Boxes, Sent, TypedValues, Upload
from taskbook.web.page import Asking, needs_inputs
from taskbook.web.pages.records.photos import PHOTO_HEADERS
from taskbook.web.pages.runs.serving import no_model

router = APIRouter(prefix="/books/{slug}/ask")


class CaseForm(BaseModel):
    values: TypedValues
    photos: Annotated[dict[str, Upload], Boxes("photo:")]

    def with_photos_held(self, db: Database, visit: Visit, spec: Spec) -> dict[str, str]:
        """Return the text of each box, by key, with the digest of any photo that came as a file."""
        files = {key: upload.data for key, upload in self.photos.items()}
        return self.values | held_photos.take(db, visit, spec, files)


class AskedForm(CaseForm):
    what_if: Sent = False  # It comes from moving a control, and wants only the answer back.


@router.get("")
@router.post("")
@needs_inputs
def ask_case(page: Asking, db: Db) -> Response:
    if page.book.series:
        return page.redirect("show_series")
    with db.read() as tx:
        form = asking.form_for(tx, page.book)
        if form is None:
            return no_model(page, tx)
    asked = page.form.read(AskedForm)
    typed = asked.values
    reply = None
    if page.form:
        with page.showing_refusal():
            typed = asked.with_photos_held(db, page.visit, form.spec)
            reply = asking.ask_typed(db, page.visit, form, typed, asked.what_if)
    return page.render(
        "answers/ask/answer.html" if asked.what_if else "answers/ask/case.html",
        form=form,
        typed=typed,
        reply=reply,
        submission=uuid4(),
        cards=charts.cards(form.served, reply.case, reply.answer) if reply else [],
        sliders=charts.sliders(form.served.bundle, typed) if reply else {},
        spotlights=heat.spotlights(form.served.bundle, reply.case, reply.answer) if reply else {},
    )


@router.get("/photos/{digest}")
def show_held_photo(digest: str, page: Asking, db: Db) -> Response:
    with db.read() as tx:
        return Response(held_photos.jpeg(tx, page.visit, digest), 200, PHOTO_HEADERS, "image/jpeg")

"""Filtering the queue, and giving parts of it to experts."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field, Json

from taskbook.services.accounts import users
from taskbook.services.labels import parts, queue, queue_views
from taskbook.services.labels.filters import Criteria
from taskbook.spec.text import Line, Name
from taskbook.web.context import Db, RowId
from taskbook.web.forms import EmptyIsNone, Sent, on_refusal
from taskbook.web.page import Labelling, Managing

router = APIRouter(prefix="/books/{slug}/label")


class CriteriaForm(BaseModel):
    terminal: Annotated[Annotated[int, Field(ge=1, lt=2**63)] | None, EmptyIsNone] = None
    since: Annotated[date | None, EmptyIsNone] = None
    until: Annotated[date | None, EmptyIsNone] = None
    level: Annotated[Json[tuple[Name, bool | Name]] | None, EmptyIsNone] = None
    has_photo: Sent = False

    @property
    def criteria(self) -> Criteria:
        return Criteria.model_validate(self, from_attributes=True)


class PartForm(CriteriaForm):
    expert: Line = ""


def _filter_form_again(page: Labelling, db: Db) -> Response:
    with db.read() as tx:
        own_queue = queue_views.own_queue(tx, page.visit)
    return page.render("labels/queue/refused_filter.html", own_queue=own_queue)


@router.post("/filter")
@on_refusal(_filter_form_again)
def filter_queue(page: Labelling, db: Db, in_gallery: bool = False) -> Response:
    form = page.form.read(CriteriaForm)
    with db.write() as tx:
        queue.set_filter(tx, page.book, page.user, form.criteria)
    return page.redirect("show_gallery" if in_gallery else "next_record")


@router.get("/parts")
def list_parts(page: Managing, db: Db) -> Response:
    with db.read() as tx:
        return page.render("labels/parts.html", view=queue_views.parts_view(tx, page.visit))


@router.post("/parts")
@on_refusal(list_parts)
def give_part(page: Managing, db: Db) -> Response:
    form = page.form.read(PartForm)
    with db.write() as tx:
        expert = users.named(tx, form.expert)
        parts.give(tx, page.visit, expert, form.criteria)
    return page.redirect("list_parts", f"The part is given to {expert.name}.")


@router.post("/parts/{part_id}/take-back")
def take_back_part(part_id: RowId, page: Managing, db: Db) -> Response:
    with db.write() as tx:
        parts.take_back(tx, page.visit, part_id)
    return page.redirect("list_parts", "The part is taken back. The labels given in it stay.")

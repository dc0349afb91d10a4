"""Changing a field's kind."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from taskbook.services.editing import conversions
from taskbook.spec.conversions import KIND_TITLES, NewKind, convertible
from taskbook.spec.text import Line
from taskbook.web.context import Db
from taskbook.web.filters import counted
from taskbook.web.forms import on_refusal
from taskbook.web.page import Managing

router = APIRouter(prefix="/books/{slug}/design/kind")


class KindQuery(BaseModel):
    field: Line = ""
    kind: NewKind = "choice"


@router.get("")
def kind_form(page: Managing, db: Db, query: Annotated[KindQuery, Query()]) -> Response:
    proposal = None
    if query.field and not page.refusal:
        with db.read() as tx, page.showing_refusal():
            proposal = conversions.propose(tx, page.book, query.field, query.kind)
    return page.render(
        "editing/conversions.html",
        query=query,
        proposal=proposal,
        fields=convertible(page.book.spec),
        kinds=KIND_TITLES,
    )


@router.post("")
@on_refusal(kind_form)
def change_kind(page: Managing, db: Db, query: Annotated[KindQuery, Query()]) -> Response:
    done = conversions.change_kind(db, page.user, page.book, query.field, query.kind)
    notice = (
        f'"{done.old.name}" has its new kind, with a value in {counted(done.filled, "record")}.'
    )
    return page.redirect("list_records", notice)

"""Excluding, withdrawing and restoring records."""

from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from taskbook.errors import Invalid
from taskbook.services.editing import statuses
from taskbook.tables import RecordStatus
from taskbook.web.context import Db
from taskbook.web.filters import counted
from taskbook.web.forms import EmptyIsNone
from taskbook.web.page import Managing
from taskbook.web.pages.records.listing import Listed, sight_of

router = APIRouter(prefix="/books/{slug}")

OUTCOMES = {"active": "restored", "excluded": "excluded from training", "withdrawn": "withdrawn"}


class StatusForm(BaseModel):
    status: Literal["active", "excluded", "withdrawn"]
    records: list[UUID] = Field(default=[], alias="record")
    # If all that match are meant: how many the page said that they are.
    matching: Annotated[int | None, EmptyIsNone] = None
    came_from: str = Field(default="", alias="from")


@router.post("/records")
def change_records(page: Managing, db: Db, query: Listed) -> Response:
    """Change the chosen records, and go back to the record's page or to the table as it was."""
    form = page.form.read(StatusForm)
    status = RecordStatus(form.status)
    if form.matching is not None:
        with db.read() as tx:
            sight = sight_of(page, tx, query)
        count = statuses.set_on_all(db, page.user, sight, query, form.matching, status)
    elif form.records:
        with db.write() as tx:
            count = statuses.set_status(tx, page.user, page.book, form.records, status)
    else:
        raise Invalid("Tick at least one record first.")
    notice = f"{counted(count, 'record')} {OUTCOMES[form.status]}."
    if form.came_from == "record" and form.records:
        return page.redirect("show_record", notice, uuid=form.records[0])
    return page.redirect("list_records", notice, **query.arguments)

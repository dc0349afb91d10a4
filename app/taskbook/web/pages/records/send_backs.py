"""Sending a record back to its operator."""

from uuid import UUID

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from taskbook.services.records import send_backs
from taskbook.spec.numbers import Ordinal
from taskbook.spec.text import Paragraph
from taskbook.web.context import Db
from taskbook.web.page import Labelling

router = APIRouter(prefix="/books/{slug}/records/{uuid}")


class SendBackForm(BaseModel):
    comment: Paragraph
    revision: Ordinal | None = None
    came_from: str = Field(default="", alias="from")


@router.post("/send-back")
def send_back(uuid: UUID, page: Labelling, db: Db) -> Response:
    form = page.form.read(SendBackForm)
    with db.write() as tx:
        send_backs.add(tx, page.user, page.book, uuid, form.comment, form.revision)
    notice = "The record is sent back to its terminal."
    if form.came_from == "queue":
        return page.redirect("next_record", notice)
    return page.redirect("show_record", notice, uuid=uuid)

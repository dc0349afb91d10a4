"""The records that came from Collect and failed a check, and the forms as they were sent."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from taskbook.services.records import flags, lookup
from taskbook.services.transfer.collect import sent_forms
from taskbook.spec.text import Line
from taskbook.web import downloads
from taskbook.web.context import Db
from taskbook.web.guards import INERT_POLICY
from taskbook.web.page import Managing

router = APIRouter(prefix="/books/{slug}/records")


class AcceptanceForm(BaseModel):
    seen: Line


@router.get("/flagged")
def list_flagged(
    page: Managing, db: Db, number: Annotated[int, Query(ge=1, lt=10**6)] = 1
) -> Response:
    with db.read() as tx:
        records, has_more = flags.page(tx, page.book, number)
    return page.render("transfer/flagged.html", records=records, number=number, has_more=has_more)


@router.post("/{uuid}/accept")
def accept_flagged(uuid: UUID, page: Managing, db: Db) -> Response:
    form = page.form.read(AcceptanceForm)
    with db.write() as tx:
        flags.accept(tx, page.user, page.book, uuid, form.seen)
    return page.redirect("list_flagged", "The record is no longer flagged.")


@router.get("/{uuid}/sent.xml")
def download_sent_form(uuid: UUID, page: Managing, db: Db) -> Response:
    with db.read() as tx:
        xml = sent_forms.newest_xml(tx, lookup.get(tx, page.book, uuid))
    headers = downloads.attachment(f"{uuid}.xml") | {"Content-Security-Policy": INERT_POLICY}
    return Response(xml, 200, headers, "application/octet-stream")

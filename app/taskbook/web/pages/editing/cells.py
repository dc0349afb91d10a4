"""Editing one cell of the table in place. `static/table.js` shows these parts of a page."""

from uuid import UUID

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from taskbook.services.editing import cells, correction_form
from taskbook.spec.text import Name
from taskbook.web.context import Db
from taskbook.web.forms import TypedValues, on_refusal
from taskbook.web.page import Managing
from taskbook.web.pages.editing.corrections import SHARED_REFERENCE

router = APIRouter(prefix="/books/{slug}/records/{uuid}/cell")

NOTICES = {
    "stored": "Saved. The old value stays in the record's history.",
    "repeated": "There was nothing new to save.",
    "conflict": "Someone else changed this first. Yours is kept on the record's page, for review.",
}


class CellForm(cells.TypedCell):
    values: TypedValues


@router.get("")
def cell_form(uuid: UUID, key: Name, page: Managing, db: Db) -> Response:
    with db.read() as tx:
        cell = cells.read(tx, page.book, uuid, key)
    return page.render("editing/cell.html", cell=cell, uuid=uuid)


@router.post("")
@on_refusal(cell_form)
def save_cell(uuid: UUID, key: Name, page: Managing, db: Db) -> Response:
    form = page.form.read(CellForm)
    with db.write() as tx:
        status = cells.save(tx, page.visit, uuid, key, form)
        is_reference = page.book.spec.entered.get(key) == page.book.spec.reference_field
        is_shared = is_reference and correction_form.shares_its_reference(tx, page.book, uuid)
    notice = f"{NOTICES[status]} {SHARED_REFERENCE}" if is_shared else NOTICES[status]
    return JSONResponse({"notice": notice, "warns": is_shared or status == "conflict"})

"""The cells in which one import's file and the book disagree, and settling them."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from taskbook.services.editing import cell_conflicts, settling_all
from taskbook.services.editing.cell_conflicts import Side
from taskbook.services.records import conflicts
from taskbook.spec.text import Name
from taskbook.tables import Job
from taskbook.web.context import Db, RowId
from taskbook.web.filters import counted
from taskbook.web.forms import on_refusal
from taskbook.web.page import Managing

router = APIRouter(prefix="/books/{slug}/records/imports/{import_id}/conflicts")

PageNumber = Annotated[int, Query(alias="page", ge=1, le=100_000)]

OUTCOMES = {"book": "The book's value stands", "file": "The file's value is taken"}


class SideForm(BaseModel):
    side: Side


class CellForm(SideForm):
    record: UUID
    field: Name
    seen: str | None = None
    came_from: str = Field(default="", alias="from")


@router.get("")
def list_cell_conflicts(
    import_id: RowId, page: Managing, db: Db, number: PageNumber = 1
) -> Response:
    with db.read() as tx:
        import_ = cell_conflicts.import_of(tx, page.book, import_id)
        cells, has_more = cell_conflicts.of_import(tx, page.book, import_id, number)
        counts = {file.import_id: file.cells for file in conflicts.with_files(tx, page.book)}
        job = tx.get(Job, (settling_all.JOB, import_id))
    return page.render(
        "editing/cell_conflicts.html",
        import_=import_,
        settling=settling_all.settling_of(import_),
        job=job,
        count=counts.get(import_id, 0),
        cells=cells,
        number=number,
        has_more=has_more,
    )


@router.post("")
@on_refusal(list_cell_conflicts)
def resolve_cell_conflict(
    import_id: RowId, page: Managing, db: Db, number: PageNumber = 1
) -> Response:
    form = page.form.read(CellForm)
    with db.write() as tx:
        cell_conflicts.resolve(
            tx, page.visit, import_id, form.record, form.field, form.side, form.seen
        )
    notice = f"{OUTCOMES[form.side]}."
    if form.came_from == "record":
        return page.redirect("show_record", notice, uuid=form.record)
    return page.redirect("list_cell_conflicts", notice, import_id=import_id, page=number)


@router.post("/all")
def resolve_cell_conflicts(import_id: RowId, page: Managing, db: Db) -> Response:
    form = page.form.read(SideForm)
    refusals = settling_all.settle_all(db, page.visit, import_id, form.side)
    with db.read() as tx:
        settling = settling_all.settling_of(cell_conflicts.import_of(tx, page.book, import_id))
    notice = ""
    if settling and settling.is_over:
        notice = f"{OUTCOMES[form.side]} in {counted(settling.cells, 'cell')}."
        if refusals:
            refused = counted(settling.refused, "cell")
            notice += f" The book cannot take it in {refused}. {refusals[0]}"
    return page.redirect("list_cell_conflicts", notice, import_id=import_id)

"""Correcting a record, and settling its conflicts."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Response
from pydantic import BaseModel

from taskbook.services.editing import conflict_reviews, correction_form
from taskbook.services.records import photos
from taskbook.web.context import Db, RowId
from taskbook.web.forms import Boxes, TypedValues, Upload, on_refusal
from taskbook.web.guards import MAX_UPLOAD_BYTES
from taskbook.web.page import Managing
from taskbook.web.pages.editing.history import show_record

router = APIRouter(prefix="/books/{slug}/records/{uuid}")

NOTICES = {
    "stored": "The correction is saved.",
    "repeated": "There was nothing new to save, so the record and its verdicts stand.",
    "conflict": "Someone else changed the same thing first. Your side of that is kept below.",
}
SHARED_REFERENCE = "Another record has the same reference, so a result cannot tell them apart."


class CorrectionForm(correction_form.TypedCorrection):
    values: TypedValues
    photos: Annotated[dict[str, Upload], Boxes("photo:")]


class ResolutionForm(BaseModel):
    choice: conflict_reviews.Resolution


@router.post("", max_body_size=MAX_UPLOAD_BYTES)
@on_refusal(show_record)
def save_correction(uuid: UUID, page: Managing, db: Db) -> Response:
    form = page.form.read(CorrectionForm)
    files = {key: upload.data for key, upload in form.photos.items()}
    fields = page.book.spec.all_fields.values()
    jpegs = photos.from_files([field for field in fields if field.names_a_file], files)
    with db.write() as tx:
        status = correction_form.save(tx, page.visit, uuid, form, jpegs)
        is_shared = correction_form.shares_its_reference(tx, page.book, uuid)
    notice = f"{NOTICES[status]} {SHARED_REFERENCE}" if is_shared else NOTICES[status]
    return page.redirect("show_record", notice, uuid=uuid)


@router.post("/conflicts/{conflict_id}")
def review_conflict(uuid: UUID, conflict_id: RowId, page: Managing, db: Db) -> Response:
    form = page.form.read(ResolutionForm)
    with db.write() as tx:
        conflict_reviews.resolve(tx, page.user, page.book, uuid, conflict_id, form.choice)
    return page.redirect("show_record", "The conflict is settled.", uuid=uuid)

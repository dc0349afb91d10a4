"""Importing the list of subjects, after a preview."""

from fastapi import APIRouter, Response

from taskbook.errors import TooLarge
from taskbook.services.subjects import list_imports, list_reading
from taskbook.services.subjects.list_reading import ListChoices
from taskbook.web.context import Db
from taskbook.web.forms import on_refusal
from taskbook.web.guards import MAX_UPLOAD_BYTES
from taskbook.web.page import Managing

router = APIRouter(prefix="/books/{slug}/records/subjects")


@router.post("/upload", max_body_size=MAX_UPLOAD_BYTES)
def upload_subjects(page: Managing, db: Db) -> Response:
    _, file = page.form.stream()
    list_imports.hold(db, page.book, file)
    return page.redirect("preview_subjects")


@router.get("/import")
def preview_subjects(page: Managing, db: Db) -> Response:
    with db.read() as tx:
        list_imports.require_held(tx, page.book)
    choices = ListChoices()
    sheet = listed = changes = None
    with page.showing_refusal():
        choices = page.form.read(ListChoices)
        sheet = list_imports.read_held(db, page.book, choices)
        listed = list_reading.read(sheet, page.book, choices)
        with db.read() as tx:
            changes = list_imports.compare(tx, page.book, listed)
    if isinstance(page.refusal, TooLarge) and sheet is None:
        raise page.refusal  # The file is gone, so there is nothing to choose.
    return page.render(
        "subjects/import.html", choices=choices, sheet=sheet, listed=listed, changes=changes
    )


@router.post("/import")
@on_refusal(preview_subjects)
def import_subjects(page: Managing, db: Db) -> Response:
    if "confirmed" not in page.form:
        return preview_subjects(page, db)
    choices = page.form.read(ListChoices)
    listed = list_reading.read(list_imports.read_held(db, page.book, choices), page.book, choices)
    seen = page.form.text("confirmed")
    changes = list_imports.apply(db, page.user, page.book, listed, choices, seen)
    outcome = list_imports.in_words(list_imports.summary(changes, choices))
    return page.redirect("list_subjects", f"The list is imported. {outcome}")


@router.post("/import/cancel")
def cancel_subjects_import(page: Managing, db: Db) -> Response:
    with db.write() as tx:
        list_imports.discard(tx, page.book)
    return page.redirect("list_subjects", "The uploaded file is deleted.")

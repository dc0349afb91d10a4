"""Importing the list of subjects, after a preview."""

from fastapi import APIRouter, Response

from taskbook.services.subjects import list_imports, list_reading
from taskbook.services.subjects.list_reading import ListChoices
from taskbook.sheets import table
from taskbook.web.context import Db
from taskbook.web.forms import on_refusal
from taskbook.web.guards import MAX_UPLOAD_BYTES
from taskbook.web.page import Managing

router = APIRouter(prefix="/books/{slug}/records/subjects")


@router.post("/upload", max_body_size=MAX_UPLOAD_BYTES)
def upload_subjects(page: Managing, db: Db) -> Response:
    data = page.form.upload().data
    with db.write() as tx:
        list_imports.hold(tx, page.book, data)
    return page.redirect("preview_subjects")


@router.get("/import")
def preview_subjects(page: Managing, db: Db) -> Response:
    with db.read() as tx:
        data = list_imports.held(tx, page.book)
    choices = ListChoices()
    sheet = listed = changes = None
    with page.showing_refusal():
        choices = page.form.read(ListChoices)
        sheet = table.read(data, choices.hints(page.book))
        listed = list_reading.read(sheet, page.book, choices)
        with db.read() as tx:
            changes = list_imports.compare(tx, page.book, listed)
    return page.render(
        "subjects/import.html", choices=choices, sheet=sheet, listed=listed, changes=changes
    )


@router.post("/import")
@on_refusal(preview_subjects)
def import_subjects(page: Managing, db: Db) -> Response:
    if "confirmed" not in page.form:
        return preview_subjects(page, db)
    choices = page.form.read(ListChoices)
    with db.read() as tx:
        data = list_imports.held(tx, page.book)
    listed = list_reading.read(table.read(data, choices.hints(page.book)), page.book, choices)
    with db.write() as tx:
        seen = page.form.text("confirmed")
        changes = list_imports.apply(tx, page.user, page.book, listed, choices, seen)
        list_imports.discard(tx, page.book)
    outcome = list_imports.in_words(list_imports.summary(changes, choices))
    return page.redirect("list_subjects", f"The list is imported. {outcome}")


@router.post("/import/cancel")
def cancel_subjects_import(page: Managing, db: Db) -> Response:
    with db.write() as tx:
        list_imports.discard(tx, page.book)
    return page.redirect("list_subjects", "The uploaded file is deleted.")

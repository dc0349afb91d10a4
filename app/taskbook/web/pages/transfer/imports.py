"""Bringing spreadsheets in: records, late results, or a whole new book."""

from fastapi import APIRouter, Response

from taskbook.db import Database
from taskbook.services.transfer.imports import history, undoing, uploads
from taskbook.services.transfer.imports.history import ImportView
from taskbook.tables import Book, ImportStatus
from taskbook.web import import_choices
from taskbook.web.context import Db, RowId
from taskbook.web.forms import on_refusal
from taskbook.web.guards import MAX_IMPORT_BYTES
from taskbook.web.page import Managing, Page, ServerAdmin, SignedIn

router = APIRouter()


@router.get("/imports")
def import_book_form(page: ServerAdmin) -> Response:
    return page.render("transfer/imports/new_book.html")


@router.post("/imports", max_body_size=MAX_IMPORT_BYTES)
def upload_new_book(page: ServerAdmin, db: Db) -> Response:
    return _receive(page, db, None)


@router.get("/books/{slug}/records/imports")
def list_imports(page: Managing, db: Db) -> Response:
    with db.read() as tx:
        imports = history.of_book(tx, page.book)
    return page.render("transfer/imports/list.html", imports=imports)


@router.post("/books/{slug}/records/imports", max_body_size=MAX_IMPORT_BYTES)
def upload_import(page: Managing, db: Db) -> Response:
    return _receive(page, db, page.book)


def _receive(page: Page, db: Database, book: Book | None) -> Response:
    import_id = uploads.receive(db, page.user, book, *page.form.stream())
    return page.redirect("show_import", import_id=import_id)


def _admit(page: Page, db: Database, import_id: int) -> ImportView:
    """Return the import if the user may manage it, and make the page one of its book's."""
    with db.read() as tx:
        view = history.view(tx, page.user, import_id)
    page.visiting = view.visit
    return view


@router.get("/imports/{import_id}")
def show_import(import_id: RowId, page: SignedIn, db: Db) -> Response:
    return page.render("transfer/imports/import.html", view=_admit(page, db, import_id))


@router.post("/imports/{import_id}")
@on_refusal(show_import)
def choose_import(import_id: RowId, page: SignedIn, db: Db) -> Response:
    view = _admit(page, db, import_id)
    if view.stored.status is ImportStatus.PREVIEWED:
        choices, load = import_choices.read(page.form, view)
        with db.write() as tx:
            uploads.choose(tx, import_id, choices, load)
    return page.redirect("show_import", import_id=import_id)


@router.post("/imports/{import_id}/cancel")
def cancel_import(import_id: RowId, page: SignedIn, db: Db) -> Response:
    _admit(page, db, import_id)
    with db.write() as tx:
        uploads.cancel(tx, import_id)
    return page.redirect("show_import", import_id=import_id)


@router.post("/imports/{import_id}/undo")
def undo_import(import_id: RowId, page: SignedIn, db: Db) -> Response:
    _admit(page, db, import_id)
    if outcome := undoing.undo(db, page.user, import_id):
        return page.redirect("list_imports", str(outcome))
    return page.redirect("show_import", import_id=import_id)

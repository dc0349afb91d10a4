"""Copying, archiving and deleting a book."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from taskbook.services.admin import archiving, deleting
from taskbook.services.books import access
from taskbook.services.books.books import Naming
from taskbook.services.insights import tallies
from taskbook.web.context import Db
from taskbook.web.forms import Sent, on_refusal
from taskbook.web.page import Keeping

router = APIRouter(prefix="/books/{slug}/settings/book")


class ArchiveForm(BaseModel):
    archived: bool


class CopyForm(Naming):
    with_records: Sent = False


@router.get("")
def book_form(page: Keeping, db: Db) -> Response:
    with db.read() as tx:
        records = tallies.recent(tx, page.book).records
    return page.render("admin/archiving.html", records=records)


@router.post("/archive")
def archive_book(page: Keeping, db: Db) -> Response:
    archived = page.form.read(ArchiveForm).archived
    with db.write() as tx:
        archiving.set_archived(tx, page.user, page.book, archived)
    return page.redirect("book_form", "" if archived else "The book is in use again.")


@router.post("/copy")
@on_refusal(book_form)
def copy_book(page: Keeping, db: Db) -> Response:
    access.require_server_admin(page.user)
    form = page.form.read(CopyForm)
    with db.write() as tx:
        copy = archiving.copy(tx, page.user, page.book, Naming(title=form.title, slug=form.slug))
    if not form.with_records:
        return page.redirect("show_glance", "This is the copy.", slug=copy.slug)
    import_id = archiving.upload_records(db, page.user, page.book, copy)
    notice = "The copy is made. Check its records below, and import them."
    return page.redirect("show_import", notice, import_id=import_id)


@router.post("/delete")
@on_refusal(book_form)
def delete_book(page: Keeping, db: Db) -> Response:
    access.require_server_admin(page.user)
    deleting.delete_book(db, page.user, page.book, page.form.text("short_name"))
    return page.redirect("home", f'"{page.book.title}" is deleted.')

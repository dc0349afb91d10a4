"""Erasing a subject, and what still holds the subjects that were erased."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from taskbook.services.admin.erasure import erasing, learning, remains
from taskbook.services.runs import retiring
from taskbook.spec.text import Name
from taskbook.web.context import Db
from taskbook.web.filters import counted
from taskbook.web.forms import Sent, on_refusal
from taskbook.web.page import Keeping, Managing

router = APIRouter(prefix="/books/{slug}")


class ErasureForm(BaseModel):
    """The subject is always posted, so that no address or history keeps it."""

    subject: Name
    confirmed: str = ""  # The digest of what the admin was shown.
    with_mentions: Sent = False


@router.get("/records/erasure")
def show_erasure(page: Managing, db: Db) -> Response:
    with db.read() as tx:
        left = remains.of_book(tx, page.book)
    return page.render("admin/erasure/remains.html", left=left)


@router.post("/erase")
@on_refusal(show_erasure)
def erase_subject(page: Keeping, db: Db) -> Response:
    form = page.form.read(ErasureForm)
    if form.confirmed:
        with page.showing_refusal():
            erasure = erasing.erase(
                db, page.user, page.book, form.subject, form.confirmed, form.with_mentions
            )
            return page.redirect("show_erasure", f"Erased {counted(erasure.records, 'record')}.")
    with db.read() as tx:
        preview = erasing.preview(tx, page.book, form.subject)
    return page.render("admin/erasure/preview.html", subject=form.subject, preview=preview)


@router.post("/records/erasure/release")
@on_refusal(show_erasure)
def release_model(page: Keeping, db: Db) -> Response:
    with db.write() as tx:
        retiring.release(tx, page.user, page.book)
    return page.redirect("show_erasure")


@router.post("/records/erasure/earlier")
def retire_untraced_models(page: Keeping, db: Db) -> Response:
    with db.write() as tx:
        learning.retire_untraced(tx, page.user, page.book)
    return page.redirect("show_erasure")

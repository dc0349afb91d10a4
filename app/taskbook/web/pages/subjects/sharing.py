"""Choosing what phones may hold of the register."""

from fastapi import APIRouter, Response

from taskbook.services.subjects import register, sharing
from taskbook.services.subjects.sharing import Sharing
from taskbook.spec.text import Name
from taskbook.web.context import Db
from taskbook.web.forms import Ticks, on_refusal
from taskbook.web.page import Managing

router = APIRouter(prefix="/books/{slug}/records/subjects")


class SharingForm(Sharing):
    visit_fields: Ticks[Name] = []


@router.get("/phones")
def subject_sharing_form(page: Managing, db: Db) -> Response:
    with db.read() as tx:
        chosen = sharing.of_book(tx, page.book)
    fields = register.fixable_fields(page.book.spec)
    return page.render("subjects/sharing.html", sharing=chosen, fields=fields)


@router.post("/phones")
@on_refusal(subject_sharing_form)
def share_subjects(page: Managing, db: Db) -> Response:
    chosen = Sharing(**page.form.read(SharingForm).model_dump())
    with db.write() as tx:
        sharing.choose(tx, page.user, page.book, chosen)
    notice = "Saved. Each phone follows at its next contact."
    if not chosen.names:
        notice += " Phones then hold nothing of the subjects."
    elif chosen.visit_fields and not chosen.last_visit:
        notice += " They hold no values of the last visit, as its day is not ticked."
    return page.redirect("list_subjects", notice)

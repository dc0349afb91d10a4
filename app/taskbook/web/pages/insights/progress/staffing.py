"""The team that a book expects, which stands in for what has not been measured."""

from fastapi import APIRouter, Response

from taskbook.services.insights.progress import staffing
from taskbook.spec.staffing import Staffing
from taskbook.web.context import Db
from taskbook.web.forms import on_refusal
from taskbook.web.page import Managing

router = APIRouter()


@router.get("/books/{slug}/progress/staffing")
def staffing_form(page: Managing, db: Db) -> Response:
    with db.read() as tx:
        shown = staffing.to_edit(tx, page.book)
    return page.render("insights/progress/staffing.html", staffing=shown)


@router.post("/books/{slug}/progress/staffing")
@on_refusal(staffing_form)
def save_staffing(page: Managing, db: Db) -> Response:
    typed = page.form.read(Staffing, **staffing.set_by_book(page.book))
    with db.write() as tx:
        staffing.save(tx, page.user, page.book, typed)
    return page.redirect("staffing_form", "The staffing is saved. The forecast follows shortly.")


@router.post("/books/{slug}/progress/staffing/remove")
def remove_staffing(page: Managing, db: Db) -> Response:
    with db.write() as tx:
        staffing.save(tx, page.user, page.book, None)
    return page.redirect("staffing_form", "The staffing is removed.")

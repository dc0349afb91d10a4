"""How the reading of a book's photos stands. The notice on its other pages is renewed from here."""

from fastapi import APIRouter, Response

from taskbook.services.books.access import Right
from taskbook.services.runs import photo_progress
from taskbook.web.context import Db
from taskbook.web.page import Asking

router = APIRouter(prefix="/books/{slug}")


@router.get("/photo-reading")
def show_photo_reading(page: Asking, db: Db) -> Response:
    with db.read() as tx:
        damaged = photo_progress.undecodable(tx, page.book) if page.visit.may(Right.MANAGE) else []
    return page.render("runs/photo_reading.html", damaged=damaged)

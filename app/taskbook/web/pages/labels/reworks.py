"""How far a change has come through the book. Its other pages renew their notice from here."""

from fastapi import APIRouter, Response

from taskbook.web.page import Asking

router = APIRouter(prefix="/books/{slug}")


@router.get("/rework")
def show_rework(page: Asking) -> Response:
    return page.render("labels/rework.html")

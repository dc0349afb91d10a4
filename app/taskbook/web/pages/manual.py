"""The manual, which needs no sign-in."""

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from taskbook.web import manual
from taskbook.web.page import Public

router = APIRouter(prefix="/manual")


@router.get("")
def open_manual(page: Public) -> Response:
    return page.redirect("show_manual", name="index")


@router.get("/{name}")
def show_manual(name: str, page: Public) -> Response:
    return page.render("manual.html", name=name, shown=manual.page(name))


@router.get("/images/{name}")
def show_manual_picture(name: str) -> Response:
    return FileResponse(manual.picture(name), headers={"Cache-Control": "no-cache"})

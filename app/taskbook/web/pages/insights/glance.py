"""Where a book opens, and its loop at a glance."""

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from taskbook.services.insights import glance
from taskbook.services.insights.glance import Step
from taskbook.services.insights.todo import TaskKind
from taskbook.services.transfer.form_imports import standing
from taskbook.web import navigation
from taskbook.web.context import Db
from taskbook.web.page import Watching

router = APIRouter(prefix="/books/{slug}")


@router.get("")
def open_book(page: Watching) -> Response:
    return RedirectResponse(navigation.first_url(page.visit, page.url_for), 303)


@router.get("/overview")
def show_glance(page: Watching, db: Db) -> Response:
    with db.read() as tx:
        shown = glance.of_visit(tx, page.visit)
        form = standing.of_book(tx, page.book)
    return page.render(
        "insights/glance.html",
        glance=shown,
        form=form,
        most_counted=glance.MOST_COUNTED,
        Step=Step,
        TaskKind=TaskKind,
    )

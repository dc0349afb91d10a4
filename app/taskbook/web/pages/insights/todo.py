"""The home page: each of the user's books, with what waits for them there."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from taskbook.services.admin import status
from taskbook.services.insights import todo
from taskbook.services.insights.todo import TaskKind
from taskbook.services.subjects.views import PageNumber
from taskbook.spec.text import Line
from taskbook.web.context import Db
from taskbook.web.page import SignedIn

router = APIRouter()


@router.get("/")
def home(
    page: SignedIn,
    db: Db,
    search: Line = "",
    archived: bool = False,
    number: Annotated[PageNumber, Query(alias="page")] = 1,
) -> Response:
    with db.read() as tx:
        shelf = todo.shelf(tx, page.user, search, number, archived)
        troubles = status.of_server(tx, db.settings).problems if page.is_server_admin else []
    return page.render(
        "insights/todo.html",
        shelf=shelf,
        search=search,
        archived=archived,
        number=number,
        troubles=troubles,
        TaskKind=TaskKind,
    )

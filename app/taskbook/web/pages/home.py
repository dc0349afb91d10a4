from fastapi import APIRouter, Response

from taskbook.services import access, serving, todo, usable
from taskbook.services.usable import Milestones
from taskbook.web.context import Db
from taskbook.web.page import SignedIn

router = APIRouter()


@router.get("/")
def home(page: SignedIn, db: Db) -> Response:
    with db.read() as tx:
        cards = [
            {
                "visit": visit,
                "usable": usable.count_usable(tx, visit.book),
                "milestones": Milestones.of(visit.book.trained_spec),
                "answers": serving.run_id(tx, visit.book) is not None,
                "tasks": todo.tasks(tx, visit),
            }
            for visit in access.visits(tx, page.user)
        ]
    return page.render("home.html", cards=cards)

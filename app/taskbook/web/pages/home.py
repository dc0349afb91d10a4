from fastapi import APIRouter, Response

from taskbook.services import access, conflicts, queue, serving, usable
from taskbook.services.access import Right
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
                "milestones": Milestones.of(visit.book.spec),
                "answers": serving.run_id(tx, visit.book) is not None,
                "to_label": visit.may(Right.LABEL)
                and queue.count_waiting(tx, visit.book, page.user),
                "conflicts": visit.may(Right.MANAGE) and len(conflicts.unreviewed(tx, visit.book)),
            }
            for visit in access.visits(tx, page.user)
        ]
    return page.render("home.html", cards=cards)

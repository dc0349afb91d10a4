"""The route by which a terminal keeps its copy of the register of subjects."""

from fastapi import APIRouter

from taskbook.errors import Forbidden
from taskbook.services.subjects import copies
from taskbook.services.subjects.copies import CopyCall, CopyNews
from taskbook.tables import Terminal
from taskbook.web.api.bodies import JsonRoute
from taskbook.web.api.callers import Entering
from taskbook.web.context import Db

router = APIRouter(prefix="/api/v1/books/{slug}", tags=["Entry"], route_class=JsonRoute)


@router.post("/contact/subjects")
def collect_subjects(call: CopyCall, visit: Entering, db: Db) -> CopyNews:
    """Get the next changes to what terminals may hold of the register of subjects."""
    if not isinstance(visit.actor, Terminal):
        raise Forbidden("Only a terminal makes contact.")
    return copies.news_for(db, visit.book, call)

"""The routes by which a terminal learns what to do with its copies of sent records."""

from fastapi import APIRouter
from pydantic import BaseModel

from taskbook.services.transfer import resending
from taskbook.services.transfer.resending import Copies, CopiesChecked
from taskbook.spec.text import Line
from taskbook.web.api.bodies import JsonRoute
from taskbook.web.api.callers import Entering
from taskbook.web.context import Db

router = APIRouter(prefix="/api/v1/books/{slug}", tags=["Entry"], route_class=JsonRoute)


class RefusedToken(BaseModel):
    token: Line


class Standing(BaseModel):
    was_revoked: bool


@router.post("/contact/copies")
def check_copies(copies: Copies, visit: Entering, db: Db) -> CopiesChecked:
    """Learn which sent records are gone for good, and which a restore has lost."""
    with db.read() as tx:
        return resending.check(tx, visit.book, copies.records)


@router.post("/contact/standing")
def ask_standing(slug: str, refused: RefusedToken, db: Db) -> Standing:
    """Learn whether a token that got 401 was revoked, or is only unknown, as after a restore."""
    with db.read() as tx:
        return Standing(was_revoked=resending.was_revoked(tx, refused.token))

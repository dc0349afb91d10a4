"""A book's settings, and who has which role in it."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from taskbook.errors import Refusal
from taskbook.services import access, books, users, views
from taskbook.services.books import BookSettings
from taskbook.services.usable import Milestones
from taskbook.tables import Role
from taskbook.web.context import Db
from taskbook.web.page import Managing

router = APIRouter(prefix="/books/{slug}/settings")


class Membership(BaseModel):
    user: str
    role: Role | None = None


@router.get("")
def settings_form(page: Managing, db: Db) -> Response:
    with db.read() as tx:
        return page.render(
            "settings.html",
            members=access.members(tx, page.book),
            users=[user for user in users.everyone(tx) if user.role is not Role.ADMIN],
            milestones=Milestones.of(page.book.spec),
            view_name=views.view_name(page.book),
        )


@router.post("")
def save_settings(page: Managing, db: Db) -> Response:
    try:
        with db.write() as tx:
            books.configure(tx, page.user, page.book, page.parse(BookSettings))
    except Refusal as refusal:
        return settings_form(page.refused(refusal), db)
    return page.to_book("/settings", "The settings are saved.")


@router.post("/members")
def set_member(page: Managing, db: Db) -> Response:
    membership = page.parse(Membership)
    with db.write() as tx:
        user = users.named(tx, membership.user)
        access.set_member(tx, page.user, page.book, user, membership.role)
    outcome = f"now has the role {membership.role}" if membership.role else "has left the book"
    return page.to_book("/settings", f"{user.name} {outcome}.")

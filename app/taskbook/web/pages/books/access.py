"""Giving a user a role in a book."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from taskbook.services.accounts import users
from taskbook.services.books import access
from taskbook.tables import Role
from taskbook.web.context import Db
from taskbook.web.page import Keeping

router = APIRouter(prefix="/books/{slug}/settings")


class MemberForm(BaseModel):
    user: str
    role: Role | None = None  # None takes the user out of the book.


@router.post("/members")
def save_member(page: Keeping, db: Db) -> Response:
    form = page.form.read(MemberForm)
    with db.write() as tx:
        user = users.named(tx, form.user)
        access.set_member(tx, page.user, page.book, user, form.role)
    outcome = f"now has the role {form.role}" if form.role else "has left the book"
    return page.redirect("settings_form", f"{user.name} {outcome}.")

"""The routes that declare and manage a book: its versions, policy, members and terminals."""

from typing import Literal, Self

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from taskbook.services.accounts import users
from taskbook.services.books import access, books, terminals
from taskbook.services.books.books import About, NewBook
from taskbook.services.editing import drafts, lost_levels, policy
from taskbook.services.labels import panel
from taskbook.spec import Spec
from taskbook.spec.policy import Policy
from taskbook.spec.text import Name
from taskbook.tables import Book, Role
from taskbook.web.api.bodies import JsonRoute
from taskbook.web.api.callers import Asking, Keeping, Managing, ServerAdmin
from taskbook.web.context import Db, RowId
from taskbook.web.openrosa.routes import address_for

router = APIRouter(prefix="/api/v1/books", tags=["Books"], route_class=JsonRoute)


class PublishedBook(Spec, About):
    slug: str
    version: int

    @classmethod
    def of(cls, book: Book) -> Self:
        return cls(
            slug=book.slug,
            version=book.version,
            title=book.title,
            description=book.description,
            **book.spec.declared,
        )


class SmallPanel(BaseModel):
    """Says that a verdict needs more votes than the book has experts."""

    code: Literal["panel_too_small"] = "panel_too_small"
    message: str = "Nothing can settle by the experts' votes. Add experts, or lower the quorum."
    votes_needed: int
    experts: int


class ChangedPolicy(Policy):
    warnings: list[SmallPanel] = Field(default=[], exclude_if=lambda warnings: not warnings)


class Membership(BaseModel):
    role: Role


class NewTerminal(BaseModel):
    name: Name
    simulated: bool = False


class TerminalToken(BaseModel):
    id: int
    token: str


class AddedTerminal(TerminalToken):
    odk_url: str  # The server's address for ODK Collect. It holds the token.


@router.post("", status_code=201)
def create_book(new: NewBook, admin: ServerAdmin, db: Db) -> PublishedBook:
    """Declare a book and publish its version 1."""
    with db.write() as tx:
        return PublishedBook.of(books.create(tx, admin, new))


@router.get("/{slug}")
def read_book(visit: Asking) -> PublishedBook:
    """Return the book's newest spec."""
    return PublishedBook.of(visit.book)


@router.post("/{slug}/versions", status_code=201)
def publish_version(spec: Spec, visit: Managing, db: Db) -> PublishedBook:
    """Publish the next version. Records entered under earlier ones are still accepted."""
    checked = lost_levels.check(db, visit.book.id, spec)
    with db.write() as tx:
        return PublishedBook.of(drafts.publish_spec(tx, visit.actor, visit.book, spec, checked))


@router.get("/{slug}/policy")
def read_policy(visit: Managing) -> Policy:
    """Return how the book is run."""
    return visit.book.policy


@router.patch("/{slug}/policy")
def change_policy(changes: Policy, visit: Managing, db: Db) -> ChangedPolicy:
    """Change how the book is run. What the body leaves out stays as it is.

    A quorum larger than the panel is allowed, and the reply then has `warnings`.
    """
    with db.write() as tx:
        changed = policy.patch(tx, visit.user, visit.book, changes)
        people = panel.of_book(tx, books.named(tx, visit.book.slug))
    too_small = SmallPanel(votes_needed=people.needed, experts=len(people.experts))
    return ChangedPolicy(**dict(changed), warnings=[too_small] if people.experts_lacking else [])


@router.put("/{slug}/members/{name}")
def set_member(name: str, membership: Membership, visit: Keeping, db: Db) -> Membership:
    """Give a user a role in the book."""
    with db.write() as tx:
        access.set_member(tx, visit.actor, visit.book, users.named(tx, name), membership.role)
    return membership


@router.delete("/{slug}/members/{name}", status_code=204)
def remove_member(name: str, visit: Keeping, db: Db) -> None:
    """Take a user's role in the book away."""
    with db.write() as tx:
        access.set_member(tx, visit.actor, visit.book, users.named(tx, name), None)


@router.post("/{slug}/terminals", status_code=201)
def add_terminal(new: NewTerminal, visit: Managing, db: Db, request: Request) -> AddedTerminal:
    """Enrol a terminal. Its token is shown only now."""
    with db.write() as tx:
        terminal, token = terminals.add_with_token(
            tx, visit.actor, visit.book, new.name, new.simulated
        )
    return AddedTerminal(id=terminal.id, token=token, odk_url=address_for(request, token))


@router.delete("/{slug}/terminals/{terminal_id}", status_code=204)
def revoke_terminal(terminal_id: RowId, visit: Keeping, db: Db) -> None:
    """Shut a terminal out. Its records stay."""
    with db.write() as tx:
        terminals.revoke(tx, visit.actor, terminals.get(tx, visit.book, terminal_id))

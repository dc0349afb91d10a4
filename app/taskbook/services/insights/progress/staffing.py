"""Reads and changes a book's staffing."""

from sqlalchemy.orm import Session

from taskbook.services.editing import policy
from taskbook.services.events.audit import Actor
from taskbook.services.labels import panel
from taskbook.spec.staffing import Staffing
from taskbook.tables import Book


def current(book: Book) -> Staffing | None:
    """Return the staffing with the book's own parameters and quorum, which may have changed."""
    plan = book.policy.plan
    return plan.model_copy(update=set_by_book(book)) if plan else None


def set_by_book(book: Book) -> dict[str, int]:
    return {"n": max(book.spec.n, 1), "quorum": book.policy.quorum}


def to_edit(tx: Session, book: Book) -> Staffing:
    """Return the staffing or, with none, a first draft that has the book's experts."""
    experts = max(len(panel.of_book(tx, book).experts), 1)
    return current(book) or Staffing(experts=experts, **set_by_book(book))


def save(tx: Session, actor: Actor, book: Book, staffing: Staffing | None) -> None:
    policy.change(tx, actor, book, {"plan": staffing})

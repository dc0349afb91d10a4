"""Views of the table that people keep under a name. An admin's are there for every reader."""

from collections.abc import Callable, Sequence

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import TooLarge
from taskbook.services.books.access import Right, Visit
from taskbook.services.records.queries import TableQuery
from taskbook.tables import Book, SavedView

MOST_OF_A_USER = 50


def of_visit(tx: Session, visit: Visit) -> Sequence[SavedView]:
    """Return the visitor's own views and the shared ones, by name."""
    is_theirs = (SavedView.user_id == visit.user.id) | SavedView.shared
    in_book = select(SavedView).where(SavedView.book_id == visit.book.id, is_theirs)
    return tx.scalars(in_book.order_by(SavedView.name, SavedView.id)).all()


def save(tx: Session, visit: Visit, name: str, query: TableQuery) -> None:
    """Keep a view, in place of the visitor's earlier one of that name."""
    owner = {"book_id": visit.book.id, "user_id": visit.user.id}
    others = select(func.count(SavedView.id)).filter_by(**owner).where(SavedView.name != name)
    if tx.execute(others).scalar_one() >= MOST_OF_A_USER:
        raise TooLarge(f"You have {MOST_OF_A_USER} views of this book. Delete one first.")
    stored = {
        "query": query.model_copy(update={"page": 1}).arguments,
        "shared": visit.may(Right.MANAGE),
    }
    row = db.upsert(tx, SavedView).values(name=name, **owner, **stored)
    tx.execute(row.on_conflict_do_update(index_elements=[*owner, "name"], set_=stored))


def remove(tx: Session, visit: Visit, view_id: int) -> bool:
    """Delete the visitor's own view, or as an admin a shared one. Return False if there is none."""
    may_delete = SavedView.user_id == visit.user.id
    if visit.may(Right.MANAGE):
        may_delete |= SavedView.shared
    removal = delete(SavedView).filter_by(id=view_id, book_id=visit.book.id).where(may_delete)
    return tx.scalar(removal.returning(SavedView.id)) is not None


def follow(tx: Session, book: Book, old_key: str, new_key: str) -> None:
    """Have the book's views use a field in the place of the one that it was made from."""
    for view in tx.scalars(select(SavedView).filter_by(book_id=book.id)):
        view.query = TableQuery(**view.query).with_key(old_key, new_key).arguments


def forget(tx: Session, book: Book, names_it: Callable[[object], bool]) -> None:
    """Delete the views whose name, search or filters name an erased subject."""
    for view in tx.scalars(select(SavedView).filter_by(book_id=book.id)).all():
        if names_it([view.name, view.query.get("search"), view.query.get("value")]):
            tx.delete(view)

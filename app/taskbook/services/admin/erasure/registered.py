"""A subject in the book's register, and on the terminals that hold a copy of that."""

from collections.abc import Collection

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from taskbook.services.subjects import erased, list_imports, register, sharing
from taskbook.tables import Book, Register, RegisteredSubject


def own_display_names(tx: Session, book: Book, rows: Collection[RegisteredSubject]) -> list[str]:
    """Return the display names of a subject's rows, less any that another subject has."""
    names = {row.display_name for row in rows} - {""}
    of_others = select(RegisteredSubject.display_name).where(
        RegisteredSubject.book_id == book.id,
        RegisteredSubject.display_name.in_(names),
        RegisteredSubject.id.not_in([row.id for row in rows]),
    )
    return sorted(names - set(tx.scalars(of_others)))


def erase(tx: Session, book: Book, folded_names: Collection[str]) -> None:
    """Take a subject's names out of the register, and keep lists from bringing them back."""
    if tx.get(Register, book.id) is None:
        return
    state = register.locked(tx, book)
    its_rows = RegisteredSubject.folded_name.in_(folded_names)
    tx.execute(delete(RegisteredSubject).where(RegisteredSubject.book_id == book.id, its_rows))
    erased.mark(tx, state, folded_names)
    list_imports.discard(tx, book)
    # Whole, as the notes of other subjects' last visits may have named it.
    sharing.recall_copies(tx, state)

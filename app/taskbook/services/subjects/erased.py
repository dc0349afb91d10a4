"""Knowing an erased subject's name when a list brings it again, without keeping the name."""

import hmac
from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.spec.text import folded
from taskbook.tables import ErasedSubject, Register


def mark(tx: Session, state: Register, names: Collection[str]) -> None:
    digests = [_digest(state, name) for name in names]
    columns: db.Columns = {"book_id": [state.book_id] * len(digests), "digest": digests}
    db.insert_many(tx, ErasedSubject, columns, skip_taken=True)


def unmark(tx: Session, state: Register, name: str) -> bool:
    """Let lists hold this name again. Return True if they could not."""
    row = tx.get(ErasedSubject, (state.book_id, _digest(state, name)))
    if row:
        tx.delete(row)
    return row is not None


def among(tx: Session, state: Register, names: Collection[str]) -> set[str]:
    """Return those of the names that were erased."""
    digests = set(tx.scalars(select(ErasedSubject.digest).filter_by(book_id=state.book_id)))
    return {name for name in names if _digest(state, name) in digests} if digests else set()


def _digest(state: Register, name: str) -> str:
    """Stored digests rest on this recipe."""
    return hmac.digest(state.salt.encode(), folded(name).encode(), "sha256")[:8].hex()

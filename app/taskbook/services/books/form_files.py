"""The lists and pictures that a book's form is given with."""

import hashlib

from sqlalchemy.orm import Session

from taskbook import db
from taskbook.tables import Book, FormFile


def store(tx: Session, book: Book, data: bytes) -> str:
    """Keep a file, and return the digest by which a spec names it."""
    digest = hashlib.sha256(data).hexdigest()
    row = db.upsert(tx, FormFile).values(book_id=book.id, digest=digest, data=data)
    tx.execute(row.on_conflict_do_nothing())
    return digest


def read(tx: Session, book: Book, digest: str) -> bytes | None:
    stored = tx.get(FormFile, (book.id, digest))
    return stored.data if stored else None

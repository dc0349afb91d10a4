"""The lists and pictures that a book's form is given with."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import NotFound, Refusal, printable
from taskbook.forms import lists
from taskbook.services.books import books
from taskbook.spec import Spec
from taskbook.tables import Book, FormFile

LISTS_IN_MEMORY = 32


@dataclass
class _Remembered:
    rows: list[lists.Row] | None = None


def store(tx: Session, book: Book, data: bytes) -> str:
    """Keep a file, and return the digest by which a spec names it."""
    digest = hashlib.sha256(data).hexdigest()
    row = db.upsert(tx, FormFile).values(book_id=book.id, digest=digest, data=data)
    tx.execute(row.on_conflict_do_nothing())
    return digest


def read(tx: Session, book: Book, digest: str) -> bytes | None:
    stored = tx.get(FormFile, (book.id, digest))
    return stored.data if stored else None


def lists_of(tx: Session, book: Book, spec: Spec) -> dict[str, list[lists.Row]]:
    """Return the rows of each list that a version's expressions can read, by its name.

    One that is missing or unreadable is left out. The rows are shared, and must not be changed.
    """
    attached = {}
    for name, digest in spec.attachments.items():
        if not (digest and lists.is_list(name)):
            continue
        remembered = _remembered(name, digest)
        if remembered.rows is None and (data := read(tx, book, digest)) is not None:
            with suppress(Refusal):
                remembered.rows = lists.rows(name, data)
        if remembered.rows is not None:
            attached[lists.stem(name)] = remembered.rows
    return attached | spec.lists


def for_terminal(
    tx: Session, book: Book, version: int, name: str
) -> tuple[str, bytes | list[lists.Row]]:
    """Return the digest of a version's attachment, with a list's rows or another file's bytes."""
    spec = books.spec_at(tx, book, version)
    if spec and (digest := spec.attachments.get(name)):
        if lists.is_list(name):
            if (rows := lists_of(tx, book, spec).get(lists.stem(name))) is not None:
                return digest, rows
        elif (data := read(tx, book, digest)) is not None:
            return digest, data
    raise NotFound(f'Version {version} of the form has no file "{printable(name)}".')


@lru_cache(LISTS_IN_MEMORY)
def _remembered(name: str, digest: str) -> _Remembered:
    """Return the place for a file's rows, so that it is read once and not for every record."""
    return _Remembered()

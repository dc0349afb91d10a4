"""Declaring a book, finding it, and its settings."""

import re
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import NotFound, WrongState, printable
from taskbook.services import audit, verdicts, views
from taskbook.services.audit import Actor
from taskbook.spec import Spec
from taskbook.spec.changes import merged
from taskbook.spec.text import Name, Paragraph
from taskbook.tables import Book, SpecVersion, TrainFrom

# Short enough that "book_" and the slug make a PostgreSQL name.
SLUG = r"^[a-z0-9][a-z0-9_-]{0,49}$"
SLUG_RULE = "up to 50 small Latin letters, digits, hyphens and underscores"


class BookSettings(BaseModel):
    """What can change without a new version of the spec."""

    title: Name
    description: Paragraph = ""
    quorum: Annotated[int, Field(ge=1, le=15)] = 1
    train_from: TrainFrom = TrainFrom.PROVISIONAL


class NewBook(Spec, BookSettings):
    slug: Annotated[str, StringConstraints(pattern=SLUG)]

    @property
    def spec(self) -> Spec:
        return Spec(**self.groups)


def create(tx: Session, actor: Actor, new: NewBook) -> Book:
    """Create a book with version 1 published."""
    settings = new.model_dump(include=set(BookSettings.model_fields))
    row = db.upsert(tx, Book).values(slug=new.slug, version=1, spec=new.spec, **settings)
    book: Book | None = tx.scalar(row.on_conflict_do_nothing().returning(Book))
    if book is None:
        raise WrongState(f'There is already a book "{new.slug}". Choose another short name.')
    tx.add(SpecVersion(book_id=book.id, version=1, spec=book.spec))
    views.rebuild(tx, book, book.spec)
    audit.log(tx, actor, "book created", book.id)
    return book


def find(tx: Session, slug: str) -> Book | None:
    return tx.scalar(select(Book).where(Book.slug == slug)) if re.fullmatch(SLUG, slug) else None


def named(tx: Session, slug: str) -> Book:
    if book := find(tx, slug):
        return book
    raise no_such_book(slug)


def no_such_book(slug: str) -> NotFound:
    return NotFound(f'There is no book "{printable(slug)}", or you have no part in it.')


def locked(tx: Session, book: Book) -> Book:
    """Return the book as it is now, and keep others from changing it until the commit."""
    db.lock(tx, f"book {book.id}")
    return tx.get_one(Book, book.id, populate_existing=True)


def configure(tx: Session, actor: Actor, book: Book, settings: BookSettings) -> None:
    """A new quorum holds for the records that are still open; verdicts already reached stand."""
    book = locked(tx, book)
    requorum = settings.quorum != book.quorum
    for name, value in settings:
        setattr(book, name, value)
    if requorum:
        verdicts.settle_open(tx, book)
    audit.log(tx, actor, "settings changed", book.id, **settings.model_dump(mode="json"))


def spec_at(tx: Session, book: Book, version: int) -> Spec | None:
    if version == book.version:
        return book.spec
    published = tx.get(SpecVersion, (book.id, version))
    return published.spec if published else None


def whole_spec(tx: Session, book: Book) -> Spec:
    """Return every field that the book has ever had, with every level."""
    versions = select(SpecVersion.spec).where(SpecVersion.book_id == book.id)
    return merged(tx.scalars(versions.order_by(SpecVersion.version.desc())).all())

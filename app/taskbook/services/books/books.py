"""Creating and finding books, and storing their titles, policies and versions."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import BaseModel, StringConstraints, ValidationError
from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import InvalidValues, NotFound, WrongState, printable, problems_in
from taskbook.messages.audit import Action
from taskbook.services.books import views
from taskbook.services.events import audit, changes
from taskbook.services.events.audit import Actor
from taskbook.spec import Spec
from taskbook.spec.changes import merged
from taskbook.spec.policy import Policy, Quorum, TrainFrom
from taskbook.spec.text import Name, Paragraph
from taskbook.tables import Book, SpecVersion

# Short enough that "book_" and the slug make a PostgreSQL name.
SLUG = r"^[a-z0-9][a-z0-9_-]{0,49}$"
SLUG_RULE = "up to 50 small Latin letters, digits, hyphens and underscores"

Slug = Annotated[str, StringConstraints(pattern=SLUG)]

# Built once, as every post of records looks up its book.
_IS_SLUG = re.compile(SLUG).fullmatch
_BY_SLUG = select(Book).where(Book.slug == bindparam("slug"))


class About(BaseModel):
    """What a book is called, and what it is for."""

    title: Name
    description: Paragraph = ""


class Naming(BaseModel):
    title: Name
    slug: Slug


class NewBook(Spec, About):
    slug: Slug
    quorum: Quorum = 1
    train_from: TrainFrom = TrainFrom.PROVISIONAL
    replies: bool = False

    @property
    def spec(self) -> Spec:
        return Spec(**self.declared)


def create(tx: Session, actor: Actor, new: NewBook) -> Book:
    """Create a book with version 1 published."""
    new.check_logic()
    about = new.model_dump(include=set(About.model_fields))
    policy = Policy(quorum=new.quorum, train_from=new.train_from, replies=new.replies)
    row = db.upsert(tx, Book).values(
        slug=new.slug, version=1, spec=new.spec, policy=policy, **about
    )
    book: Book | None = tx.scalar(row.on_conflict_do_nothing().returning(Book))
    if book is None:
        raise WrongState(f'There is already a book "{new.slug}". Choose another short name.')
    tx.add(SpecVersion(book_id=book.id, version=1, spec=book.spec))
    views.rebuild(tx, book, book.spec)
    audit.log(tx, actor, Action.BOOK_CREATED, book.id)
    return book


def find(tx: Session, slug: str) -> Book | None:
    """Return the book with this slug, or None. Any text is safe to pass."""
    return tx.scalar(_BY_SLUG, {"slug": slug}) if _IS_SLUG(slug) else None


def named(tx: Session, slug: str) -> Book:
    """Return the book with this slug, or refuse."""
    if book := find(tx, slug):
        return book
    raise no_such_book(slug)


def no_such_book(slug: str) -> NotFound:
    """Return the refusal for a book that is absent or hidden, which must read the same."""
    return NotFound(f'There is no book "{printable(slug)}", or you have no part in it.')


def locked(tx: Session, book: Book) -> Book:
    """Return the book as it is now, to be changed. Other writers of it wait for the commit."""
    db.lock(tx, f"book {book.id}")
    changes.note(tx, book.id)
    return tx.get_one(Book, book.id, populate_existing=True)


def describe(tx: Session, actor: Actor, book: Book, about: About) -> None:
    """Change the book's title and description."""
    book = locked(tx, book)
    before = {"title": book.title}
    book.title = about.title
    book.description = about.description
    audit.log(tx, actor, Action.BOOK_DESCRIBED, book.id, title=about.title, before=before)


def store_policy(tx: Session, actor: Actor, book: Book, settings: Mapping[str, Any]) -> Policy:
    """Check and store changes to the policy. `editing.policy` also acts on what they mean."""
    book = locked(tx, book)
    before = _as_json(book.policy, settings)
    try:
        book.policy = Policy.model_validate(dict(book.policy) | dict(settings))
    except ValidationError as error:
        raise InvalidValues(problems_in(error)) from None
    after = _as_json(book.policy, settings)
    if changed := {name: value for name, value in after.items() if value != before[name]}:
        before = {name: before[name] for name in changed}
        audit.log(tx, actor, Action.POLICY_CHANGED, book.id, before=before, **changed)
    return book.policy


def _as_json(policy: Policy, names: Iterable[str]) -> dict[str, Any]:
    dumped = policy.model_dump(mode="json")
    return {name: dumped.get(name) for name in names}


def require_open(book: Book) -> None:
    """Refuse to change an archived book."""
    if book.archived_at:
        raise WrongState(
            f'"{book.title}" is archived, so nothing was changed. An admin can take it out of '
            "the archive under Settings."
        )


def spec_at(tx: Session, book: Book, version: int) -> Spec | None:
    """Return a published version of the book's spec, or None if there is no such version."""
    if version == book.version:
        return book.spec
    published = tx.get(SpecVersion, (book.id, version))
    return published.spec if published else None


def whole_spec(tx: Session, book: Book) -> Spec:
    """Return every field that the book has ever had, with every level."""
    versions = select(SpecVersion.spec).where(SpecVersion.book_id == book.id)
    return merged(tx.scalars(versions.order_by(SpecVersion.version.desc())).all())

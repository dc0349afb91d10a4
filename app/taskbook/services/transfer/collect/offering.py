"""The XForm and the files that Collect is given for each version of a book."""

import hashlib
from collections.abc import Sequence
from threading import Lock

from cachetools import LRUCache, cached
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.db import Database, upsert
from taskbook.errors import NotFound
from taskbook.forms import questions, writing
from taskbook.forms.submissions import Submission
from taskbook.services.books import books, form_files
from taskbook.tables import Book, StoredXForm

MOST_VERSIONS_TRIED = 5
HASHES_KEPT = 5000


def current(db: Database, book: Book) -> StoredXForm:
    """Return the form of the book's newest version, which is made when it is first asked for."""
    with db.read() as tx:
        previous = _newest(tx, book)
        if previous and previous.version == book.version:
            return previous
        inherited = _inherited(tx, book, previous)
    return _store(db, inherited or _written(book, previous))


def carry_forward(db: Database, book: Book) -> None:
    """Let the newest version share the last form if it can, though no phone has asked for it."""
    with db.read() as tx:
        inherited = _inherited(tx, book, _newest(tx, book))
    if inherited:
        _store(db, inherited)


def of_version(tx: Session, book: Book, version: int) -> StoredXForm:
    """Return the form that was offered for a version, or refuse."""
    if stored := tx.get(StoredXForm, (book.id, version)):
        return stored
    raise NotFound("The book has no such form. Refresh the list of forms.")


def filled_in(tx: Session, book: Book, submission: Submission) -> Sequence[StoredXForm]:
    """Return a submission's form as each version that shares it has it, newest first, or refuse.

    A form that had no version before it was imported may still be on phones without one.
    """
    forms = select(StoredXForm).filter_by(book_id=book.id, form_id=submission.form_id)
    if submission.form_version:
        forms = forms.filter_by(form_version=submission.form_version)
    newest = forms.order_by(StoredXForm.version.desc()).limit(MOST_VERSIONS_TRIED)
    if found := tx.scalars(newest).all():
        return found
    raise NotFound(
        f'"{book.title}" has no such form, or not this version of it. The answers are safe on the '
        "phone. Ask an admin to import that version, then send them again."
    )


def attached(tx: Session, book: Book, version: int) -> dict[str, str]:
    """Return the digest of each file of a version's form, by name, but for the missing ones."""
    spec = books.spec_at(tx, book, version)
    if spec is None:
        raise NotFound("The book has no such form. Refresh the list of forms.")
    return {name: digest for name, digest in spec.attachments.items() if digest}


def attachment(tx: Session, book: Book, digest: str) -> bytes:
    """Return one of the files of the book's forms, or refuse."""
    data = form_files.read(tx, book, digest)
    if data is None:
        raise NotFound("The form has no such file. Refresh the list of forms.")
    return data


def hash_of(data: bytes) -> str:
    """Return the hash by which Collect tells whether it has a file already."""
    return f"md5:{hashlib.md5(data, usedforsecurity=False).hexdigest()}"


@cached(LRUCache(HASHES_KEPT), key=lambda tx, book, digest: digest, lock=Lock())
def hash_of_attachment(tx: Session, book: Book, digest: str) -> str:
    """Like `hash_of`. Every phone asks several times an hour, so each file is read only once."""
    return hash_of(attachment(tx, book, digest))


def _newest(tx: Session, book: Book) -> StoredXForm | None:
    forms = select(StoredXForm).filter_by(book_id=book.id)
    so_far = forms.where(StoredXForm.version <= book.version)
    return tx.scalar(so_far.order_by(StoredXForm.version.desc()).limit(1))


def _inherited(tx: Session, book: Book, previous: StoredXForm | None) -> StoredXForm | None:
    """Return an earlier version's form as the newest one's, if that asks the same questions."""
    if previous is None or previous.version == book.version:
        return None
    earlier = books.spec_at(tx, book, previous.version)
    if earlier is None or not questions.are_the_same(earlier, book.spec):
        return None
    return _of_newest(book, previous.form_id, previous.form_version, previous.xml)


def _written(book: Book, previous: StoredXForm | None) -> StoredXForm:
    form_id = previous.form_id if previous else book.slug
    # The digest keeps it apart from an imported form's version, and from one lost in a restore.
    digest = hashlib.sha256(book.spec.model_dump_json().encode()).hexdigest()
    form_version = f"{book.version}-{digest[:8]}"
    xml = writing.xform(book.spec, writing.Heading(book.title, form_id, form_version))
    return _of_newest(book, form_id, form_version, xml)


def _of_newest(book: Book, form_id: str, form_version: str, xml: bytes) -> StoredXForm:
    return StoredXForm(
        book_id=book.id, version=book.version, form_id=form_id, form_version=form_version, xml=xml
    )


def _store(db: Database, form: StoredXForm) -> StoredXForm:
    """Store a version's form unless another request has, and return the one that stands."""
    row = {column.name: getattr(form, column.name) for column in StoredXForm.__table__.c}
    with db.write() as tx:
        tx.execute(upsert(tx, StoredXForm).values(row).on_conflict_do_nothing())
        return tx.get_one(StoredXForm, (form.book_id, form.version))

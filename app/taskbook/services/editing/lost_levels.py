"""The levels that a draft would take from a target although records are labelled with them.

Finding that there are none takes all of a book's labels. So `check` reads them with no lock held,
and the write that publishes reads only those that have come since.
"""

from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.services.books import books, usable
from taskbook.services.labels import writer
from taskbook.spec import Spec
from taskbook.tables import Book, Label, Record


class Checked(NamedTuple):
    """What stood in a draft's way, at one version of the book and up to one label."""

    draft: Spec
    version: int
    newest_label_id: int
    obstacles: list[str]


def check(db: Database, book_id: int, draft: Spec | None) -> Checked | None:
    """Look through the book's labels, ahead of publishing the draft."""
    if draft is None:
        return None
    with db.read() as tx:
        book = tx.get_one(Book, book_id)
        return Checked(draft, book.version, writer.newest_id(tx), obstacles(tx, book, draft))


def obstacles(tx: Session, book: Book, draft: Spec, checked: Checked | None = None) -> list[str]:
    """Return an obstacle for each level that a target would lose although records have it."""
    in_book = Record.book_id == book.id
    if checked and checked.version == book.version and checked.draft == draft:
        found = list(checked.obstacles)
        is_new = Label.id > checked.newest_label_id
        values = select(Label.value).where(is_new, usable.where_record(Label.record_id, in_book))
    else:
        found = []
        values = select(Label.value).join(Record).where(in_book)
    whole = books.whole_spec(tx, book)
    for new in draft.targets:
        old = whole.target(new.key)
        # A change of kind is an obstacle already.
        if old is None or type(old) is not type(new):
            continue
        if dropped := set(old.options) - set(new.options):
            used = values.where(Label.target == new.key, Label.value.in_(dropped), ~Label.retracted)
            found += [
                f'Records are labelled "{old.show(level)}", so "{new.name}" must keep it.'
                for level in tx.scalars(used.distinct())
            ]
    return list(dict.fromkeys(found))

"""Finding one record of a book."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import chain
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.errors import Invalid, NotFound, printable
from taskbook.services.books import usable
from taskbook.services.records import naming, references
from taskbook.spec import Values
from taskbook.tables import Book, Record, RecordStatus, Revision

MOST_CANDIDATES = 20


class Offered(NamedTuple):
    """A record that a reference may mean, with what tells it from the others."""

    uuid: UUID
    reference: str | None
    description: str
    entered_at: datetime


class AmbiguousReference(Invalid):
    """A reference names several records. A page offers the `candidates`."""

    def __init__(self, reference: str, candidates: Sequence[Offered]) -> None:
        super().__init__(
            f'Several records have the reference "{printable(reference)}". Choose one of them.'
        )
        self.candidates = candidates


def get(tx: Session, book: Book, uuid: UUID, for_update: bool = False) -> Record:
    """Return a record, even a withdrawn one, or refuse. `for_update` locks it until the commit."""
    query = select(Record).where(
        Record.book_id == book.id, Record.uuid == uuid, Record.status != RecordStatus.STAGED
    )
    if for_update:
        query = query.with_for_update().execution_options(populate_existing=True)
    if record := tx.scalar(query):
        return record
    raise NotFound(f"The book has no record {uuid}.")


def named(tx: Session, book: Book, name: str) -> Record:
    """Return the one record in the book with this id or reference, or refuse."""
    with suppress(ValueError):
        by_id = select(Record).where(usable.in_book(book), Record.uuid == UUID(name))
        if record := tx.scalar(by_id):
            return record
    candidates = with_reference(tx, book, [name]).get(name, [])
    if len(candidates) > 1:
        raise AmbiguousReference(name, candidates)
    if not candidates:
        raise Invalid(f'No record in the book has the reference or id "{printable(name)}".')
    return get(tx, book, candidates[0].uuid)


def offer(book: Book, record: Record, values: Values) -> Offered:
    """Return a record as a page offers it."""
    description = naming.describe(book.spec, record, values)
    return Offered(record.uuid, record.reference, description, record.entered_at)


def with_reference(tx: Session, book: Book, texts: Collection[str]) -> dict[str, list[Offered]]:
    """Return the first few records that each of a few references may mean."""
    found = references.find(tx, book, texts)
    ids = {text: [record.id for record in named[:MOST_CANDIDATES]] for text, named in found.items()}
    wanted = (
        select(Record, Revision.values)
        .join(Revision, usable.CURRENT_REVISION)
        .where(Record.id.in_(set(chain(*ids.values()))))
    )
    records = {record.id: offer(book, record, values) for record, values in tx.execute(wanted)}
    return {text: [records[id_] for id_ in its_ids] for text, its_ids in ids.items()}

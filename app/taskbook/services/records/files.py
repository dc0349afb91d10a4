"""The recordings and documents that come with a record. Its values give their names."""

from collections.abc import Mapping

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import NotFound
from taskbook.spec.text import UNSTORABLE
from taskbook.tables import Record, RecordFile

# Their bytes, by name.
Files = dict[str, bytes]


def store(tx: Session, record_id: int, files: Mapping[str, bytes]) -> None:
    """Keep files with a record. One that it has already under that name is left as it is."""
    for name, data in files.items():
        new = db.upsert(tx, RecordFile).values(record_id=record_id, name=name, data=data)
        tx.execute(new.on_conflict_do_nothing())


def names(tx: Session, record: Record) -> list[str]:
    """Return the names of the files that have arrived for a record."""
    stored = select(RecordFile.name).filter_by(record_id=record.id)
    return list(tx.scalars(stored.order_by(RecordFile.name)))


def read(tx: Session, record: Record, name: str) -> bytes:
    """Return one of the record's files, or refuse."""
    if not UNSTORABLE.search(name) and (stored := tx.get(RecordFile, (record.id, name))):
        return stored.data
    raise NotFound("The record has no such file. It may still be on its way from the phone.")

"""The recordings and documents that come with a record. Its values give their names."""

import hashlib
from collections.abc import Iterable, Mapping

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import NotFound
from taskbook.spec import Field, Values, rows
from taskbook.spec.text import UNSTORABLE
from taskbook.tables import Record, RecordFile

# Their bytes, by name.
Files = dict[str, bytes]


def lift_out(tx: Session, fields: Iterable[Field], values: Values, record: Record | None) -> Files:
    """Return the files that came inside checked `values`, and leave their names in their place.

    One whose name is taken by another file of the record gets some of its digest before that.
    """
    lifted: Files = {}
    for _, field, holder in rows.holders(fields, values):
        if not field.is_a_download:
            continue
        name, data = field.split_file(holder[field.key])
        if data is not None:
            stored = tx.get(RecordFile, (record.id, name)) if record else None
            name = _unclaimed(name, data, stored.data if stored else lifted.get(name))
            lifted[name] = data
        holder[field.key] = name
    return lifted


def name_for(tx: Session, record: Record, name: str, data: bytes) -> str:
    """Return the name under which a file can join a record without taking another's place."""
    stored = tx.get(RecordFile, (record.id, name))
    return _unclaimed(name, data, stored.data if stored else None)


def _unclaimed(name: str, data: bytes, namesake: bytes | None) -> str:
    if namesake in (None, data):
        return name
    return f"{hashlib.sha256(data).hexdigest()[:8]}-{name[-190:]}"


def named_in(tx: Session, record: Record, values: Values) -> Files:
    """Return those of the record's files that these values name."""
    named = set(rows.texts_in(values)).intersection(names(tx, record))
    return {name: read(tx, record, name) for name in named}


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

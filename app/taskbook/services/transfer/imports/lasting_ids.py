"""Knows a submission again in a later export, though an edit in Kobo has changed its `_uuid`."""

from collections.abc import Mapping
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.db import slices, upsert
from taskbook.services.transfer.imports.digests import Positions
from taskbook.services.transfer.imports.snapshots import NO_RECORD
from taskbook.tables import Book, FormEdit, Record, RecordStatus


def match(tx: Session, book: Book, ids: Mapping[int, UUID], record_ids: Positions) -> None:
    """Give each row that has no record the one that its lasting id stands for, if that is free."""
    positions = {uuid: at for at, uuid in ids.items() if record_ids[at] == NO_RECORD}
    taken = set(record_ids.tolist())
    known = (
        select(FormEdit.instance, Record.id)
        .join(Record, (Record.book_id == FormEdit.book_id) & (Record.uuid == FormEdit.record_uuid))
        .where(FormEdit.book_id == book.id, Record.status != RecordStatus.STAGED)
    )
    for part in slices(list(positions)):
        for uuid, record_id in tx.execute(known.where(FormEdit.instance.in_(part))):
            if record_id not in taken:
                record_ids[positions[uuid]] = record_id
                taken.add(record_id)


def remember(tx: Session, book: Book, by_record: Mapping[int, UUID]) -> None:
    """Let each lasting id stand for its record."""
    for part in slices(list(by_record)):
        records = tx.execute(select(Record.id, Record.uuid).where(Record.id.in_(part)))
        rows = [
            {"book_id": book.id, "instance": by_record[record_id], "record_uuid": uuid}
            for record_id, uuid in records
        ]
        if rows:
            tx.execute(upsert(tx, FormEdit).on_conflict_do_nothing(), rows)

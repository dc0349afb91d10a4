"""Storing new records exactly once, however often they are sent."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.errors import InvalidValues, NotFound
from taskbook.services import audit, conflicts, device_time, photos, sign_ins
from taskbook.services.audit import Actor
from taskbook.services.receipts import Batch, Checked, Checker, NewRecord, Receipt, Status
from taskbook.tables import Book, Record, RecordStatus, Revision, SignIn


def get(tx: Session, book: Book, uuid: UUID, for_update: bool = False) -> Record:
    query = select(Record).where(
        Record.book_id == book.id, Record.uuid == uuid, Record.status != RecordStatus.STAGED
    )
    if record := tx.scalar(query.with_for_update() if for_update else query):
        return record
    raise NotFound(f"The book has no record {uuid}.")


def author(sender: Actor, proof: str | None, proven: Mapping[str | None, SignIn]) -> int | None:
    """Credit whoever was signed in when the record was saved, not whoever sends it."""
    return proven[proof].user_id if proof in proven else audit.user_id(sender)


def submit(tx: Session, sender: Actor, book: Book, batch: Batch) -> list[Receipt]:
    """Return a receipt for each record, in order. They hold once `tx` is committed."""
    now, checker = clock.now(), Checker(tx, book)
    receipts: dict[int, Receipt] = {}
    sound: dict[int, tuple[NewRecord, Checked]] = {}
    sent: Sequence[NewRecord | Receipt] = batch.records
    for place, new in enumerate(sent):
        if isinstance(new, Receipt):
            receipts[place] = new
            continue
        try:
            sound[place] = new, checker.check(new)
        except InvalidValues as error:
            receipts[place] = Receipt(id=str(new.id), status="refused", errors=error.problems)

    skew = device_time.skew_seconds(batch.sent_at, now)
    rows: dict[UUID, dict[str, Any]] = {}
    for place, (new, checked) in sound.items():
        # A microsecond apart, records with no time of their own keep the order of their batch.
        received = now - timedelta(microseconds=len(sent) - place)
        rows.setdefault(new.id, _row(sender, book, new, checked, skew, received))
    created = _create(tx, rows)
    earlier = _first_revisions(tx, book, [uuid for uuid in rows if uuid not in created])

    proven = sign_ins.by_proof(tx, (new.proof for new, _ in sound.values()))
    revisions = []
    for place, (new, checked) in sound.items():
        user_id = author(sender, new.proof, proven)
        status: Status
        if new.id in earlier:
            status = conflicts.compare(tx, *earlier[new.id], checked, user_id)
        else:
            record_id, status = created[new.id], "stored"
            earlier[new.id] = record_id, checked.values
            revisions.append(revision_row(record_id, 1, checked, user_id))
            photos.store(tx, record_id, checked.photos)
        receipts[place] = Receipt(id=str(new.id), status=status)
    if revisions:
        tx.connection().execute(insert(Revision), revisions)
        audit.log(tx, sender, "records stored", book.id, count=len(revisions))
    return [receipts[place] for place in range(len(sent))]


def revision_row(
    record_id: int, number: int, checked: Checked, user_id: int | None
) -> dict[str, Any]:
    return {
        "record_id": record_id,
        "number": number,
        "version": checked.version,
        "document": checked.values,
        "user_id": user_id,
    }


def _row(
    sender: Actor, book: Book, new: NewRecord, checked: Checked, skew: float, now: datetime
) -> dict[str, Any]:
    entered_at = device_time.on_server_clock(new.entered_at, skew, now) if new.entered_at else now
    return {
        "book_id": book.id,
        "uuid": new.id,
        "subject": checked.subject or None,
        "reference": checked.reference or None,
        "terminal_id": audit.terminal_id(sender),
        "device_time": new.entered_at,
        "received_at": now,
        "entered_at": entered_at or now,
        "observed_at": checked.observed_at or entered_at or now,
        "timed": entered_at is not None,
        "entry_seconds": new.entry_seconds,
        "shown_run": new.shown_run,
    }


def _create(tx: Session, rows: Mapping[UUID, dict[str, Any]]) -> dict[UUID, int]:
    """Let the unique key say which records are new."""
    if not rows:
        return {}
    new = db.upsert(tx, Record).on_conflict_do_nothing().returning(Record.uuid, Record.id)
    # Overlapping batches deadlock on PostgreSQL unless they take their keys in one order.
    return dict(tx.connection().execute(new, [rows[uuid] for uuid in sorted(rows)]).all())


def _first_revisions(tx: Session, book: Book, uuids: list[UUID]) -> dict[UUID, tuple[int, Any]]:
    """A retry repeats the first revision, whatever corrections have followed it."""
    if not uuids:
        return {}
    first = (
        select(Record.uuid, Record.id, Revision.values)
        .outerjoin(Revision, (Revision.record_id == Record.id) & (Revision.number == 1))
        .where(Record.book_id == book.id, Record.uuid.in_(uuids))
    )
    return {uuid: (record_id, values) for uuid, record_id, values in tx.execute(first)}

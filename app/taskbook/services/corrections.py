"""Changing a stored record: new revisions, sending it back, and reviewing a conflict."""

from typing import Literal
from uuid import UUID, uuid4

from sqlalchemy import delete, exists, func, insert, select
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.errors import Forbidden, Invalid, InvalidValues, NotFound, Problem, WrongState
from taskbook.services import audit, conflicts, photos, records, sign_ins, usable
from taskbook.services.access import Right, Visit
from taskbook.services.panel import verdicts
from taskbook.services.receipts import Checked, Checker, Correction, Entry, Receipt
from taskbook.tables import (
    Book,
    Conflict,
    Record,
    Revision,
    SendBack,
    Source,
    StoredPhoto,
    Terminal,
    User,
    Verdict,
)

# True for a record that waits for its operator.
SENT_BACK = exists().where(SendBack.record_id == Record.id, SendBack.revision == Record.revision)

Choice = Literal["keep", "replace", "both"]


def correct(tx: Session, visit: Visit, uuid: UUID, correction: Correction) -> Receipt:
    """Store a new revision. Safe to repeat, like a new record."""
    record = records.get(tx, visit.book, uuid, for_update=True)
    if not _may_correct(tx, visit, record):
        raise Forbidden("Only an admin may correct a record that someone else entered.")
    try:
        if correction.replaces > record.revision:
            message = f"The record has no revision {correction.replaces}."
            raise InvalidValues([Problem("replaces", "no_revision", message)])
        checked = Checker(tx, visit.book).check(correction, record)
    except InvalidValues as error:
        return Receipt(id=str(uuid), status="refused", errors=error.problems)

    proven = sign_ins.by_proof(tx, [correction.proof])
    user_id = records.author(visit.actor, correction.proof, proven)
    current = tx.get(Revision, (record.id, record.revision))
    if current and correction.replaces == record.revision:
        _revise(tx, visit.book, record, checked, user_id)
        audit.log(tx, visit.actor, "record corrected", record.book_id, record)
        return Receipt(id=str(uuid), status="stored")
    successor = tx.get(Revision, (record.id, correction.replaces + 1))
    stored = successor.values if successor else None
    return Receipt(id=str(uuid), status=conflicts.compare(tx, record.id, stored, checked, user_id))


def _may_correct(tx: Session, visit: Visit, record: Record) -> bool:
    if isinstance(visit.actor, Terminal):
        return record.terminal_id == visit.actor.id
    first = tx.get(Revision, (record.id, 1))
    return visit.may(Right.MANAGE) or (first is not None and first.user_id == visit.actor.id)


def _revise(tx: Session, book: Book, record: Record, checked: Checked, user_id: int | None) -> None:
    previous = tx.get_one(Revision, (record.id, record.revision)).values
    record.revision += 1
    # A subject or reference that came beside the values stays, unless another replaces it.
    if checked.subject or record.subject in previous.values():
        record.subject = checked.subject
    if checked.reference or record.reference in previous.values():
        record.reference = checked.reference
    record.observed_at = checked.observed_at or record.entered_at
    row = records.revision_row(record.id, record.revision, checked, user_id)
    tx.connection().execute(insert(Revision), row)
    photos.store(tx, record.id, checked.photos)
    # Those on retired targets too, which settling does not look at.
    tx.execute(delete(Verdict).where(Verdict.record_id == record.id, Verdict.source != Source.FACT))
    verdicts.settle(tx, book, [record.id])


def count_sent_back(tx: Session, book: Book, user: User) -> int:
    own = usable.where_record(
        SendBack.record_id,
        usable.in_book(book),
        Record.revision == SendBack.revision,
        usable.CURRENT_REVISION,
        Revision.user_id == user.id,
    )
    return tx.execute(select(func.count()).select_from(SendBack).where(own)).scalar_one()


def can_send_back(tx: Session, record: Record) -> bool:
    return bool(record.terminal_id) and not tx.get_one(Terminal, record.terminal_id).revoked_at


def send_back(tx: Session, user: User, book: Book, uuid: UUID, comment: str) -> None:
    """Ask the record's terminal for a correction. Until then the queue passes the record over."""
    record = records.get(tx, book, uuid, for_update=True)
    if not comment:
        raise Invalid("Say what the operator should check.")
    if not can_send_back(tx, record):
        raise WrongState("This record has no terminal to go back to. An admin can correct it.")
    said = {"user_id": user.id, "comment": comment}
    new = db.upsert(tx, SendBack).values(record_id=record.id, revision=record.revision, **said)
    tx.execute(new.on_conflict_do_update(index_elements=["record_id", "revision"], set_=said))
    audit.log(tx, user, "record sent back", book.id, record)


def review(
    tx: Session, user: User, book: Book, uuid: UUID, conflict_id: int, choice: Choice
) -> None:
    """Keep the stored values, replace them by the conflicting ones, or make those a new record."""
    record = records.get(tx, book, uuid, for_update=True)
    conflict = tx.get(Conflict, conflict_id)
    if conflict is None or conflict.record_id != record.id or conflict.reviewed_at:
        raise NotFound("This conflict has been reviewed already.")
    conflict.reviewed_at = clock.now()
    checked = Checker(tx, book).check(
        Entry(version=conflict.version, values=conflict.values), record
    )
    if choice == "replace":
        _revise(tx, book, record, checked, conflict.user_id)
    elif choice == "both":
        twin = Record(
            book_id=book.id,
            uuid=uuid4(),
            subject=checked.subject,
            reference=checked.reference,
            terminal_id=record.terminal_id,
            received_at=conflict.created_at,
            entered_at=conflict.created_at,
            observed_at=checked.observed_at or conflict.created_at,
            timed=False,
        )
        tx.add(twin)
        tx.flush()
        row = records.revision_row(twin.id, 1, checked, conflict.user_id)
        tx.connection().execute(insert(Revision), row)
        stored = tx.scalars(select(StoredPhoto).where(StoredPhoto.record_id == record.id))
        own = {one.digest: one.jpeg for one in stored if one.digest in checked.values.values()}
        photos.store(tx, twin.id, own)
    audit.log(tx, user, "conflict reviewed", book.id, record, choice=choice)

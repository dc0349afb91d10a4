"""Taking in batches of new records exactly once, however often they are sent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.errors import InvalidValues
from taskbook.messages.audit import Action
from taskbook.services.accounts import sign_ins
from taskbook.services.events import audit, changes
from taskbook.services.events.audit import Actor
from taskbook.services.records import conflicts, device_time, files, shown_answers, writer
from taskbook.services.records.receipts import Batch, Checked, Checker, NewRecord, Receipt
from taskbook.services.records.shown_answers import ShownByTarget
from taskbook.services.records.writer import RecordRow
from taskbook.tables import Book, Record, Revision

# The sign-in that each proof was issued at.
SignInsByProof = Mapping[str | None, sign_ins.Proven]


@dataclass(frozen=True)
class Delivery:
    """One request's records."""

    sender: Actor
    book: Book
    batch: Batch


@dataclass(slots=True)
class _Accepted:
    """A record that has passed its checks. Its receipt changes if it turns out not to be new."""

    key: tuple[int, int]  # The book's id, and the record's UUID as a number.
    checked: Checked
    row: RecordRow
    receipt: Receipt
    shown: ShownByTarget | None


def submit(tx: Session, deliveries: Sequence[Delivery]) -> list[list[Receipt]]:
    """Store the records, and return each delivery's receipts. They hold once `tx` is committed."""
    sent = (new for delivery in deliveries for new in delivery.batch.records)
    proven = sign_ins.by_proof(tx, (new.proof for new in sent if isinstance(new, NewRecord)))
    accepted: list[_Accepted] = []
    receipts = [_check(tx, delivery, proven, accepted) for delivery in deliveries]

    # Overlapping batches deadlock on PostgreSQL unless they take their keys in one order.
    accepted.sort(key=lambda record: record.key)
    ids = writer.create(tx, [record.row for record in accepted])
    not_new = [record for record, id_ in zip(accepted, ids, strict=True) if id_ is None]
    if not_new:
        _compare_with_stored(tx, not_new)
    _start_histories(tx, deliveries, accepted, ids)

    stored = [
        (delivery.sender, delivery.book.id, {"count": count})
        for delivery, its_receipts in zip(deliveries, receipts, strict=True)
        if (count := sum(receipt.status == "stored" for receipt in its_receipts))
    ]
    audit.log_many(tx, Action.RECORDS_STORED, stored)
    return receipts


def submit_checked(
    tx: Session, sender: Actor, book: Book, new: NewRecord, checked: Checked
) -> int | None:
    """Store one record that the caller has checked. Return its id, or None if it is not new."""
    delivery = Delivery(sender, book, Batch(records=[new]))
    [record_id] = writer.create(tx, [_row(delivery, new, checked, {}, clock.now(), skew=0)])
    if record_id:
        audit.log(tx, sender, Action.RECORDS_STORED, book.id, count=1)
    return record_id


def author(
    sender: Actor, proof: str | None, proven: SignInsByProof, saved_at: datetime
) -> int | None:
    """Return the user who was signed in when the record was saved, or else the one who sends it."""
    if proof in proven and proven[proof].credits(saved_at):
        return proven[proof].user_id
    return audit.user_id(sender)


def _check(
    tx: Session, delivery: Delivery, proven: SignInsByProof, accepted: list[_Accepted]
) -> list[Receipt]:
    """Return the delivery's receipts, and add the records that pass to `accepted`."""
    now = clock.now()
    checker = Checker(tx, delivery.book)
    skew = device_time.skew_seconds(delivery.batch.sent_at, now)
    # A malformed record has become its receipt already.
    sent: Sequence[NewRecord | Receipt] = delivery.batch.records
    receipts = []
    for position, new in enumerate(sent):
        if isinstance(new, Receipt):
            receipts.append(new)
            continue
        try:
            checked = checker.check(new)
        except InvalidValues as error:
            receipts.append(Receipt(id=str(new.id), status="refused", errors=error.problems))
            continue
        # A microsecond apart, records with no time of their own keep the order of their batch.
        received_at = now - (len(sent) - position) * timedelta.resolution
        row = _row(delivery, new, checked, proven, received_at, skew)
        receipt = Receipt(id=str(new.id), status="stored", warnings=checked.unreadable or None)
        receipts.append(receipt)
        accepted.append(_Accepted((row.book_id, new.id.int), checked, row, receipt, new.shown))
    return receipts


def _row(
    delivery: Delivery,
    new: NewRecord,
    checked: Checked,
    proven: SignInsByProof,
    received_at: datetime,
    skew: float,
) -> RecordRow:
    believed: datetime | None = received_at
    if new.entered_at:
        believed = device_time.on_server_clock(new.entered_at, skew, received_at)
    entered_at = believed or received_at
    return RecordRow(
        book_id=delivery.book.id,
        uuid=new.id,
        version=checked.version,
        values=checked.values,
        user_id=author(delivery.sender, new.proof, proven, entered_at),
        received_at=received_at,
        entered_at=entered_at,
        observed_at=checked.observed_at or entered_at,
        subject=checked.subject or None,
        reference=checked.reference or None,
        terminal_id=audit.terminal_id(delivery.sender),
        device_time=new.entered_at,
        timed=believed is not None,
        entry_seconds=new.entry_seconds,
        shown_run=new.shown_run,
        photos=checked.photos,
    )


def _start_histories(
    tx: Session,
    deliveries: Sequence[Delivery],
    records: Sequence[_Accepted],
    ids: Sequence[int | None],
) -> None:
    """Keep the new records' files and shown answers, and list the records for their terminals."""
    created = {id_: record for id_, record in zip(ids, records, strict=True) if id_}
    shown_answers.keep(tx, {id_: record.shown for id_, record in created.items() if record.shown})
    replying = {delivery.book.id for delivery in deliveries if delivery.book.policy.replies}
    for record_id, record in created.items():
        if record.checked.files:
            files.store(tx, record_id, record.checked.files)
        if record.row.book_id in replying:
            changes.note_records(tx, record.row.book_id, [record_id])


def _compare_with_stored(tx: Session, records: Sequence[_Accepted]) -> None:
    """Tell retries from conflicts. A retry repeats revision 1, whatever has corrected it since."""
    first_revisions = (
        select(Record.book_id, Record.uuid, Record.id, Revision.values)
        .outerjoin(Revision, (Revision.record_id == Record.id) & (Revision.number == 1))
        .where(Record.book_id.in_({record.row.book_id for record in records}))
        .where(Record.uuid.in_({record.row.uuid for record in records}))
    )
    stored = {
        (book_id, uuid.int): (record_id, values)
        for book_id, uuid, record_id, values in tx.execute(first_revisions)
    }
    for record in records:
        record_id, values = stored[record.key]
        record.receipt.status = conflicts.compare(
            tx, record_id, values, record.checked, record.row.user_id
        )

"""Correcting a stored record: once however often it is sent, and undoing nobody else's change."""

from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.errors import Forbidden, InvalidValues
from taskbook.messages.audit import Action
from taskbook.services.accounts import sign_ins
from taskbook.services.books import books, displaced
from taskbook.services.books.access import Right, Visit
from taskbook.services.editing import bases, merging, revising
from taskbook.services.editing.bases import Base
from taskbook.services.editing.merging import Merged, Names
from taskbook.services.editing.revising import Update
from taskbook.services.events import audit, changes
from taskbook.services.labels import waiting
from taskbook.services.records import (
    conflicts,
    device_time,
    files,
    intake,
    lookup,
    send_backs,
    shown_answers,
)
from taskbook.services.records.receipts import Checked, Checker, Correction, Receipt, Status
from taskbook.services.records.shown_answers import ShownByTarget
from taskbook.spec import Spec
from taskbook.spec.values import value_of
from taskbook.tables import Book, Record, Revision, TakenCorrection, Terminal


@dataclass(frozen=True)
class Change:
    """A checked correction."""

    replaces: int
    base: Base
    checked: Checked
    names: Names
    user_id: int | None
    saved_at: datetime | None = None  # By its device's clock.
    needs_review: bool = False  # True if its sender may only propose it.
    missed_request: bool = False  # True if the record was sent back, and its sender did not know.
    shown: ShownByTarget | None = None


def correct(
    tx: Session, visit: Visit, uuid: UUID, correction: Correction, is_vouched_for: bool = False
) -> Receipt:
    """Store a correction, and return its receipt. Safe to repeat, like a new record.

    An admin vouches for the corrections in a rescue file, whichever terminal entered their records.
    """
    record = lock(tx, visit.book, uuid)
    sender = visit.actor
    needs_review = not is_vouched_for and not may_correct(tx, visit, record)
    if needs_review and not _may_propose(tx, visit, record):
        raise Forbidden("Only an admin may correct a record that someone else entered.")
    try:
        base = bases.across_restore(tx, sender, record, correction) or bases.find(
            tx, sender, record, correction.replaces, correction.follows_own
        )
        stored = base.revision.values if base else None
        checked = Checker(tx, visit.book).check(correction, record, stored)
    except InvalidValues as error:
        return Receipt(id=str(uuid), status="refused", errors=error.problems)
    if base is None:
        return Receipt(id=str(uuid), status="repeated")
    if isinstance(sender, Terminal) and correction.follows_own is None:
        base = bases.in_doubt(tx, sender, record, correction.replaces, base, checked.values)

    saved_at = _saved_at(visit, correction)
    change = Change(
        replaces=correction.replaces,
        base=base,
        checked=checked,
        names=Names(correction.subject or None, correction.reference or None),
        user_id=_author(tx, visit, correction.proof, saved_at),
        saved_at=correction.entered_at,
        needs_review=needs_review,
        missed_request=send_backs.is_unseen(tx, record, correction.answers, saved_at),
        shown=correction.shown,
    )
    status = store(tx, visit, record, change)
    return Receipt(id=str(uuid), status=status, warnings=checked.unreadable or None)


def lock(tx: Session, book: Book, uuid: UUID) -> Record:
    """Return a record, locked so that it can be revised."""
    waiting.lock(tx, book)
    return lookup.get(tx, book, uuid, for_update=True)


def store(tx: Session, visit: Visit, record: Record, change: Change) -> Status:
    """Merge a correction into the record, and keep as a conflict what someone else changed too.

    It is "repeated" if it changes nothing, or is a retry.
    """
    sent = change.checked.values
    saved_by = change.saved_at.isoformat() if change.saved_at else change.user_id
    digest = bases.digest_of([change.replaces, sent, change.names, saved_by])
    taken = tx.scalar(select(TakenCorrection).filter_by(record_id=record.id, digest=digest))
    if taken is None:
        if bases.was_stored_unnoted(tx, record, change.replaces, sent, change.user_id):
            return "repeated"
        return _take(tx, visit, record, change, digest)
    if taken.conflicted:
        return "conflict"
    # With no time to tell it by, this may be the answer to a new request to check the record.
    if not (change.saved_at or change.missed_request) and change.replaces == record.revision:
        send_backs.confirm(tx, record)
    return "repeated"


def _take(tx: Session, visit: Visit, record: Record, change: Change, digest: str) -> Status:
    """Store a correction that has not come before, and remember it by this digest."""
    book = visit.book
    checked = change.checked
    spec = books.spec_at(tx, book, checked.version) or book.spec
    current = tx.get_one(Revision, (record.id, record.revision))
    merged = merging.merge(tx, book, spec, record, change.base, checked.values, change.names)
    if change.needs_review:
        merged = _only_proposed(spec, merged, current, change.names)
    version = max(checked.version, current.version)
    update = Update(
        record.id, merged.values, version, photos=checked.photos, **merged.names._asdict()
    )
    answers = not change.missed_request
    is_revised = bool(revising.revise(tx, book, [update], change.user_id, answers_requests=answers))
    if is_revised:
        files.store(tx, record.id, checked.files)
        audit.log(tx, visit.actor, Action.RECORD_CORRECTED, record.book_id, record)
    if change.shown and not change.needs_review:
        shown_answers.keep(tx, {record.id: change.shown})
        changes.note_records(tx, book.id, [record.id])
    if merged.has_conflict:
        other = _other_side(spec, merged, replace(checked, version=version))
        conflicts.keep_fields(tx, record.id, other, merged.contested_keys, change.user_id, digest)
    elif answers and not is_revised and change.replaces >= current.number:
        send_backs.confirm(tx, record)

    doubts = dict.fromkeys(merged.contested_keys, bases.IN_DOUBT)
    tx.add(
        TakenCorrection(
            record_id=record.id,
            digest=digest,
            sender_id=bases.sender_id(visit.actor),
            replaces=change.replaces,
            base_revision=change.base.revision.number,
            left_at=current.number + 1 if is_revised else current.number,
            digests=bases.digests_of(checked.values) | doubts,
            conflicted=merged.has_conflict,
        )
    )
    if merged.has_conflict:
        return "conflict"
    return "stored" if is_revised else "repeated"


def _only_proposed(spec: Spec, merged: Merged, current: Revision, names: Names) -> Merged:
    """Return a merge in which the record stands, and every change is left for review."""
    keys = [
        key
        for key in spec.entered
        if key in merged.contested_keys or merged.values.get(key) != current.values.get(key)
    ]
    return Merged(current.values, Names(), keys, names)


def _other_side(spec: Spec, merged: Merged, sent: Checked) -> Checked:
    """Return the merged record with the sender's side of the conflict, and only the names in it."""
    contested = merging.overlay({}, sent.values, merged.contested_keys)
    subject, reference = merged.contested_names
    return replace(
        sent,
        values=merging.overlay(merged.values, sent.values, merged.contested_keys),
        subject=value_of(spec.subject_field, contested) if subject is None else subject,
        reference=value_of(spec.reference_field, contested) if reference is None else reference,
    )


def _saved_at(visit: Visit, correction: Correction) -> datetime | None:
    """Return when a correction was saved, by the server's clock, if that can be known."""
    if correction.entered_at is None:
        return None
    skew = device_time.known_skew(visit.actor)
    return device_time.on_server_clock(correction.entered_at, skew, clock.now())


def _author(tx: Session, visit: Visit, proof: str | None, saved_at: datetime | None) -> int | None:
    proven = sign_ins.by_proof(tx, [proof])
    return intake.author(visit.actor, proof, proven, saved_at or clock.now())


def may_correct(tx: Session, visit: Visit, record: Record) -> bool:
    """Return True if the record is the sender's own, or the sender is an admin."""
    if isinstance(visit.actor, Terminal):
        origin = tx.get(Terminal, record.terminal_id) if record.terminal_id else None
        if origin is None:
            return False
        is_its_own = visit.actor.id in (origin.id, origin.successor_id)
        return is_its_own or displaced.once_held(tx, visit.actor, origin, record)
    first = tx.get(Revision, (record.id, 1))
    return visit.may(Right.MANAGE) or (first is not None and first.user_id == visit.actor.id)


def _may_propose(tx: Session, visit: Visit, record: Record) -> bool:
    """Return True if the sender may be the record's revoked device, though it cannot prove it."""
    if not isinstance(visit.actor, Terminal) or record.terminal_id is None:
        return False
    return tx.get_one(Terminal, record.terminal_id).revoked_at is not None

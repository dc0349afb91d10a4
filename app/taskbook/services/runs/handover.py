"""Letting the model take over: the switch, what stops it, and how it stands.

`routing` sorts the records, `spot_checks` is the audit, and `books.kept` hides what is kept.
"""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.db import Database
from taskbook.errors import WrongState
from taskbook.messages import Message
from taskbook.messages.audit import Action
from taskbook.messages.takeover import (
    AuditFailed,
    NoModelServes,
    NothingSureEnough,
    ServingModelDecayed,
    TakeoverStopped,
)
from taskbook.services.books import books, kept, usable
from taskbook.services.books.access import Visit
from taskbook.services.events import alerts, audit
from taskbook.services.records import lookup
from taskbook.services.runs import serving, spot_checks, sureness
from taskbook.tables import Book, Handover, Record, Takeover

NOTE_LIFE_EVERY = timedelta(seconds=30)


@dataclass(frozen=True)
class Status:
    is_on: bool
    is_possible: bool  # The serving model can take something over.
    stopped_by: Message | None = None  # Why it is suspended, or why the audit turned it off.
    failures: int = 0
    kept: int = 0
    unsorted: int = 0  # Open records that have yet to be put through the model.
    audited: int = 0  # Since the audit last failed.
    errors: int = 0
    awaiting_audit: int = 0


class _Finding(NamedTuple):
    """How the book's `Takeover` should stand."""

    terms: str | None = None
    stopped_by: Message | None = None


def status(tx: Session, book: Book) -> Status:
    """Return whether the model is taking over, what it keeps, and how its audit stands."""
    state = tx.get(Takeover, book.id)
    bar = sureness.bar(tx, book)
    if state is None:
        return Status(book.policy.take_over, is_possible=bar is not None)
    done = spot_checks.checks(tx, book, state)
    return Status(
        is_on=book.policy.take_over,
        is_possible=bar is not None,
        stopped_by=state.stopped_by,
        failures=state.failures,
        kept=kept.count(tx, book),
        unsorted=kept.count_unsorted(tx, book),
        audited=len(done),
        errors=sum(check.is_wrong for check in done),
        awaiting_audit=spot_checks.count_waiting(tx, book, state),
    )


def share_for_experts(tx: Session, book: Book) -> float:
    """Return the share of new records that will reach the experts: 1 unless the model keeps any."""
    bar = sureness.bar(tx, book) if kept.is_running(tx, book) else None
    return 1 - bar.share * (1 - book.policy.audit_percent / 100) if bar else 1.0


def turn_on(database: Database, visit: Visit, audit_percent: int, failures_seen: int) -> bool:
    """Let the model take over, or refuse if it cannot. Return False if the audit stops it at once.

    `failures_seen` is from the admin's page, lest an old one overrule an audit unawares.
    """
    with database.read() as tx:
        is_possible = sureness.bar(tx, visit.book) is not None
    with database.write() as tx:
        book = books.locked(tx, visit.book)
        state = tx.get(Takeover, book.id)
        if state and state.failures != failures_seen:
            raise WrongState(
                "The audit has failed since this page was opened, so nothing was changed. "
                "Read why below before you turn it on again."
            )
        if not is_possible:
            raise WrongState(
                "No model can be shown to keep to the accepted error rate, so nothing was changed. "
                "Accept more errors, or wait for a model that has learnt from more records."
            )
        settings = {"take_over": True, "audit_percent": audit_percent}
        books.store_policy(tx, visit.user, book, settings)
    review(database, book.id)
    with database.read() as tx:
        return kept.is_running(tx, tx.get_one(Book, book.id))


def set_audit(tx: Session, visit: Visit, audit_percent: int) -> None:
    """Change the share of later records that is drawn. It leaves the switch as it is."""
    books.store_policy(tx, visit.user, visit.book, {"audit_percent": audit_percent})


def turn_off(tx: Session, visit: Visit) -> None:
    """Give the experts every record again. A repeat changes nothing."""
    book = books.locked(tx, visit.book)
    if book.policy.take_over:
        books.store_policy(tx, visit.user, book, {"take_over": False})
        _bring_in_line(tx, book, _Finding())


def send_to_experts(tx: Session, visit: Visit, uuid: UUID) -> None:
    """Put a kept record in the experts' queue. A repeat changes nothing."""
    book = visit.book
    record = lookup.get(tx, book, uuid, for_update=True)
    row = tx.get(Handover, record.id)
    if row and row.sent_at:
        return
    if row is None or not tx.scalar(
        select(Record.id).filter_by(id=record.id).where(usable.to_judge(book))
    ):
        raise WrongState("The model does not keep this record, so nothing was changed.")
    kept.send_to_experts(tx, book, [record.id])
    audit.log(tx, visit.user, Action.SENT_TO_EXPERTS, book.id, record)


def review(database: Database, book_id: int) -> None:
    """Start, stop or resume the takeover as the policy, the model and the audit now require."""
    while True:
        # A long audit is slow to go through, so no writer waits for that.
        with database.read() as tx:
            book = tx.get_one(Book, book_id)
            state = _state_of(tx, book)
            found = _find(tx, book, state) if book.policy.take_over else _Finding()
        if _is_in_line(book, state, found):
            return
        with database.write() as tx:
            now = books.locked(tx, book)
            if _grounds(now, _state_of(tx, now)) == _grounds(book, state):
                _bring_in_line(tx, now, found)
                return


def note_life(database: Database, except_in: Collection[int] = ()) -> None:
    """Note that a worker routes new records wherever the model has taken over, but these books."""
    is_routed = Takeover.terms.is_not(None) & Takeover.book_id.not_in(except_in)
    with database.read() as tx:
        if tx.scalar(select(Takeover.book_id).where(is_routed).limit(1)) is None:
            return
    with database.write() as tx:
        tx.execute(update(Takeover).where(is_routed).values(checked_at=clock.now()))


def terms_of(book: Book, run_id: int, failures: int) -> str:
    """Return a digest of all that decides what the model says of a record, and how surely."""
    standards = [(each.target.key, each.within, each.costs) for each in sureness.standards_of(book)]
    rests_on = [run_id, failures, book.version, book.policy.accepted_error, standards]
    return hashlib.sha256(json.dumps(rests_on, sort_keys=True).encode()).hexdigest()[:16]


def _state_of(tx: Session, book: Book) -> Takeover:
    """Return the book's row, or a stand-in if its model has never taken over."""
    return tx.get(Takeover, book.id) or Takeover(book_id=book.id, failures=0, stops=0)


def _grounds(book: Book, state: Takeover) -> tuple[object, ...]:
    """Return what an admin or another worker may have changed since a finding was made."""
    return book.policy, book.version, state.terms, state.stops, state.on_since


def _is_in_line(book: Book, state: Takeover, found: _Finding) -> bool:
    if book.policy.take_over != (state.on_since is not None):
        return False
    if not book.policy.take_over:
        return True
    return found.terms == state.terms and type(found.stopped_by) is type(state.stopped_by)


def _find(tx: Session, book: Book, state: Takeover) -> _Finding:
    done = spot_checks.checks(tx, book, state)
    if failure := spot_checks.failure(done):
        return _Finding(stopped_by=failure)
    served = serving.find(tx, book)
    if served is None:
        return _Finding(stopped_by=NoModelServes())
    if served.decay:
        return _Finding(stopped_by=ServingModelDecayed(run=serving.number_of(tx, served.run_id)))
    if sureness.bar(tx, book) is None:
        return _Finding(stopped_by=NothingSureEnough(run=serving.number_of(tx, served.run_id)))
    if neglect := spot_checks.neglect(tx, book, state, done):
        return _Finding(stopped_by=neglect)
    return _Finding(terms=terms_of(book, served.run_id, state.failures))


def _bring_in_line(tx: Session, book: Book, found: _Finding) -> None:
    """Store how the takeover of a locked book stands, and raise an alert if it has stopped."""
    tx.execute(db.upsert(tx, Takeover).values(book_id=book.id).on_conflict_do_nothing())
    state = tx.get_one(Takeover, book.id, populate_existing=True)
    if not book.policy.take_over:
        if state.on_since:
            state.on_since = state.terms = state.stopped_by = None
        return
    was_suspended = state.on_since is not None and state.stopped_by is not None
    state.on_since = state.on_since or clock.now()
    state.terms, state.stopped_by = found
    state.checked_at = clock.now()
    has_failed = isinstance(state.stopped_by, AuditFailed)
    if has_failed:
        state.failures += 1
        state.on_since = None
        books.store_policy(tx, None, book, {"take_over": False})
    if state.stopped_by and (has_failed or not was_suspended):
        state.stops += 1
        alerts.add(tx, book.id, TakeoverStopped(stop=state.stops, cause=state.stopped_by))

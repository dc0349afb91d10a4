"""Sending a record back to its terminal for a correction."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from sqlalchemy import and_, exists, func, or_, select, update
from sqlalchemy.orm import Session, aliased

from taskbook import clock, db
from taskbook.errors import Invalid, WrongState
from taskbook.messages.audit import Action
from taskbook.services.accounts import tokens
from taskbook.services.books import usable
from taskbook.services.events import audit, changes
from taskbook.services.records import lookup
from taskbook.tables import Book, Record, Revision, SendBack, SentForm, Terminal, User

# Joins a record to the request that it has not answered yet.
UNANSWERED = and_(
    SendBack.record_id == Record.id,
    SendBack.revision == Record.revision,
    SendBack.confirmed_at.is_(None),
)
_SUCCESSOR = aliased(Terminal)
# True for a record whose device is still enrolled, as the terminal that entered it or a later one.
_HAS_DEVICE = (
    select(Terminal.id)
    .outerjoin(_SUCCESSOR, _SUCCESSOR.id == Terminal.successor_id)
    .where(
        Terminal.id == Record.terminal_id,
        or_(
            Terminal.revoked_at.is_(None),
            and_(_SUCCESSOR.id.is_not(None), _SUCCESSOR.revoked_at.is_(None)),
        ),
    )
    .correlate(Record)
    .exists()
)
# True for a record that waits for its operator. If its device is gone, it is the experts'.
SENT_BACK = and_(exists().where(UNANSWERED), _HAS_DEVICE)


def count_for(tx: Session, book: Book, user: User) -> int:
    """Return how many records that the user entered or corrected wait for a correction."""
    is_users = exists().where(Revision.record_id == Record.id, Revision.user_id == user.id)
    waits_for_user = usable.where_record(
        SendBack.record_id, usable.in_book(book), UNANSWERED, _HAS_DEVICE, is_users
    )
    return tx.execute(select(func.count()).select_from(SendBack).where(waits_for_user)).scalar_one()


def counts_by_terminal(tx: Session, book: Book) -> dict[int, int]:
    """Return how many records wait for a correction on each terminal, by its id."""
    holder = func.coalesce(Terminal.successor_id, Terminal.id)
    ever_sent_back = Record.id.in_(select(SendBack.record_id).correlate(None))
    counts = (
        select(holder, func.count())
        .select_from(SendBack)
        .join(Record, UNANSWERED)
        .join(Terminal, Terminal.id == Record.terminal_id)
        .where(usable.among(ever_sent_back, usable.in_book(book)), _HAS_DEVICE)
        .group_by(holder)
    )
    return dict(tx.execute(counts).all())


def request_name(comment: str, created_at: datetime) -> str:
    """Return the name by which a terminal says which request it has seen."""
    return tokens.digest(f"{created_at.timestamp()} {comment}")[:16]


def is_unseen(tx: Session, record: Record, answers: str | None, saved_at: datetime | None) -> bool:
    """Return True if the record has an open request that a correction's sender had not seen.

    `answers` is the name of the one that they saw. If they do not say, the time of saving tells.
    """
    request = tx.get(SendBack, (record.id, record.revision))
    if request is None or request.confirmed_at:
        return False
    if answers is not None:
        return answers != request_name(request.comment, request.created_at)
    return saved_at is not None and saved_at < request.created_at


def keep_open(tx: Session, record_ids: Collection[int]) -> None:
    """Move open requests on to the revisions just made of their records, which did not answer."""
    current = select(Record.revision).where(Record.id == SendBack.record_id).scalar_subquery()
    moving = update(SendBack).where(
        db.one_of(tx, SendBack.record_id, record_ids),
        SendBack.revision == current - 1,
        SendBack.confirmed_at.is_(None),
    )
    tx.execute(moving.values(revision=current), execution_options=db.UNSYNCHRONISED)


def confirm(tx: Session, record: Record) -> None:
    """Answer any request to check the record: it was saved again just as it is."""
    request = tx.get(SendBack, (record.id, record.revision))
    if request and not request.confirmed_at:
        request.confirmed_at = clock.now()
        changes.note(tx, record.book_id)


def is_possible(tx: Session, record: Record) -> bool:
    """Return True if the record is in the book, and its terminal can still correct it."""
    if record.status not in usable.SHOWN:
        return False
    if tx.scalar(select(exists().where(SentForm.record_id == record.id))):
        return False  # Collect would never hear of it.
    return tx.scalar(select(Record.id).where(Record.id == record.id, _HAS_DEVICE)) is not None


def add(
    tx: Session, user: User, book: Book, uuid: UUID, comment: str, revision: int | None = None
) -> None:
    """Ask the record's terminal for a correction. Until then the queue passes the record over.

    `revision` is the one that the user was looking at.
    """
    record = lookup.get(tx, book, uuid, for_update=True)
    if not comment:
        raise Invalid("Say what the operator should check.")
    if record.status not in usable.SHOWN:
        raise WrongState("This record has been withdrawn, so it was not sent back.")
    if not is_possible(tx, record):
        raise WrongState("This record has no terminal to go back to. An admin can correct it.")
    if revision not in (None, record.revision):
        raise WrongState(
            "The record was corrected meanwhile, so it was not sent back. Look at it again."
        )
    earlier = tx.get(SendBack, (record.id, record.revision))
    if earlier and not earlier.confirmed_at and earlier.comment == comment:
        return
    request = {
        "user_id": user.id,
        "comment": comment,
        "created_at": clock.now(),
        "confirmed_at": None,
    }
    new = db.upsert(tx, SendBack).values(record_id=record.id, revision=record.revision, **request)
    tx.execute(new.on_conflict_do_update(index_elements=["record_id", "revision"], set_=request))
    audit.log(tx, user, Action.RECORD_SENT_BACK, book.id, record)

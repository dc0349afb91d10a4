"""Which of the records in an expert's queue they judge next."""

from collections.abc import Iterator

from sqlalchemy import (
    ColumnElement,
    Select,
    and_,
    case,
    delete,
    exists,
    func,
    literal,
    or_,
    select,
)
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database
from taskbook.services.books import kept, usable
from taskbook.services.books.usable import STANDING
from taskbook.services.jobs import analyses
from taskbook.services.labels import deciding, filters, parts, queue, rules
from taskbook.services.labels.order import Order
from taskbook.services.labels.parts import Given
from taskbook.services.labels.verdicts import VOTE
from taskbook.tables import (
    Book,
    Claim,
    Label,
    Question,
    Record,
    Source,
    User,
)


def claim_next(database: Database, book: Book, user: User) -> Record | None:
    """Return the record that the expert holds, or claim another. None if no record is free.

    Only those that pass the expert's filter are offered. The search can walk the whole queue, so it
    holds no lock, and is made again if someone else takes its record first.
    """
    while True:
        with database.read() as tx:
            given = parts.given(tx, book)
            waiting = _waiting(tx, book, user, given)
            if held := _held_by(tx, user, waiting):
                return held
            free = waiting & _has_room(book, user, given)
            found = _first_to_offer(tx, book, free, given.get(user.id))
        if found is None:
            return None
        with database.write() as tx:
            queue.lock(tx, book)
            tx.execute(delete(Claim).where(Claim.expires_at <= clock.now()))
            if held := _held_by(tx, user, waiting):
                return held
            if record := _first_among(tx, select(literal(found.id)), free):
                queue.claim(tx, user, record)
                return record


def likely_after(tx: Session, book: Book, user: User, record: Record) -> Record | None:
    """Return the record that the expert would be offered after this one, without claiming it."""
    others = free_or_held(tx, book, user) & (Record.id != record.id)
    own_part = parts.given(tx, book).get(user.id)
    return _held_by(tx, user, others) or _first_to_offer(tx, book, others, own_part)


def free_or_held(tx: Session, book: Book, user: User) -> ColumnElement[bool]:
    """Match the records in the expert's filtered queue that they hold, or could claim."""
    given = parts.given(tx, book)
    is_theirs = Record.id.in_(_claimed_by(user)) | _has_room(book, user, given)
    return _waiting(tx, book, user, given) & is_theirs


def _waiting(tx: Session, book: Book, user: User, given: Given) -> ColumnElement[bool]:
    chosen = filters.matching(tx, book, filters.chosen_by(tx, book, user))
    return chosen & queue.awaits(book, user, given)


def _claimed_by(user: User) -> Select[int]:
    return select(Claim.record_id).where(Claim.user_id == user.id, Claim.expires_at > clock.now())


def _held_by(tx: Session, user: User, waiting: ColumnElement[bool]) -> Record | None:
    return _first_among(tx, _claimed_by(user), waiting)


def _first_to_offer(
    tx: Session, book: Book, free: ColumnElement[bool], own_part: ColumnElement[bool] | None
) -> Record | None:
    """Return a `free` question, as someone waits for it, else one of the expert's part, or any."""
    record = _first_among(tx, select(Question.record_id).filter_by(withdrawn_at=None), free)
    if record is None and own_part is not None:
        record = _most_urgent(tx, book, own_part & free)
    return record or _most_urgent(tx, book, free)


def _first_among(
    tx: Session, few_ids: Select[int], condition: ColumnElement[bool]
) -> Record | None:
    """Return the oldest of a few records that meets a condition."""
    meeting = select(Record).where(usable.among(Record.id.in_(few_ids), condition))
    return tx.scalar(meeting.order_by(Record.entered_at).limit(1))


def _most_urgent(tx: Session, book: Book, free: ColumnElement[bool]) -> Record | None:
    """Return the first of the `free` records in the queue's order."""
    first = select(Record).where(free).limit(1)
    oldest = tx.scalar(first.order_by(Record.entered_at))
    if oldest is None:
        return None
    by_priority = filter(None, map(tx.scalar, _by_priority(tx, book, first)))
    return _with_panel_begun(tx, book, free) or next(by_priority, oldest)


def _with_panel_begun(tx: Session, book: Book, free: ColumnElement[bool]) -> Record | None:
    """Return a `free` record with some votes, which are worth nothing until the rest are in."""
    if book.policy.quorum == 1 and len(queue.judged_targets(book)) == 1:
        return None
    has_label = exists().where(Label.record_id == Record.id, Label.source == Source.EXPERT)
    labelled = select(Record.id).where(Record.book_id == book.id, usable.OPEN, has_label)
    return _first_among(tx, labelled.correlate(None), exists().where(VOTE) & free)


def _by_priority(tx: Session, book: Book, free: Select[Record]) -> Iterator[Select[Record]]:
    """Yield the groups of `free` records that go before the oldest, the most urgent first."""
    if rules.share_of_verdicts(tx, book).excess:
        # UUIDs are random, so the review is a fair sample.
        yield free.where(Record.id.in_(rules.to_review(tx, book))).order_by(Record.uuid)
    if book.policy.take_over:
        # Sure or not, so that the audit is never starved, and its records cannot be told.
        yield free.where(kept.IS_DRAWN).order_by(Record.entered_at)
    order = analyses.read(tx, book, Order)
    if order and order.record_ids:
        ranks = {record_id: rank for rank, record_id in enumerate(order.record_ids)}
        yield free.where(Record.id.in_(order.record_ids)).order_by(case(ranks, value=Record.id))


def _has_room(book: Book, user: User, given: Given) -> ColumnElement[bool]:
    """Match the records that nobody holds, or that need more votes than their holders give.

    The seat of an expert who was given the record counts as held.
    """
    its_claim = and_(Claim.record_id == Record.id, Claim.expires_at > clock.now())
    holders = select(func.count()).where(its_claim).scalar_subquery()
    voters = select(func.count(Label.user_id.distinct())).where(VOTE).scalar_subquery()
    seats_kept = queue.how_many(
        and_(
            is_given,
            ~exists().where(its_claim, Claim.user_id == other),
            ~exists().where(STANDING, Label.user_id == other),
        )
        for other, is_given in given.items()
        if other != user.id
    )
    return or_(holders == 0, holders + voters + seats_kept < deciding.fewest_votes(book.policy))

"""Which open records wait for an expert, and the claims by which experts hold them."""

from collections.abc import Iterable
from datetime import timedelta

from sqlalchemy import (
    ColumnElement,
    SQLColumnExpression,
    and_,
    case,
    delete,
    exists,
    false,
    func,
    literal,
    or_,
    select,
    true,
)
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.services.books import kept, usable
from taskbook.services.books.usable import STANDING
from taskbook.services.labels import deciding, filters, parts
from taskbook.services.labels.filters import Criteria
from taskbook.services.labels.parts import Given
from taskbook.services.labels.verdicts import VOTE
from taskbook.services.records.send_backs import SENT_BACK
from taskbook.spec import Target
from taskbook.tables import (
    Book,
    Claim,
    Dispute,
    Label,
    Record,
    Source,
    User,
    Verdict,
)

CLAIM_LASTS = timedelta(minutes=10)
# Counting a longer queue would slow every page, and tell nobody more.
MOST_COUNTED = 1000


def judged_targets(book: Book) -> list[Target]:
    """Return the targets that experts judge. The others wait for facts."""
    keys = kept.judged_keys(book)
    return [target for target in book.spec.targets if target.key in keys]


def count_waiting(
    tx: Session,
    book: Book,
    user: User,
    most: int | None = None,
    criteria: Criteria = filters.EVERYTHING,
) -> int:
    """Return how many matching records wait for this expert, counting no further than `most`."""
    waiting = awaits(book, user, parts.given(tx, book))
    return _count(tx, filters.matching(tx, book, criteria) & waiting, most)


def count_kept_for_others(tx: Session, book: Book, user: User, most: int) -> int:
    """Return how many records only others' parts keep from this expert, up to `most`."""
    given = parts.given(tx, book)
    if not given.keys() - {user.id}:
        return 0
    return _count(tx, awaits(book, user, {}) & ~_needs_any_vote(book, user, given), most)


def _count(tx: Session, condition: ColumnElement[bool], most: int | None) -> int:
    records = select(Record.id).where(condition).limit(most).subquery()
    return tx.execute(select(func.count()).select_from(records)).scalar_one()


def lock(tx: Session, book: Book) -> None:
    """Take turns with others who claim a record. Call it before locking any record."""
    db.lock(tx, f"queue {book.id}")


def claim(tx: Session, user: User, *records: Record) -> None:
    """Hold records for an expert, in place of any that they held."""
    tx.execute(delete(Claim).where(Claim.user_id == user.id))
    until = clock.now() + CLAIM_LASTS
    tx.add_all(Claim(record_id=record.id, user_id=user.id, expires_at=until) for record in records)


def set_filter(tx: Session, book: Book, user: User, criteria: Criteria) -> None:
    """Filter the expert's queue, and leave the record that they hold to others if it is outside."""
    filters.choose(tx, book, user, criteria)
    is_inside = usable.where_record(Claim.record_id, filters.matching(tx, book, criteria))
    tx.execute(delete(Claim).where(Claim.user_id == user.id, ~is_inside))


def awaits(book: Book, user: User, given: Given) -> ColumnElement[bool]:
    """Match the records in this expert's queue."""
    needs_them = _needs_any_vote(book, user, given)
    return and_(usable.to_judge(book), ~kept.from_experts(book), needs_them, ~SENT_BACK)


def wants_vote(book: Book, user: User) -> ColumnElement[bool]:
    """Match the records that are worth judging, and could use this expert's vote on some target.

    Those in others' parts or kept by the model are among them, as they may yet come to this expert.
    """
    return usable.to_judge(book) & _needs_any_vote(book, user, {})


def _needs_any_vote(book: Book, user: User, given: Given) -> ColumnElement[bool]:
    by_target = (
        _has_a_seat(book, target, user, given) & needs_vote(target, user)
        for target in judged_targets(book)
    )
    return or_(false(), *by_target)


def _has_a_seat(book: Book, target: Target, user: User, given: Given) -> ColumnElement[bool]:
    """Match the records on which others' parts leave this expert a vote.

    A seat is kept only for an expert who has yet to answer, and so has the record in their queue.
    """
    others = given.keys() - {user.id}
    if not others:
        return true()
    taken = how_many(given[other] & ~has_answered(target.key, other) for other in sorted(others))
    needed = deciding.fewest_votes(book.policy)
    votes = select(func.count()).where(VOTE, Label.target == target.key).scalar_subquery()
    still_needed = case((votes >= needed, 1), else_=needed - votes) if needed > 1 else literal(1)
    is_own = how_many([given.get(user.id, false())]) == 1
    return or_(is_own, taken < still_needed)


def how_many(conditions: Iterable[ColumnElement[bool]]) -> ColumnElement[int]:
    """Select how many of the conditions hold. One that is NULL does not."""
    return sum((case((condition, 1), else_=0) for condition in conditions), start=literal(0))


def targets_for(tx: Session, book: Book, user: User, record: Record) -> list[Target]:
    """Return the targets of one record that need this expert's vote."""
    this_record = select(Record.id).where(Record.id == record.id)
    return [
        target
        for target in judged_targets(book)
        if tx.scalar(this_record.where(needs_vote(target, user)))
    ]


def needs_vote(target: Target, user: User) -> ColumnElement[bool]:
    """Match the records on whose target this expert's vote could still count."""
    return lacks_votes(target) & ~has_answered(target.key, user.id)


def lacks_votes(target: Target) -> ColumnElement[bool]:
    """Match the records on which the target is neither settled nor disputed."""
    is_settled = exists().where(
        Verdict.record_id == Record.id, Verdict.source != Source.RULE, Verdict.target == target.key
    )
    is_disputed = exists().where(Dispute.record_id == Record.id, Dispute.target == target.key)
    return ~is_settled & ~is_disputed


def has_answered(key: str | SQLColumnExpression[str], user_id: int) -> ColumnElement[bool]:
    """Match the records on whose target the user has voted, ruled, or said "cannot tell"."""
    is_theirs = Label.user_id == user_id
    return exists().where(STANDING, Label.target == key, is_theirs, Label.source != Source.FACT)

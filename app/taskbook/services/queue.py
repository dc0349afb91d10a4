"""Which record an expert judges next."""

from datetime import timedelta

from sqlalchemy import ColumnElement, and_, delete, exists, false, func, or_, select
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.services import usable
from taskbook.services.corrections import SENT_BACK
from taskbook.services.verdicts import STANDING
from taskbook.spec import Parameter
from taskbook.tables import Book, Claim, Label, Record, User, Verdict

CLAIM_LASTS = timedelta(minutes=10)


def judged_targets(book: Book) -> list[Parameter]:
    return [target for target in book.spec.targets if target.key not in book.policy.fact_targets]


def awaits(book: Book, user: User) -> ColumnElement[bool]:
    """The records with a target that is unsettled, and that this expert has not spoken on."""
    open_targets = (
        ~exists().where(Verdict.record_id == Record.id, Verdict.target == target.key)
        & ~exists().where(STANDING, Label.target == target.key, Label.user_id == user.id)
        for target in judged_targets(book)
    )
    return and_(usable.in_sample(book), usable.OPEN, ~SENT_BACK, or_(false(), *open_targets))


def count_waiting(tx: Session, book: Book, user: User) -> int:
    return tx.execute(
        select(func.count()).select_from(Record).where(awaits(book, user))
    ).scalar_one()


def claim_next(tx: Session, book: Book, user: User) -> Record | None:
    """Return the record that the expert holds already, or else claim the oldest free one."""
    db.lock(tx, f"queue {book.id}")
    now = clock.now()
    tx.execute(delete(Claim).where(Claim.expires_at <= now))
    waiting = select(Record).where(awaits(book, user)).limit(1)
    record = tx.scalar(waiting.join(Claim).where(Claim.user_id == user.id))
    record = record or tx.scalar(waiting.where(_has_room(book)).order_by(Record.entered_at))
    if record:
        claim(tx, user, record)
    return record


def claim(tx: Session, user: User, record: Record) -> None:
    """An expert holds one record at a time."""
    tx.execute(delete(Claim).where(Claim.user_id == user.id))
    tx.add(Claim(record_id=record.id, user_id=user.id, expires_at=clock.now() + CLAIM_LASTS))


def _has_room(book: Book) -> ColumnElement[bool]:
    """True while fewer experts hold a record than it still needs votes. A tie needs one more."""
    holders = select(func.count()).where(Claim.record_id == Record.id).scalar_subquery()
    voters = select(func.count(Label.user_id.distinct())).where(STANDING, Label.value.is_not(None))
    return or_(holders == 0, holders + voters.scalar_subquery() < book.policy.quorum)
